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

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

//go:embed pages
var files embed.FS

// offeredTrialDays is the trial that a button starts.
const offeredTrialDays = 14

// A site is an emulator's pages.
type site struct {
	*Emulator
	templates *template.Template
}

func (e *Emulator) addPages(mux *http.ServeMux) {
	s := site{e, template.Must(template.New("").Funcs(e.pageFuncs()).ParseFS(files, "pages/*.html"))}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		s.render(w, http.StatusOK, "controls.html", e.listed(func(Sale) bool { return true }))
	})
	mux.HandleFunc("GET /checkout/", s.withCheckout(s.showCheckout))
	mux.HandleFunc("POST /checkout/", s.withCheckout(s.payCheckout))
	mux.HandleFunc("GET /portal", s.showPortal)
	mux.HandleFunc("GET /portal/", s.showPortal)
	mux.HandleFunc("GET /invoice/", s.showInvoice)
	for _, name := range []string{"style.css", "controls.js"} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "pages/"+name) })
	}
}

func (s site) render(w http.ResponseWriter, status int, name string, data any) {
	var page bytes.Buffer
	if err := s.templates.ExecuteTemplate(&page, name, data); err != nil {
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
	Checkout
	// Least and Most differ where the buyer may choose the seats.
	Least, Most           int64
	SuccessURL, ReturnURL string
	Webhooks              Webhooks
	Error                 string
}

func (s site) withCheckout(handle func(http.ResponseWriter, *http.Request, checkoutPage)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, a := range s.accounts {
			v := view{a, a.State()}
			if i := slices.IndexFunc(v.Checkouts, func(c books.Checkout) bool { return opens(r, c.URL) }); i >= 0 {
				c := v.Checkouts[i]
				page := checkoutPage{Checkout: v.checkout(c), Least: c.Least, Most: c.Most, SuccessURL: c.SuccessURL, ReturnURL: c.ReturnURL, Webhooks: s.outbox.status()}
				// An address of its own, since one that is taken makes the purchase that customer's.
				page.Email = cmp.Or(page.Email, "buyer-"+strconv.Itoa(c.N)+"@example.com")
				// At Paddle, the seller's own page is told where to go on.
				if told := r.URL.Query().Get("success_url"); books.IsHTTP(told) {
					page.SuccessURL = cmp.Or(page.SuccessURL, told)
				}
				handle(w, r, page)
				return
			}
		}
		s.render(w, http.StatusNotFound, "missing.html", "There is no such checkout. Make a new one.")
	}
}

func (s site) showCheckout(w http.ResponseWriter, _ *http.Request, page checkoutPage) {
	s.render(w, http.StatusOK, "checkout.html", page)
}

func (s site) payCheckout(w http.ResponseWriter, r *http.Request, page checkoutPage) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	buyer, err := buyerOf(r)
	if err == nil {
		_, err = s.Pay(r.Context(), page.ID, buyer)
	}
	// A second press of the button goes where the first did, once the first's webhooks are sent.
	if err != nil && s.paid(page.ID) {
		err = nil
		s.Flush(r.Context())
	}
	if err != nil {
		refusal := problemOf(err)
		page.Email, page.Error = cmp.Or(buyer.Email, page.Email), refusal.Detail
		s.render(w, refusal.Status, "checkout.html", page)
		return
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
	if r.PostForm.Has("trial") {
		buyer.Trial = offeredTrialDays * 24 * time.Hour
	}
	if text := r.PostForm.Get("quantity"); text != "" {
		buyer.Quantity, err = strconv.ParseInt(text, 10, 64)
		if err != nil || buyer.Quantity < 1 {
			return buyer, invalid("the number of seats is a whole number, 1 or more")
		}
	}
	return buyer, nil
}

type portalPage struct {
	State
	Connection, Email, ReturnURL string
}

func (s site) showPortal(w http.ResponseWriter, r *http.Request) {
	for _, a := range s.accounts {
		own := a.State()
		if i := slices.IndexFunc(own.Portals, func(p books.Portal) bool { return opens(r, p.URL) && time.Now().Before(p.ExpiresAt) }); i >= 0 {
			c := own.Customers[own.Portals[i].Customer.N-1]
			theirs := s.listed(func(sale Sale) bool { return sale.Connection == a.Name && sale.CustomerID == c.ID })
			s.render(w, http.StatusOK, "portal.html", portalPage{theirs, a.Name, c.Email, own.Portals[i].ReturnURL})
			return
		}
	}
	s.render(w, http.StatusNotFound, "missing.html", "This portal link is unknown, or more than an hour old. Ask for a new one.")
}

type invoicePage struct {
	books.Payment
	Connection string
}

func (s site) showInvoice(w http.ResponseWriter, r *http.Request) {
	for _, a := range s.accounts {
		payments := a.State().Payments
		if i := slices.IndexFunc(payments, func(p books.Payment) bool { return opens(r, p.InvoiceURL) }); i >= 0 {
			s.render(w, http.StatusOK, "invoice.html", invoicePage{payments[i], a.Name})
			return
		}
	}
	s.render(w, http.StatusNotFound, "missing.html", "There is no such invoice. Ask for a new link.")
}
