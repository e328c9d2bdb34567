package lemonsqueezyfake

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const (
	mediaType       = "application/vnd.api+json"
	defaultPageSize = 10
	maxPageSize     = 100
)

// document is an answer.
type document struct {
	Meta     map[string]pageCounts `json:"meta,omitempty"`
	Links    links                 `json:"links,omitempty"`
	Data     any                   `json:"data"`
	Included []resource            `json:"included,omitempty"`
}

type pageCounts struct {
	CurrentPage int `json:"currentPage"`
	LastPage    int `json:"lastPage"`
	PerPage     int `json:"perPage"`
	Total       int `json:"total"`
}

// row is an object of a collection. Only those on the page are shown.
type row struct {
	id   int
	show func() resource
}

// rows returns a collection, oldest first, and false where there is no such route.
func (d *dialect) rows(collection string, query url.Values, s books.State) (rows []row, ok bool) {
	switch collection {
	case "subscriptions":
		for i, sub := range s.Subscriptions {
			rows = append(rows, row{sub.N, func() resource { return d.subscription(s.Subscriptions[i], s.Now) }})
		}
	case "orders":
		for i, p := range s.Payments {
			if p.Checkout.N != 0 {
				rows = append(rows, row{orderBase + p.N, func() resource { return order(s.Payments[i], s.Now) }})
			}
		}
	case "subscription-invoices":
		only := number(query.Get("filter[subscription_id]"))
		for i, p := range s.Payments {
			if p.Subscription.N != 0 && cmp.Or(only, p.Subscription.N) == p.Subscription.N {
				rows = append(rows, row{p.N, func() resource { return invoice(s.Payments[i], s.Now) }})
			}
		}
	case "license-keys":
		rows = d.keyRows(s.Now)
	case "license-key-instances":
		rows = d.instanceRows()
	case "prices":
		for _, p := range s.Catalog {
			rows = append(rows, row{priceBase + p.N, func() resource { return price(p) }})
		}
	default:
		return nil, false
	}
	if cmp.Or(number(query.Get("filter[store_id]")), storeID) != storeID {
		return nil, true
	}
	return rows, true
}

func (d *dialect) Serve(w http.ResponseWriter, r *http.Request, s books.State, desk *books.Desk) {
	query := r.URL.Query()
	collection, id, one := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v1/"), "/")
	rows, routed := d.rows(collection, query, s)
	at := slices.IndexFunc(rows, func(r row) bool { return r.id == number(id) })
	size := cmp.Or(number(query.Get("page[size]")), defaultPageSize)
	var doc document
	var shown []resource
	switch {
	case !desk.Authorized(r):
		refuse(w, http.StatusUnauthorized)
		return
	case r.Header.Get("Accept") != mediaType:
		refuse(w, http.StatusNotAcceptable)
		return
	case r.Method != http.MethodGet || !routed || one && at < 0:
		refuse(w, http.StatusNotFound)
		return
	case size > maxPageSize:
		refuse(w, http.StatusBadRequest)
		return
	case one:
		shown = []resource{rows[at].show()}
		doc = document{Links: shown[0].Links, Data: shown[0]}
	default:
		doc, shown = page(collection, rows, max(1, number(query.Get("page[number]"))), size)
	}
	if collection == "orders" && query.Get("include") == "order-items" {
		for _, o := range shown {
			item := itemOf(s.Payments[number(o.ID)-orderBase-1])
			doc.Included = append(doc.Included, wrap("order-items", item.ID, item, "order", "product", "variant"))
		}
	}
	answer(w, http.StatusOK, doc)
}

// page counts from the newest row, so a sale shifts every later page.
func page(collection string, rows []row, n, size int) (document, []resource) {
	slices.Reverse(rows)
	shown := []resource{}
	for _, r := range rows[min((n-1)*size, len(rows)):min(n*size, len(rows))] {
		shown = append(shown, r.show())
	}
	last := max(1, (len(rows)+size-1)/size)
	link := func(n int) string {
		return apiURL + collection + "?" + url.Values{"page[number]": {strconv.Itoa(n)}, "page[size]": {strconv.Itoa(size)}}.Encode()
	}
	doc := document{Meta: map[string]pageCounts{"page": {n, last, size, len(rows)}}, Links: links{"first": link(1), "last": link(last)}, Data: shown}
	if n < last {
		doc.Links["next"] = link(n + 1)
	}
	return doc, shown
}

// number returns zero for anything but a positive number.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return max(n, 0)
}

func refuse(w http.ResponseWriter, status int) {
	answer(w, status, map[string][]map[string]string{"errors": {{"status": strconv.Itoa(status), "title": http.StatusText(status)}}})
}

func answer(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	// A client that has gone needs no answer.
	_, _ = w.Write(encode(v))
}
