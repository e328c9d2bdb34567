package stripefake

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const sessions = "checkout/sessions"

func (d *dialect) Serve(w http.ResponseWriter, r *http.Request, s books.State, desk books.Desk) {
	path, query := strings.TrimPrefix(r.URL.Path, "/v1/"), r.URL.Query()
	switch {
	case r.Header.Get("Authorization") != "Bearer "+token:
		refuse(w, http.StatusUnauthorized, "", "")
		return
	case r.Header.Get("Stripe-Version") == "" || r.ParseForm() != nil:
		refuse(w, http.StatusBadRequest, "", "")
		return
	case r.Method == http.MethodPost && strings.HasPrefix(path, "subscriptions/"):
		d.update(w, r, strings.TrimPrefix(path, "subscriptions/"), s.Now, desk)
		return
	case r.Method == http.MethodPost && path == "invoices/create_preview":
		preview(w, r.PostForm, s.Now, desk)
		return
	case r.Method == http.MethodPost:
		d.create(w, path, r.PostForm, s)
		return
	}

	if rows, ok := d.rows(path, query, s); ok {
		size, _ := strconv.Atoi(cmp.Or(query.Get("limit"), "10"))
		var since time.Time
		if at, err := strconv.ParseInt(query.Get("created[gte]"), 10, 64); err == nil {
			since = time.Unix(at, 0)
		}
		switch status := query.Get("status"); {
		case status == "all":
			query.Del("status")
		case status == "" && path == "subscriptions":
			query.Set("status", "trialing,active,past_due,paused")
		}
		shown, more := books.Page(rows, query, since, query.Get("starting_after"), min(size, 100))
		books.Answer(w, http.StatusOK, list{"list", shown, more})
		return
	}
	slash := strings.LastIndex(path, "/")
	rows, ok := d.rows(path[:max(slash, 0)], query, s)
	if object := books.Find(rows, path[slash+1:]); object != nil {
		books.Answer(w, http.StatusOK, object)
	} else if ok {
		refuse(w, http.StatusNotFound, "resource_missing", "id")
	} else {
		refuse(w, http.StatusNotFound, "", "")
	}
}

// rows returns a collection in the order of its list, and false where there is no such route.
func (d *dialect) rows(collection string, query url.Values, s books.State) (rows []books.Row, ok bool) {
	var expand []string
	for _, field := range query["expand[]"] {
		expand = append(expand, strings.TrimPrefix(field, "data."))
	}
	switch collection {
	case "subscriptions":
		for i, sub := range s.Subscriptions {
			fields := map[string]string{"status": subscriptionStatuses[sub.Status], "customer": books.ID("cus_", sub.Customer.N)}
			rows = append(rows, books.Row{ID: books.ID("sub_", sub.N), Fields: fields, Time: sub.Created, Show: func() any { return subscriptionOf(s.Subscriptions[i], false) }})
		}
	case "subscription_items":
		sub, _ := books.Nth(s.Subscriptions, books.NumberIn(query.Get("subscription"), "sub_"))
		return linesOf("si_", sub.Items, periodOf(sub)), true
	case sessions, "invoices", "invoice_payments", "refunds", "disputes":
		for i := range s.Payments {
			rows = d.appendRows(rows, collection, &s.Payments[i], expand)
		}
		if collection == sessions {
			rows = append(rows, d.openSessions(s)...)
		}
	case "prices":
		for _, p := range books.Products {
			rows = append(rows, books.Row{ID: books.ID("price_", p.N), Fields: map[string]string{"active": "true"}, Show: func() any { return priceOf(p, expand) }})
		}
	case "webhook_endpoints":
		for _, e := range d.endpoints {
			rows = append(rows, books.Row{ID: e.ID, Show: func() any { return e }})
		}
	case "billing_portal/configurations":
		rows = []books.Row{{ID: "bpc_1", Show: func() any { return head{ID: "bpc_1"} }}}
	case "promotion_codes":
		if strings.EqualFold(query.Get("code"), books.DiscountCode) {
			rows = []books.Row{{ID: "promo_1", Show: func() any { return head{ID: "promo_1"} }}}
		}
	case "events", "products", "payment_intents", "charges":
	default:
		if i := slices.IndexFunc(s.Payments, func(p books.Payment) bool { return collection == "invoices/"+books.ID("in_", p.N)+"/lines" }); i >= 0 {
			return invoiceLinesOf(s.Payments[i].Items, false), true
		}
		i := slices.IndexFunc(s.Payments, func(p books.Payment) bool { return collection == sessions+"/"+sessionID(p)+"/line_items" })
		if i < 0 {
			return nil, false
		}
		return linesOf("li_", s.Payments[i].Items, nil), true
	}
	slices.Reverse(rows)
	return rows, true
}

