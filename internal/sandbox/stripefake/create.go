package stripefake

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

func create(w http.ResponseWriter, path string, form url.Values, desk *books.Desk) {
	switch buyer, known := books.ByID(desk.Customers, form.Get("customer")); {
	case !known && (form.Has("customer") || path == "billing_portal/sessions"):
		refuse(w, http.StatusBadRequest, "resource_missing", "customer")
	case path == "billing_portal/sessions":
		portal := desk.OpenPortal(buyer, form.Get("return_url"))
		books.Answer(w, http.StatusOK, map[string]string{"id": portal.ID, "url": portal.URL})
	case path == "webhook_endpoints":
		made := desk.AddEndpoint(books.Endpoint{URL: form.Get("url"), Events: listIn(form, "enabled_events")})
		shown := endpointOf(made)
		shown.Secret = made.Secret
		books.Answer(w, http.StatusOK, shown)
	case path == sessions:
		createSession(w, form, desk)
	default:
		refuse(w, http.StatusNotFound, "", "")
	}
}

func createSession(w http.ResponseWriter, form url.Values, desk *books.Desk) {
	product, known := desk.Product(form.Get("line_items[0][price]"))
	c := books.Checkout{Minted: true, SuccessURL: form.Get("success_url"), ReturnURL: form.Get("cancel_url"), Sale: books.Sale{
		Items: product.Times(max(1, numberIn(form, "line_items[0][quantity]"))), Customer: form.Get("customer"), Email: form.Get("customer_email"),
		Trial: time.Duration(numberIn(form, "subscription_data[trial_period_days]")) * 24 * time.Hour, Metadata: books.Metadata{},
	}}
	for field := range form {
		if key, ok := strings.CutPrefix(field, "metadata["); ok {
			c.Metadata[strings.TrimSuffix(key, "]")] = form.Get(field)
		}
	}
	switch {
	case !known:
		refuse(w, http.StatusBadRequest, "resource_missing", "line_items[0][price]")
	case !product.OnSale():
		refuse(w, http.StatusBadRequest, "", "line_items[0][price]")
	case !books.IsHTTP(c.SuccessURL):
		refuse(w, http.StatusBadRequest, "parameter_missing", "success_url")
	case cmp.Or(form.Get("currency"), "usd") != "usd":
		refuse(w, http.StatusBadRequest, "", "currency")
	case c.Email != "" && !books.IsEmail(c.Email):
		refuse(w, http.StatusBadRequest, "email_invalid", "customer_email")
	case form.Has("discounts[0][promotion_code]") && form.Has("allow_promotion_codes"), form.Get("managed_payments[enabled]") == "true" && form.Has("automatic_tax[enabled]"),
		(form.Get("mode") == "subscription") != (product.Months > 0), c.Trial > 0 && product.Months == 0,
		form.Has("customer") && (form.Has("customer_email") || form.Has("customer_creation")):
		refuse(w, http.StatusBadRequest, "", "")
	default:
		made, err := desk.OpenCheckout(c, "{CHECKOUT_SESSION_ID}")
		if err != nil {
			refuse(w, http.StatusBadRequest, "", "")
			return
		}
		books.Answer(w, http.StatusOK, unpaidSessionOf(made, desk.Now))
	}
}

func numberIn(form url.Values, field string) int64 {
	n, _ := strconv.ParseInt(form.Get(field), 10, 64)
	return n
}

// listIn reads a list in either of its forms, "name[]" and "name[0]".
func listIn(form url.Values, name string) []string {
	values := form[name+"[]"]
	for i := 0; form.Has(name + "[" + strconv.Itoa(i) + "]"); i++ {
		values = append(values, form.Get(name+"["+strconv.Itoa(i)+"]"))
	}
	return values
}

func openSessions(s books.State) (rows []books.Row) {
	for _, c := range s.Checkouts {
		if c.Payment.N == 0 {
			shown := unpaidSessionOf(c, s.Now)
			fields := map[string]string{"status": shown.Status, "payment_intent": "", "customer": c.Customer}
			rows = append(rows, books.Row{ID: c.ID, Fields: fields, Time: c.Created, Show: func() any { return shown }})
		}
	}
	return rows
}

func unpaidSessionOf(c books.Checkout, now time.Time) session {
	s := session{
		head: head{c.ID, "checkout.session", false, stamp(c.Created)}, Mode: "payment", Status: string(c.StatusAt(now)), PaymentStatus: "unpaid",
		URL: &c.URL, ExpiresAt: stamp(c.ExpiresAt), Metadata: c.Metadata, Currency: c.Currency, Total: books.Total(c.Items),
	}
	if c.Items[0].Months > 0 {
		s.Mode = "subscription"
	}
	return s
}

type endpoint struct {
	ID     string   `json:"id"`
	URL    string   `json:"url"`
	Status string   `json:"status"`
	Events []string `json:"enabled_events"`
	// Secret is shown only by the call that makes it.
	Secret string `json:"secret,omitempty"`
}

func endpointOf(e books.Endpoint) endpoint {
	shown := endpoint{ID: e.ID, URL: e.URL, Status: "enabled", Events: e.Events}
	if e.Disabled {
		shown.Status = "disabled"
	}
	if len(e.Events) == 0 {
		shown.Events = []string{"*"}
	}
	return shown
}
