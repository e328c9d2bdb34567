package emulator

import (
	"bytes"
	"cmp"
	"embed"
	"html/template"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

//go:embed pages
var files embed.FS

var pages = template.Must(template.New("").Funcs(template.FuncMap{
	"dollars": func(cents int64) string { return pricing.Format(cents, "USD") },
	"modes":   func() []Mode { return modes },
}).ParseFS(files, "pages/*.html"))

func (e *Emulator) addPages(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { render(w, http.StatusOK, "controls.html", e.State()) })
	mux.HandleFunc("GET /checkout/{secret}", e.withCheckout(showCheckout))
	mux.HandleFunc("GET /checkout/{secret}/confirmation", e.withCheckout(showCheckout))
	mux.HandleFunc("POST /checkout/{secret}", e.withCheckout(e.payCheckout))
	mux.HandleFunc("GET /portal", e.showPortal)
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

type checkoutPage struct {
	polarfake.HostedCheckout
	Product polarfake.Product
	Error   string
}

// AsksQuantity reports whether the buyer may choose the number of seats.
func (p checkoutPage) AsksQuantity() bool {
	return p.Quantity > 0 && (p.MinQuantity == 0 || p.MinQuantity != p.MaxQuantity)
}

func (e *Emulator) withCheckout(handle func(http.ResponseWriter, *http.Request, checkoutPage)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, c := range e.polar.Checkouts() {
			if path.Base(c.URL) == r.PathValue("secret") {
				// An address of its own, since one that is taken makes the purchase that customer's.
				c.Email = cmp.Or(c.Email, "buyer-"+c.ID[:8]+"@example.com")
				handle(w, r, checkoutPage{HostedCheckout: c, Product: e.products[c.ProductID]})
				return
			}
		}
		render(w, http.StatusNotFound, "missing.html", "There is no such checkout. The emulator forgets them when it stops, so make a new one.")
	}
}

func showCheckout(w http.ResponseWriter, _ *http.Request, page checkoutPage) {
	render(w, http.StatusOK, "checkout.html", page)
}

func (e *Emulator) payCheckout(w http.ResponseWriter, r *http.Request, page checkoutPage) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	buyer, err := buyerOf(r)
	// A second press of the button goes where the first did.
	if err == nil && page.Status != polarfake.Succeeded {
		_, err = e.Pay(r.Context(), page.ID, buyer)
	}
	if err != nil {
		page.Email, page.Error = cmp.Or(buyer.Email, page.Email), err.Error()
		render(w, problemOf(err).Status, "checkout.html", page)
		return
	}
	http.Redirect(w, r, page.SuccessURL, http.StatusSeeOther)
}

func buyerOf(r *http.Request) (buyer polarfake.Buyer, err error) {
	if err := r.ParseForm(); err != nil {
		return buyer, invalid("the form could not be read; send it again")
	}
	buyer.Email = strings.TrimSpace(r.PostForm.Get("email"))
	if text := r.PostForm.Get("quantity"); text != "" {
		buyer.Quantity, err = strconv.Atoi(text)
		if err != nil || buyer.Quantity < 1 {
			return buyer, invalid("the number of seats is a whole number, 1 or more")
		}
	}
	return buyer, nil
}

type portalPage struct {
	Customer      polarfake.Customer
	Subscriptions []Subscription
	Orders        []Order
}

func (e *Emulator) showPortal(w http.ResponseWriter, r *http.Request) {
	c, err := e.polar.PortalCustomer(r.URL.Query().Get("customer_session_token"))
	if err != nil {
		render(w, http.StatusNotFound, "missing.html", "This portal link is unknown, or more than an hour old. Ask for a new one.")
		return
	}
	state := e.State()
	render(w, http.StatusOK, "portal.html", portalPage{
		Customer:      c,
		Subscriptions: slices.DeleteFunc(state.Subscriptions, func(s Subscription) bool { return s.CustomerID != c.ID }),
		Orders:        slices.DeleteFunc(state.Orders, func(o Order) bool { return o.CustomerID != c.ID }),
	})
}
