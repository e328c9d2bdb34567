package paddlefake

import "github.com/paidup-dev/paidup/internal/sandbox/books"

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
	case "products":
		for _, p := range s.Catalog {
			shown := productOf(p)
			if include == "prices" {
				shown.Prices = []price{priceOf(p)}
			}
			rows = append(rows, books.Row{ID: shown.ID, Show: func() any { return shown }})
		}
	case "discounts":
		discount := struct {
			record
			Enabled bool `json:"enabled_for_checkout"`
		}{stocked(discountID), true}
		rows = []books.Row{{ID: discount.ID, Fields: map[string]string{"code": books.DiscountCode}, Show: func() any { return discount }}}
	case "notification-settings":
		for _, e := range s.Endpoints {
			rows = append(rows, books.Row{ID: e.ID, Show: func() any { return destinationOf(e) }})
		}
	case "notifications", "event-types":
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
		rows = append(rows, books.Row{ID: a.ID, Fields: map[string]string{"id": a.ID, "transaction_id": p.ID, "subscription_id": p.Subscription.ID}, Show: func() any { return a }})
	}
	return rows
}
