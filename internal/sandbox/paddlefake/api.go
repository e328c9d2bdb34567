package paddlefake

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// discountID is that of books.DiscountCode.
const discountID = "dsc_1"

// pageSizes holds the default and the most, where they are not 50 and 200.
var pageSizes = map[string][2]int{"transactions": {30, 30}, "adjustments": {10, 50}}

func (dialect) Serve(w http.ResponseWriter, r *http.Request, s books.State, desk *books.Desk) {
	switch scheme, _, spaced := strings.Cut(r.Header.Get("Authorization"), " "); {
	case scheme == "":
		failure(http.StatusForbidden, "authentication_missing", "Send an Authorization header.").write(w)
	case !spaced || !strings.EqualFold(scheme, "Bearer"):
		failure(http.StatusForbidden, "authentication_malformed", `Write the Authorization header as "Bearer" and the key.`).write(w)
	case !desk.Authorized(r):
		failure(http.StatusForbidden, "invalid_token", "The key is not the connection's api_token.").write(w)
	// Paddle's own SDK names no version.
	case cmp.Or(r.Header.Get("Paddle-Version"), "1") != "1":
		noRoute.write(w)
	case r.Method == http.MethodGet && strings.HasPrefix(r.URL.Path, "/transactions/") && strings.HasSuffix(r.URL.Path, "/invoice"):
		invoice(strings.Split(r.URL.Path, "/")[2], s).write(w)
	case r.Method == http.MethodGet:
		read(r, s).write(w)
	default:
		act(r, desk).write(w)
	}
}

func act(r *http.Request, desk *books.Desk) reply {
	parts := strings.Split(r.URL.Path, "/")
	var id string
	if len(parts) > 2 {
		id, parts[2] = parts[2], "{id}"
	}
	switch route := r.Method + " " + strings.Join(parts, "/"); route {
	case "PATCH /subscriptions/{id}", "PATCH /subscriptions/{id}/preview":
		return withBody(r, func(u subscriptionUpdate) reply { return u.apply(id, strings.HasSuffix(route, "/preview"), desk) })
	case "POST /subscriptions/{id}/cancel":
		return withBody(r, func(c cancellation) reply { return c.apply(id, desk) })
	case "POST /transactions":
		return withBody(r, func(t newTransaction) reply { return t.draft(desk) })
	case "PATCH /transactions/{id}":
		return withBody(r, func(a annotation) reply { return a.apply(id, desk) })
	case "POST /customers":
		return withBody(r, func(c newCustomer) reply { return c.add(desk) })
	case "POST /customers/{id}/portal-sessions":
		return withBody(r, func(p newPortal) reply { return p.open(id, desk) })
	case "POST /notification-settings":
		return withBody(r, func(d newDestination) reply { return d.add(desk) })
	}
	return noRoute
}

func read(r *http.Request, s books.State) reply {
	collection, id, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	rows, routed := rowsOf(collection, r.URL.Query().Get("include"), s)
	switch object := books.Find(rows, id); {
	case !routed:
		return noRoute
	case id == "":
		return page(r, collection, rows)
	case object == nil:
		return notFound
	default:
		return ok(object)
	}
}

func page(r *http.Request, collection string, rows []books.Row) reply {
	query, sizes := r.URL.Query(), cmp.Or(pageSizes[collection], [2]int{50, 200})
	size, _ := strconv.Atoi(cmp.Or(query.Get("per_page"), strconv.Itoa(sizes[0])))
	if size < 1 {
		return invalid("per_page", "must be a number, 1 or more")
	}
	if collection == "prices" && !query.Has("status") {
		query.Set("status", "active")
	}
	size = min(size, sizes[1])
	since, _ := time.Parse(time.RFC3339, query.Get("updated_at[GTE]"))
	shown, more := books.Page(rows, query, since, query.Get("after"), size)
	if len(shown) > 0 {
		query.Set("after", shown[len(shown)-1].(identified).id())
	}
	answer := ok(shown)
	// The SDK follows this link as it stands.
	answer.Meta.Pagination = &pagination{size, "http://" + r.Host + r.URL.Path + "?" + query.Encode(), more}
	return answer
}

// invoice exists only for a completed transaction that cost something.
func invoice(id string, s books.State) reply {
	p, found := books.ByID(s.Payments, id)
	if !found || p.Status != books.Paid || p.Total == 0 {
		return notFound
	}
	return ok(map[string]string{"url": p.InvoiceURL})
}
