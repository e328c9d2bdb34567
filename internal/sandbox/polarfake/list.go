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

	"github.com/google/uuid"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

func get[T books.Object, B any](c call, objects []T, show func(T) B) reply {
	id := c.PathValue("id")
	if uuid.Validate(id) != nil {
		return invalid("path", "id", id, "Input should be a valid UUID")
	}
	if object, ok := books.ByID(objects, id); ok {
		return reply{http.StatusOK, show(object)}
	}
	return missingObject
}

// filters gives the value that each filter of a list is compared with. None matches "".
type filters[T any] map[string]func(T) string

func (f filters[T]) withMetadata(query url.Values, of func(T) books.Metadata) filters[T] {
	for name := range query {
		if key, ok := strings.CutPrefix(name, "metadata["); ok {
			f[name] = func(object T) string { return fmt.Sprint(cmp.Or[any](of(object)[strings.TrimSuffix(key, "]")], "")) }
		}
	}
	return f
}

// findableAs is the external id that filters match, which a deletion takes away.
func (v view) findableAs(c books.Customer) string {
	if c = v.customer(c); c.DeletedAt.IsZero() {
		return c.ExternalID
	}
	return ""
}

func listSubscriptions(c call) reply {
	return list(c.URL.Query(), c.Subscriptions, "started_at", c.subscriptionOf, filters[books.Subscription]{
		"status":               func(s books.Subscription) string { return string(s.Status) },
		"product_id":           func(s books.Subscription) string { return s.Items[0].ID },
		"customer_id":          func(s books.Subscription) string { return s.Customer.ID },
		"external_customer_id": func(s books.Subscription) string { return c.findableAs(s.Customer) },
	}.withMetadata(c.URL.Query(), func(s books.Subscription) books.Metadata { return s.Metadata }))
}

func listOrders(c call) reply {
	return list(c.URL.Query(), c.Payments, "created_at", c.orderOf, filters[books.Payment]{
		"status":               books.Payment.Standing,
		"product_id":           func(p books.Payment) string { return p.Items[0].ID },
		"customer_id":          func(p books.Payment) string { return p.Customer.ID },
		"external_customer_id": func(p books.Payment) string { return c.findableAs(p.Customer) },
		"subscription_id":      func(p books.Payment) string { return p.Subscription.ID },
		"checkout_id":          func(p books.Payment) string { return p.Checkout.ID },
		"product_billing_type": func(p books.Payment) string {
			return map[bool]string{true: "one_time", false: "recurring"}[p.Cause == books.Buy]
		},
	}.withMetadata(c.URL.Query(), func(p books.Payment) books.Metadata { return p.Metadata }))
}

func listDisputes(c call) reply {
	return list(c.URL.Query(), c.disputes(), "created_at", c.disputeOf, filters[dispute]{
		"status":   func(d dispute) string { return disputeStatuses[d.Status] },
		"order_id": func(d dispute) string { return d.order.ID },
	})
}

func listCheckouts(c call) reply {
	return list(c.URL.Query(), c.Checkouts, "created_at", c.checkoutOf, filters[books.Checkout]{
		"status":     func(checkout books.Checkout) string { return string(checkout.StatusAt(c.Now)) },
		"product_id": func(checkout books.Checkout) string { return checkout.Items[0].ID },
	})
}

func listProducts(c call) reply {
	return list(c.URL.Query(), c.Catalog, "created_at", c.productOf, filters[books.Product]{
		"id":           func(p books.Product) string { return p.ID },
		"is_archived":  func(p books.Product) string { return strconv.FormatBool(p.Archived) },
		"is_recurring": func(p books.Product) string { return strconv.FormatBool(p.Months > 0) },
		"visibility":   visibilityOf,
	})
}

func getProduct(c call) reply {
	if p, ok := c.Product(c.PathValue("id")); ok {
		return reply{http.StatusOK, c.productOf(p)}
	}
	return missingObject
}

// listDiscounts has one, which takes nothing off.
func listDiscounts(c call) reply {
	return page(c.URL.Query(), 1, func(int) any { return map[string]string{"id": uuidOf("discount", ""), "code": books.DiscountCode} })
}

// list pages rows that are given oldest first, which is the only order that the fake
// knows. It costs one page when unfiltered, and a pass over the rows for each filter.
//
// A parameter that the fake does not know is a 422. Polar would apply or ignore it, and
// a test that relied on either would prove nothing here.
func list[T, B any](query url.Values, rows []T, sortKey string, show func(T) B, fields filters[T]) reply {
	sorting := cmp.Or(query.Get("sorting"), "-"+sortKey)
	key, descending := strings.CutPrefix(sorting, "-")
	if key != sortKey {
		return invalid("query", "sorting", sorting, "The fake sorts this list only by "+sortKey)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch field := fields[name]; {
		case name == "page" || name == "limit" || name == "sorting":
		case field == nil:
			return invalid("query", name, query.Get(name), "The fake has no such filter on this list")
		default:
			rows = slices.DeleteFunc(slices.Clone(rows), func(row T) bool { return field(row) == "" || !slices.Contains(query[name], field(row)) })
		}
	}
	return page(query, len(rows), func(i int) any {
		if descending {
			i = len(rows) - 1 - i
		}
		return show(rows[i])
	})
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
