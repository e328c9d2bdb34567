package polarfake

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A resource is a table as the API shows it.
type resource[T any, P stored[T]] struct {
	table *table[T, P]
	// sortKey is Polar's name for the order of creation, the only one the fake knows.
	sortKey string
	// fields gives the value that each filter is compared with; none matches "".
	fields   map[string]func(P, instant) string
	metadata func(P) Metadata // nil if the resource has none
	render   func(P, instant) any
}

func (f *Fake) subscriptionResource() resource[subscription, *subscription] {
	return resource[subscription, *subscription]{
		table: &f.subscriptions, sortKey: "started_at",
		fields: map[string]func(*subscription, instant) string{
			"status":               func(s *subscription, _ instant) string { return s.status },
			"product_id":           func(s *subscription, _ instant) string { return s.product.ID },
			"customer_id":          func(s *subscription, _ instant) string { return s.customer.id.String() },
			"external_customer_id": func(s *subscription, at instant) string { return s.customer.findableAs(at) },
		},
		metadata: func(s *subscription) Metadata { return s.metadata },
		render:   func(s *subscription, at instant) any { return f.subscriptionBody(s, at) },
	}
}

func (f *Fake) orderResource() resource[order, *order] {
	return resource[order, *order]{
		table: &f.orders, sortKey: "created_at",
		fields: map[string]func(*order, instant) string{
			"status":               func(o *order, _ instant) string { return o.status },
			"product_id":           func(o *order, _ instant) string { return o.product.ID },
			"customer_id":          func(o *order, _ instant) string { return o.customer.id.String() },
			"external_customer_id": func(o *order, at instant) string { return o.customer.findableAs(at) },
			"subscription_id":      func(o *order, _ instant) string { return o.subscriptionID().String() },
			"checkout_id":          func(o *order, _ instant) string { return o.checkoutID.String() },
			"product_billing_type": func(o *order, _ instant) string {
				if o.subscription == nil {
					return "one_time"
				}
				return "recurring"
			},
		},
		metadata: func(o *order) Metadata { return o.metadata },
		render:   func(o *order, at instant) any { return f.orderBody(o, at) },
	}
}

func (f *Fake) disputeResource() resource[dispute, *dispute] {
	return resource[dispute, *dispute]{
		table: &f.disputes, sortKey: "created_at",
		fields: map[string]func(*dispute, instant) string{
			"status":   func(d *dispute, _ instant) string { return d.status },
			"order_id": func(d *dispute, _ instant) string { return d.order.id.String() },
		},
		render: func(d *dispute, at instant) any { return f.disputeBody(d, at) },
	}
}

func (f *Fake) checkoutResource() resource[checkout, *checkout] {
	return resource[checkout, *checkout]{
		table: &f.checkouts, sortKey: "created_at",
		fields: map[string]func(*checkout, instant) string{
			"status":     (*checkout).statusAt,
			"product_id": func(c *checkout, _ instant) string { return c.product.ID },
		},
		render: func(c *checkout, at instant) any { return f.checkoutBody(c, at) },
	}
}

// findableAs is the external id that filters match, which a deletion takes away.
func (c *customer) findableAs(at instant) string {
	c = asOf(c, at)
	if c.deletedAt != 0 {
		return ""
	}
	return c.externalID
}

// list costs one page when unfiltered, and a pass over the table per filter.
//
// A parameter that the fake does not know is a 422. Polar would apply or ignore
// it, and a test that relied on either would prove nothing here.
func (res resource[T, P]) list(r *http.Request, at instant) reply {
	query := r.URL.Query()
	sorting := cmp.Or(query.Get("sorting"), "-"+res.sortKey)
	key, descending := strings.CutPrefix(sorting, "-")
	if key != res.sortKey {
		return invalid("query", "sorting", sorting, "The fake sorts this list only by "+res.sortKey)
	}
	rows := res.table.existing(at)
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if name == "page" || name == "limit" || name == "sorting" {
			continue
		}
		field := res.field(name)
		if field == nil {
			return invalid("query", name, query.Get(name), "The fake has no such filter on this list")
		}
		rows = slices.DeleteFunc(slices.Clone(rows), func(object P) bool {
			value := field(asOf(object, at), at)
			return value == "" || !slices.Contains(query[name], value)
		})
	}
	return page(query, len(rows), func(i int) any {
		if descending {
			i = len(rows) - 1 - i
		}
		return res.render(asOf(rows[i], at), at)
	})
}

func (res resource[T, P]) field(name string) func(P, instant) string {
	key, opened := strings.CutPrefix(name, "metadata[")
	key, closed := strings.CutSuffix(key, "]")
	if !opened || !closed || res.metadata == nil {
		return res.fields[name]
	}
	return func(object P, _ instant) string {
		if value, ok := res.metadata(object)[key]; ok {
			return fmt.Sprint(value)
		}
		return ""
	}
}

// filter is list for rows that are in no table, given newest first. It reorders them.
func filter[T any](query url.Values, rows []T, fields map[string]func(T) string, render func(T) any) reply {
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch value := query.Get(name); {
		case name == "page", name == "limit", name == "sorting" && value == "-created_at":
		case name == "sorting" && value == "created_at":
			slices.Reverse(rows)
		case fields[name] == nil:
			return invalid("query", name, value, "The fake has no such filter or order on this list")
		default:
			rows = slices.DeleteFunc(rows, func(row T) bool { return !slices.Contains(query[name], fields[name](row)) })
		}
	}
	return page(query, len(rows), func(i int) any { return render(rows[i]) })
}

type pageBody struct {
	Items      []any `json:"items"`
	Pagination struct {
		TotalCount int `json:"total_count"`
		MaxPage    int `json:"max_page"`
	} `json:"pagination"`
}

func page(query url.Values, total int, item func(int) any) reply {
	number, err := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	if err != nil || number < 1 {
		return invalid("query", "page", query.Get("page"), "Input should be an integer greater than 0")
	}
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "10"))
	if err != nil || limit < 1 {
		return invalid("query", "limit", query.Get("limit"), "Input should be an integer greater than 0")
	}
	limit = min(limit, 100)
	body := pageBody{Items: []any{}}
	body.Pagination.TotalCount, body.Pagination.MaxPage = total, (total+limit-1)/limit
	if number <= body.Pagination.MaxPage {
		for i := (number - 1) * limit; i < min(number*limit, total); i++ {
			body.Items = append(body.Items, item(i))
		}
	}
	return reply{http.StatusOK, body}
}
