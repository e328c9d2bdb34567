package paddlefake

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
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

func (d *dialect) Serve(w http.ResponseWriter, r *http.Request, s books.State, desk books.Desk) {
	collection, one, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	query := r.URL.Query()
	rows, routed := d.rows(collection, query.Get("include"), s)
	switch object := books.Find(rows, one); {
	case r.Header.Get("Authorization") != "Bearer "+token:
		refuse(w, http.StatusForbidden, "invalid_token")
	case !routed || r.Header.Get("Paddle-Version") != "1":
		refuse(w, http.StatusNotFound, "invalid_url")
	case r.Method != http.MethodGet && collection == "subscriptions":
		change(w, r, one, s.Now, desk)
	case r.Method == http.MethodPost && collection == "notification-settings":
		d.register(w, r)
	case r.Method == http.MethodPost:
		d.create(w, r, s)
	case r.Method == http.MethodPatch:
		d.update(w, r, one)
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

// rows returns a collection, oldest first, and false where there is no such route.
func (d *dialect) rows(collection, include string, s books.State) (rows []books.Row, ok bool) {
	switch collection {
	case "subscriptions":
		for i, sub := range s.Subscriptions {
			fields := map[string]string{"status": subscriptionStatuses[sub.Status], "customer_id": books.ID("ctm_", sub.Customer.N)}
			rows = append(rows, books.Row{ID: books.ID("sub_", sub.N), Fields: fields, Show: func() any { return subscriptionOf(s.Subscriptions[i]) }})
		}
	case "transactions":
		for _, payments := range [][]books.Payment{s.Payments, d.unpaid(s)} {
			for i := range payments {
				rows = append(rows, transactionRow(&payments[i], include))
			}
		}
	case "adjustments":
		for _, p := range s.Payments {
			rows = append(rows, adjustmentRows(p)...)
		}
	case "prices":
		for _, p := range books.Products {
			shown := priceOf(p)
			if include == "product" {
				shown.Product = productOf(p)
			}
			rows = append(rows, books.Row{ID: shown.ID, Show: func() any { return shown }})
		}
	case "discounts":
		discount := struct {
			ID      string `json:"id"`
			Enabled bool   `json:"enabled_for_checkout"`
		}{"dsc_1", true}
		rows = []books.Row{{ID: discount.ID, Fields: map[string]string{"code": books.DiscountCode}, Show: func() any { return discount }}}
	case "notification-settings":
		for _, d := range d.destinations {
			rows = append(rows, books.Row{ID: d.ID, Show: func() any { return d }})
		}
	case "customers", "products", "notifications", "event-types":
	default:
		return nil, false
	}
	return rows, true
}

func transactionRow(p *books.Payment, include string) books.Row {
	fields := map[string]string{"status": transactionStatuses[p.Status], "origin": originOf(*p), "customer_id": books.ID("ctm_", p.Customer.N)}
	fields["subscription_id"] = books.ID("sub_", p.Subscription)
	return books.Row{ID: transactionID(*p), Fields: fields, Time: settledAt(*p), Show: func() any {
		t := transactionOf(*p)
		if include == "customer" && p.Customer.N != 0 {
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

func (d *dialect) unpaid(s books.State) (drafts []books.Payment) {
	for _, sale := range d.drafts {
		if !slices.ContainsFunc(s.Payments, func(p books.Payment) bool { return p.Checkout == sale.Checkout }) {
			drafts = append(drafts, books.Payment{Checkout: sale.Checkout, Items: sale.Items})
		}
	}
	return drafts
}

func (d *dialect) create(w http.ResponseWriter, r *http.Request, s books.State) {
	var body struct {
		Email      string `json:"email"`
		CustomerID string `json:"customer_id"`
		DiscountID string `json:"discount_id"`
		Currency   string `json:"currency_code"`
		Items      []struct {
			PriceID  string `json:"price_id"`
			Quantity int64  `json:"quantity"`
		} `json:"items"`
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	portalOf, isPortal := strings.CutSuffix(strings.TrimPrefix(r.URL.Path, "/customers/"), "/portal-sessions")
	_, known := books.Nth(s.Customers, books.NumberIn(portalOf, "ctm_"))
	switch err := decoder.Decode(&body); {
	case isPortal && !known:
		refuse(w, http.StatusNotFound, "not_found")
	case isPortal:
		answer(w, http.StatusCreated, map[string]map[string]map[string]string{"urls": {"general": {"overview": "https://paddle.invalid/" + portalOf + "?token=" + books.LinkSecret}}})
	case err != nil || body.Email == "" && len(body.Items) != 1:
		refuse(w, http.StatusBadRequest, "invalid_field")
	case !slices.Contains([]string{"", "USD", "EUR"}, body.Currency):
		refuse(w, http.StatusBadRequest, "transaction_currency_code_not_valid")
	case body.Email == "":
		d.draft(w, body.Items[0].PriceID, body.Items[0].Quantity, body.CustomerID)
	case slices.Contains(d.emails, body.Email) || slices.ContainsFunc(s.Customers, func(c books.Customer) bool { return c.Email == body.Email }):
		refuse(w, http.StatusConflict, "customer_already_exists")
	default:
		d.emails = append(d.emails, body.Email)
		answer(w, http.StatusCreated, record{ID: books.ID("ctm_made", len(d.emails))})
	}
}

// update takes only a draft's custom data.
func (d *dialect) update(w http.ResponseWriter, r *http.Request, id string) {
	var body struct {
		CustomData map[string]string `json:"custom_data"`
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	n := books.NumberIn(id, mintedPrefix)
	if _, drafted := books.Nth(d.drafts, n); !drafted || decoder.Decode(&body) != nil {
		refuse(w, http.StatusBadRequest, "invalid_field")
		return
	}
	d.drafts[n-1].Metadata = body.CustomData
	answer(w, http.StatusOK, transactionOf(books.Payment{Checkout: id, Items: d.drafts[n-1].Items, Metadata: body.CustomData}))
}

func (d *dialect) draft(w http.ResponseWriter, priceID string, quantity int64, customerID string) {
	product, onSale := books.Nth(books.Products, books.NumberIn(priceID, "pri_"))
	switch {
	case !onSale:
		refuse(w, http.StatusBadRequest, "transaction_price_not_found")
	case quantity < 1 || quantity > maxQuantity:
		refuse(w, http.StatusBadRequest, "transaction_item_quantity_out_of_range")
	default:
		sale := books.One("", product, quantity)
		sale.Checkout, sale.Customer = books.ID(mintedPrefix, len(d.drafts)+1), books.NumberIn(customerID, "ctm_")
		d.drafts = append(d.drafts, sale)
		answer(w, http.StatusCreated, transactionOf(books.Payment{Checkout: sale.Checkout, Items: sale.Items}))
	}
}
