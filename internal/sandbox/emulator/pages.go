package emulator

import (
	"bytes"
	"cmp"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

//go:embed pages
var files embed.FS

var pages = template.Must(template.New("").Funcs(template.FuncMap{
	"dollars": func(cents int64) string { return pricing.Format(cents, "USD") },
	"modes":   func() []Mode { return modes },
}).ParseFS(files, "pages/*.html"))

func (e *Emulator) addPages(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { render(w, http.StatusOK, "controls.html", e.State()) })
	mux.HandleFunc("GET /checkout/", e.withCheckout(showCheckout))
	mux.HandleFunc("POST /checkout/", e.withCheckout(e.payCheckout))
	mux.HandleFunc("GET /invoice/", e.showInvoice)
	mux.HandleFunc("GET /portal", e.showPortal)
	mux.HandleFunc("GET /portal/", e.showPortal)
	for _, name := range []string{"style.css", "controls.js"} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "pages/"+name) })
	}
}

func render(w http.ResponseWriter, status int, name string, data any) {
	var page bytes.Buffer
	if err := pages.ExecuteTemplate(&page, name, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // It fails only if the client has left.
}

// opens reports whether a request is for a link, to which parameters may have been added.
func opens(r *http.Request, link string) bool {
	u, err := url.Parse(link)
	if err != nil || u.Path != strings.TrimSuffix(r.URL.Path, "/confirmation") {
		return false
	}
	for name, values := range u.Query() {
		if r.URL.Query().Get(name) != values[0] {
			return false
		}
	}
	return true
}

type checkoutPage struct {
	books.Checkout
	Item   books.Item
	Status books.Status
	Error  string
}

func (e *Emulator) withCheckout(handle func(http.ResponseWriter, *http.Request, checkoutPage)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, a := range e.accounts {
			state := a.State()
			if i := slices.IndexFunc(state.Checkouts, func(c books.Checkout) bool { return opens(r, c.URL) }); i >= 0 {
				c := state.Checkouts[i]
				buyer, _ := books.ByID(state.Customers, c.Customer)
				// An address of its own, since one that is taken makes the purchase that customer's.
				c.Email = cmp.Or(buyer.Email, c.Email, "buyer-"+c.Serial+"@example.com")
				handle(w, r, checkoutPage{Checkout: c, Item: c.Items[0], Status: c.StatusAt(state.Now)})
				return
			}
		}
		render(w, http.StatusNotFound, "missing.html", "There is no such checkout. Make a new one.")
	}
}

func showCheckout(w http.ResponseWriter, _ *http.Request, page checkoutPage) {
	render(w, http.StatusOK, "checkout.html", page)
}

func (e *Emulator) payCheckout(w http.ResponseWriter, r *http.Request, page checkoutPage) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	buyer, err := buyerOf(r)
	if err == nil {
		_, err = e.Pay(r.Context(), page.ID, buyer)
	}
	// A second press of the button goes where the first did, once the first's webhooks are sent.
	if err != nil && e.paid(page.ID) {
		err = nil
		e.Flush(r.Context())
	}
	if err != nil {
		page.Email, page.Error = cmp.Or(buyer.Email, page.Email), err.Error()
		render(w, problemOf(err).Status, "checkout.html", page)
		return
	}
	// At Paddle, the seller's own page is told where to go on.
	if told := r.URL.Query().Get("success_url"); books.IsHTTP(told) {
		page.SuccessURL = cmp.Or(page.SuccessURL, told)
	}
	http.Redirect(w, r, cmp.Or(page.SuccessURL, r.URL.RequestURI()), http.StatusSeeOther)
}

func (e *Emulator) paid(checkoutID string) bool {
	return slices.ContainsFunc(e.State().Checkouts, func(c Checkout) bool { return c.ID == checkoutID && c.Status == string(books.Succeeded) })
}

func buyerOf(r *http.Request) (buyer books.Buyer, err error) {
	if err := r.ParseForm(); err != nil {
		return buyer, invalid("the form could not be read; send it again")
	}
	buyer.Email = strings.TrimSpace(r.PostForm.Get("email"))
	if text := r.PostForm.Get("quantity"); text != "" {
		buyer.Quantity, err = strconv.ParseInt(text, 10, 64)
		if err != nil || buyer.Quantity < 1 {
			return buyer, invalid("the number of seats is a whole number, 1 or more")
		}
	}
	return buyer, nil
}

type portalPage struct {
	Customer      books.Customer
	ReturnURL     string
	Subscriptions []Subscription
	Orders        []Order
}

func (e *Emulator) showPortal(w http.ResponseWriter, r *http.Request) {
	for _, a := range e.accounts {
		own := a.State()
		if i := slices.IndexFunc(own.Portals, func(p books.Portal) bool { return opens(r, p.URL) && time.Now().Before(p.ExpiresAt) }); i >= 0 {
			c, state := own.Customers[own.Portals[i].Customer.N-1], e.State()
			render(w, http.StatusOK, "portal.html", portalPage{
				Customer: c, ReturnURL: own.Portals[i].ReturnURL,
				Subscriptions: slices.DeleteFunc(state.Subscriptions, func(s Subscription) bool { return s.CustomerID != c.ID }),
				Orders:        slices.DeleteFunc(state.Orders, func(o Order) bool { return o.CustomerID != c.ID }),
			})
			return
		}
	}
	render(w, http.StatusNotFound, "missing.html", "This portal link is unknown, or more than an hour old. Ask for a new one.")
}

func (e *Emulator) showInvoice(w http.ResponseWriter, r *http.Request) {
	for _, a := range e.accounts {
		payments := a.State().Payments
		if i := slices.IndexFunc(payments, func(p books.Payment) bool { return opens(r, p.InvoiceURL) }); i >= 0 {
			render(w, http.StatusOK, "invoice.html", payments[i])
			return
		}
	}
	render(w, http.StatusNotFound, "missing.html", "There is no such invoice. Ask for a new link.")
}