type endpoint struct {
	ID     string   `json:"id"`
	URL    string   `json:"url"`
	Status string   `json:"status"`
	Events []string `json:"enabled_events"`
	// Secret is shown only by the call that makes it.
	Secret string `json:"secret,omitempty"`
}

// appendRows adds what one payment has in a collection.
func (d *dialect) appendRows(rows []books.Row, collection string, p *books.Payment, expand []string) []books.Row {
	add := func(rowID string, at time.Time, show func() any) {
		intent := *cmp.Or(intentOf(*p), new(""))
		if collection == sessions && p.Cause != books.Buy {
			intent = ""
		}
		fields := map[string]string{"customer": *cmp.Or(d.customerOf(*p), new("")), "payment_intent": intent, "payment[payment_intent]": intent}
		if collection == "invoices" {
			fields["subscription"], fields["status"] = books.ID("sub_", p.Subscription), invoiceStatuses[p.Status]
		}
		rows = append(rows, books.Row{ID: rowID, Fields: fields, Time: at, Show: show})
	}
	switch {
	case collection == sessions && p.Cause != books.Renew:
		add(sessionID(*p), p.Created, func() any { return d.sessionOf(*p, expand) })
	case collection == "invoices" && p.Cause != books.Buy:
		add(books.ID("in_", p.N), p.Created, func() any { return invoiceOf(*p, false, expand) })
	case collection == "invoice_payments" && p.Cause != books.Buy && p.Total > 0:
		add(books.ID("inpay_", p.N), p.Created, func() any { return invoicePaymentOf(*p) })
	case collection == "refunds":
		for _, r := range p.Refunds {
			add(books.ID("re_", r.N), r.Created, func() any { return refundOf(*p, r) })
		}
	case collection == "disputes":
		for _, dispute := range p.Disputes {
			add(books.ID("dp_", dispute.N), dispute.Created, func() any { return disputeOf(*p, dispute) })
		}
	}
	return rows
}

func (d *dialect) openSessions(s books.State) (rows []books.Row) {
	for i, form := range d.checkouts {
		open := session{
			head: head{books.ID(mintedPrefix, i+1), "checkout.session", false, stamp(s.Now)}, Mode: form.Get("mode"), Status: "open", PaymentStatus: "unpaid",
			URL: new(link("pay")), ExpiresAt: stamp(s.Now.Add(24 * time.Hour)),
		}
		if !slices.ContainsFunc(s.Payments, func(p books.Payment) bool { return p.Checkout == open.ID }) {
			fields := map[string]string{"status": "open", "payment_intent": "", "customer": ""}
			rows = append(rows, books.Row{ID: open.ID, Fields: fields, Time: s.Now, Show: func() any { return open }})
		}
	}
	return rows
}

func (d *dialect) create(w http.ResponseWriter, path string, form url.Values, s books.State) {
	product, onSale := books.Nth(books.Products, books.NumberIn(form.Get("line_items[0][price]"), "price_"))
	_, known := books.Nth(s.Customers, books.NumberIn(form.Get("customer"), "cus_"))
	switch {
	case form.Has("customer") && !known:
		refuse(w, http.StatusBadRequest, "resource_missing", "customer")
	case path == "billing_portal/sessions":
		books.Answer(w, http.StatusOK, map[string]string{"id": "bps_1", "url": link("portal/" + form.Get("customer"))})
	case path == "webhook_endpoints":
		made := endpoint{ID: books.ID("we_", len(d.endpoints)+1), URL: form.Get("url"), Status: "enabled", Events: form["enabled_events[]"]}
		d.endpoints = append(d.endpoints, made)
		made.Secret = secret
		books.Answer(w, http.StatusOK, made)
	case path != sessions:
		refuse(w, http.StatusNotFound, "", "")
	case !onSale:
		refuse(w, http.StatusBadRequest, "resource_missing", "line_items[0][price]")
	case !form.Has("success_url"):
		refuse(w, http.StatusBadRequest, "parameter_missing", "success_url")
	case cmp.Or(form.Get("currency"), "usd") != "usd":
		refuse(w, http.StatusBadRequest, "", "currency")
	case form.Has("discounts[0][promotion_code]") && form.Has("allow_promotion_codes"), form.Get("managed_payments[enabled]") == "true" && form.Has("automatic_tax[enabled]"):
		refuse(w, http.StatusBadRequest, "", "")
	case (form.Get("mode") == "subscription") != (product.Months > 0), form.Has("customer") && (form.Has("customer_email") || form.Has("customer_creation")):
		refuse(w, http.StatusBadRequest, "", "")
	default:
		d.checkouts = append(d.checkouts, form)
		books.Answer(w, http.StatusOK, books.Find(d.openSessions(s), books.ID(mintedPrefix, len(d.checkouts))))
	}
}

func refuse(w http.ResponseWriter, status int, code, param string) {
	books.Answer(w, status, map[string]map[string]string{"error": {"type": "invalid_request_error", "code": code, "param": param}})
}
