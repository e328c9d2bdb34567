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

const (
	sessions = "checkout/sessions"
	// promotionID is that of books.DiscountCode.
	promotionID = "promo_1"
)

func (d *dialect) Serve(w http.ResponseWriter, r *http.Request, s books.State, desk *books.Desk) {
	path := strings.TrimPrefix(r.URL.Path, "/v1/")
	id, ofSubscription := strings.CutPrefix(path, "subscriptions/")
	switch {
	case !desk.Authorized(r):
		failure(http.StatusUnauthorized, "", "", "Send the connection's api_token as a bearer token.").write(w)
	case r.Header.Get("Stripe-Version") == "":
		invalid("", "", "The account has no default version; send a Stripe-Version header.").write(w)
	case r.ParseForm() != nil:
		invalid("", "", "The parameters are not form-encoded.").write(w)
	case r.Method == http.MethodGet:
		d.read(path, r.Form, s).write(w)
	case r.Method == http.MethodPost:
		d.once(w, r, func() reply { return d.post(path, r, desk) }).write(w)
	case r.Method == http.MethodDelete && ofSubscription:
		d.end(id, desk).write(w)
	default:
		noRoute.write(w)
	}
}

func (d *dialect) read(path string, query url.Values, s books.State) reply {
	if rows, routed := d.rows(path, query, s); routed {
		return page(path, query, rows)
	}
	slash := strings.LastIndex(path, "/")
	rows, routed := d.rows(path[:max(slash, 0)], query, s)
	switch object := books.Find(rows, path[slash+1:]); {
	case object != nil:
		return ok(object)
	case routed:
		return missing(http.StatusNotFound, "id")
	}
	return noRoute
}

func page(collection string, query url.Values, rows []books.Row) reply {
	size, _ := strconv.Atoi(cmp.Or(query.Get("limit"), "10"))
	switch {
	case size < 1 || size > 100:
		return invalid("parameter_invalid_integer", "limit", "The limit is from 1 to 100.")
	case collection == "subscription_items" && !query.Has("subscription"):
		return required("subscription")
	case len(listIn(query, "types")) > 20:
		return invalid("", "types", "Name at most 20 types.")
	case len(listIn(query, "lookup_keys")) > 10:
		return invalid("", "lookup_keys", "Name at most 10 lookup keys.")
	}
	var since time.Time
	if query.Has("created[gte]") {
		since = time.Unix(numberIn(query, "created[gte]"), 0)
	}
	switch status := query.Get("status"); {
	case status == "all":
		query.Del("status")
	case status == "" && collection == "subscriptions":
		query.Set("status", "trialing,active,past_due,paused")
	}
	shown, more := books.Page(rows, query, since, query.Get("starting_after"), size)
	return ok(list{"list", "/v1/" + collection, shown, more})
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
			rows = append(rows, books.Row{ID: sub.ID, Fields: fields, Time: sub.Created, Show: func() any { return d.subscriptionOf(s.Subscriptions[i], false) }})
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
	case "products":
		for _, p := range s.Catalog {
			shown := productOf(p)
			rows = append(rows, books.Row{ID: shown.ID, Show: func() any { return shown }})
		}
	case "webhook_endpoints":
		for _, e := range s.Endpoints {
			rows = append(rows, books.Row{ID: e.ID, Show: func() any { return endpointOf(e) }})
		}
	case "billing_portal/configurations":
		rows = []books.Row{{ID: "bpc_1", Show: func() any { return headOf("billing_portal.configuration", stocked("bpc_1")) }}}
	case "promotion_codes":
		if strings.EqualFold(query.Get("code"), books.DiscountCode) {
			rows = []books.Row{{ID: promotionID, Show: func() any { return headOf("promotion_code", stocked(promotionID)) }}}
		}
	case "events", "payment_intents", "charges":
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
		switch collection {
		case "invoices":
			fields["subscription"], fields["status"] = p.Subscription.ID, invoiceStatuses[p.Status]
		case sessions:
			fields["subscription"], fields["status"] = p.Subscription.ID, "complete"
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
