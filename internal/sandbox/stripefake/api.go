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

func (d *dialect) Serve(w http.ResponseWriter, r *http.Request, s books.State, desk *books.Desk) {
	path, query := strings.TrimPrefix(r.URL.Path, "/v1/"), r.URL.Query()
	switch {
	case !desk.Authorized(r):
		refuse(w, http.StatusUnauthorized, "", "")
		return
	case r.Header.Get("Stripe-Version") == "" || r.ParseForm() != nil:
		refuse(w, http.StatusBadRequest, "", "")
		return
	case r.Method == http.MethodPost && strings.HasPrefix(path, "subscriptions/"):
		d.update(w, r, strings.TrimPrefix(path, "subscriptions/"), desk)
		return
	case r.Method == http.MethodPost && path == "invoices/create_preview":
		preview(w, r.PostForm, desk)
		return
	case r.Method == http.MethodPost:
		create(w, path, r.PostForm, desk)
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
	for _, field := range listIn(query, "expand") {
		expand = append(expand, strings.TrimPrefix(field, "data."))
	}
	switch collection {
	case "subscriptions":
		for i, sub := range s.Subscriptions {
			fields := map[string]string{"status": subscriptionStatuses[sub.Status], "customer": sub.Customer.ID}
			rows = append(rows, books.Row{ID: sub.ID, Fields: fields, Time: sub.Created, Show: func() any { return subscriptionOf(s.Subscriptions[i], false) }})
		}
	case "subscription_items":
		sub, _ := books.ByID(s.Subscriptions, query.Get("subscription"))
		return linesOf("si_", sub.Items, periodOf(sub)), true
	case sessions, "invoices", "invoice_payments", "refunds", "disputes":
		for i := range s.Payments {
			rows = d.appendRows(rows, collection, &s.Payments[i], expand)
		}
		if collection == sessions {
			rows = append(rows, openSessions(s)...)
		}
	case "prices":
		for _, p := range s.Catalog {
			shown := priceOf(p, expand)
			rows = append(rows, books.Row{ID: shown.ID, Fields: map[string]string{"active": strconv.FormatBool(shown.Active)}, Show: func() any { return shown }})
		}
	case "webhook_endpoints":
		for _, e := range s.Endpoints {
			rows = append(rows, books.Row{ID: e.ID, Show: func() any { return endpointOf(e) }})
		}
	case "billing_portal/configurations":
		rows = []books.Row{{ID: "bpc_1", Show: func() any { return head{ID: "bpc_1"} }}}
	case "promotion_codes":
		if strings.EqualFold(query.Get("code"), books.DiscountCode) {
			rows = []books.Row{{ID: "promo_1", Show: func() any { return head{ID: "promo_1"} }}}
		}
	case "events", "products", "payment_intents", "charges":
	default:
		if i := slices.IndexFunc(s.Payments, func(p books.Payment) bool { return collection == "invoices/"+p.ID+"/lines" }); i >= 0 {
			return invoiceLinesOf(s.Payments[i], false), true
		}
		i := slices.IndexFunc(s.Checkouts, func(c books.Checkout) bool { return collection == sessions+"/"+c.ID+"/line_items" })
		if i < 0 {
			return nil, false
		}
		return linesOf("li_", s.Checkouts[i].Items, nil), true
	}
	slices.Reverse(rows)
	return rows, true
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
			fields["subscription"], fields["status"] = p.Subscription.ID, invoiceStatuses[p.Status]
		}
		rows = append(rows, books.Row{ID: rowID, Fields: fields, Time: at, Show: show})
	}
	switch {
	case collection == sessions && p.Checkout.N != 0:
		add(p.Checkout.ID, p.Created, func() any { return d.sessionOf(*p, expand) })
	case collection == "invoices" && p.Cause != books.Buy:
		add(p.ID, p.Created, func() any { return invoiceOf(*p, false, expand) })
	case collection == "invoice_payments" && p.Cause != books.Buy && p.Total > 0:
		add("inpay_"+p.Serial, p.Created, func() any { return invoicePaymentOf(*p) })
	case collection == "refunds":
		for _, r := range p.Refunds {
			add(r.ID, r.Created, func() any { return refundOf(*p, r) })
		}
	case collection == "disputes":
		for _, dispute := range p.Disputes {
			add(dispute.ID, dispute.Created, func() any { return disputeOf(*p, dispute) })
		}
	}
	return rows
}

func refuse(w http.ResponseWriter, status int, code, param string) {
	books.Answer(w, status, map[string]map[string]string{"error": {"type": "invalid_request_error", "code": code, "param": param}})
}
