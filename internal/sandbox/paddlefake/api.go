package paddlefake

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

var maxPageSizes = map[string]int{"transactions": 30, "adjustments": 50}

func answer(w http.ResponseWriter, status int, data any) {
	books.Answer(w, status, struct {
		Data any `json:"data"`
	}{data})
}

func refuse(w http.ResponseWriter, status int, code string) {
	books.Answer(w, status, map[string]map[string]string{"error": {"type": "request_error", "code": code}})
}

func (dialect) Serve(w http.ResponseWriter, r *http.Request, s books.State, desk *books.Desk) {
	collection, one, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	query := r.URL.Query()
	rows, routed := rowsOf(collection, query.Get("include"), s)
	switch object := books.Find(rows, one); {
	case !desk.Authorized(r):
		refuse(w, http.StatusForbidden, "invalid_token")
	case !routed || r.Header.Get("Paddle-Version") != "1":
		refuse(w, http.StatusNotFound, "invalid_url")
	case r.Method != http.MethodGet && collection == "subscriptions":
		change(w, r, one, desk)
	case r.Method == http.MethodPost && collection == "notification-settings":
		register(w, r, desk)
	case r.Method == http.MethodPost:
		create(w, r, collection, one, desk)
	case r.Method == http.MethodPatch:
		annotate(w, r, one, desk)
	case one != "" && object == nil:
		refuse(w, http.StatusNotFound, "not_found")
	case one != "":
		answer(w, http.StatusOK, object)
	default:
		size, _ := strconv.Atoi(cmp.Or(query.Get("per_page"), "10"))
		since, _ := time.Parse(time.RFC3339, query.Get("updated_at[GTE]"))
		shown, more := books.Page(rows, query, since, query.Get("after"), min(size, cmp.Or(maxPageSizes[collection], 200)))
		type pagination struct {
			Next    string `json:"next"`
			HasMore bool   `json:"has_more"`
		}
		books.Answer(w, http.StatusOK, struct {
			Data []any                 `json:"data"`
			Meta map[string]pagination `json:"meta"`
		}{shown, map[string]pagination{"pagination": {"https://paddle.invalid/" + collection, more}}})
	}
}

// rowsOf returns a collection, oldest first, and false where there is no such route.
func rowsOf(collection, include string, s books.State) (rows []books.Row, ok bool) {
	switch collection {
	case "subscriptions":
		for i, sub := range s.Subscriptions {
			fields := map[string]string{"status": subscriptionStatuses[sub.Status], "customer_id": sub.Customer.ID}
			rows = append(rows, books.Row{ID: sub.ID, Fields: fields, Show: func() any { return subscriptionOf(s.Subscriptions[i]) }})
		}
	case "transactions":
		for i := range s.Payments {
			rows = append(rows, transactionRow(&s.Payments[i], include))
		}
		for _, c := range s.Checkouts {
			if c.Payment.N == 0 {
				rows = append(rows, books.Row{ID: c.ID, Fields: map[string]string{"status": "draft", "origin": "api", "customer_id": c.Customer, "subscription_id": ""}, Show: func() any { return draftOf(c) }})
			}
		}
	case "customers":
		for _, c := range s.Customers {
			rows = append(rows, books.Row{ID: c.ID, Fields: map[string]string{"email": c.Email}, Show: func() any { return customerOf(c) }})
		}
	case "adjustments":
		for _, p := range s.Payments {
			rows = append(rows, adjustmentRows(p)...)
		}
	case "prices":
		for _, p := range s.Catalog {
			shown := priceOf(p)
			if include == "product" {
				shown.Product = productOf(p)
			}
			rows = append(rows, books.Row{ID: shown.ID, Fields: map[string]string{"status": shown.Status}, Show: func() any { return shown }})
		}
	case "discounts":
		discount := struct {
			ID      string `json:"id"`
			Enabled bool   `json:"enabled_for_checkout"`
		}{"dsc_1", true}
		rows = []books.Row{{ID: discount.ID, Fields: map[string]string{"code": books.DiscountCode}, Show: func() any { return discount }}}
	case "notification-settings":
		for _, e := range s.Endpoints {
			rows = append(rows, books.Row{ID: e.ID, Show: func() any { return destinationOf(e) }})
		}
	case "products", "notifications", "event-types":
	default:
		return nil, false
	}
	return rows, true
}

func transactionRow(p *books.Payment, include string) books.Row {
	fields := map[string]string{"status": transactionStatuses[p.Status], "origin": originOf(*p), "customer_id": p.Customer.ID}
	fields["subscription_id"] = p.Subscription.ID
	return books.Row{ID: p.ID, Fields: fields, Time: settledAt(*p), Show: func() any {
		t := transactionOf(*p)
		if include == "customer" {
			t.Customer = customerOf(p.Customer)
		}
		return t
	}}
}

func adjustmentRows(p books.Payment) (rows []books.Row) {
	var all []adjustment
	for _, r := range p.Refunds {
		all = append(all, refundOf(p, r))
	}
	for _, dispute := range p.Disputes {
		all = append(all, chargebacksOf(p, dispute)...)
	}
	for _, a := range all {
		rows = append(rows, books.Row{ID: a.ID, Fields: map[string]string{"id": a.ID}, Show: func() any { return a }})
	}
	return rows
}
