package polarfake_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

func TestPagesCoverEveryRowInEitherOrder(t *testing.T) {
	w := newWorld(t, books.Options{})
	w.DisableEndpoint()
	var ids []string
	for range 205 {
		ids = append(ids, w.subscribe("").ID)
	}
	var listed []string
	for page := 1; page <= 4; page++ {
		l := read[listing](w, fmt.Sprintf("/v1/subscriptions/?sorting=started_at&limit=500&page=%d", page))
		same(t, "total and pages", []int{l.Pagination.TotalCount, l.Pagination.MaxPage}, []int{205, 3})
		listed = append(listed, l.ids()...)
	}
	same(t, "ascending", listed, ids)
	slices.Reverse(ids)
	same(t, "by default", read[listing](w, "/v1/subscriptions/").ids(), ids[:10])
	same(t, "far past the end", len(read[listing](w, "/v1/orders/?page=9223372036854775807").Items), 0)
}

func TestFiltersSelectRows(t *testing.T) {
	w := newWorld(t, books.Options{})
	a, gone, once := w.subscribe("a"), w.subscribe("gone"), w.buy("a")
	tagged := w.Subscription(w.sell(books.Sale{Items: yearly.Times(1), Metadata: books.Metadata{"team": 7}}))
	w.ok(w.DeleteCustomer(gone.Customer.ID))
	w.ok(w.Act(books.OpenDispute, once.ID))
	d := w.State().Payments[once.N-1].Disputes[0]
	for query, want := range map[string][]string{
		"subscriptions/?status=canceled":                      {gone.ID},
		"subscriptions/?status=canceled&status=active":        {tagged.ID, gone.ID, a.ID},
		"subscriptions/?customer_id=" + a.Customer.ID:         {a.ID},
		"subscriptions/?product_id=" + yearly.ID:              {tagged.ID},
		"subscriptions/?external_customer_id=gone":            nil,
		"subscriptions/?metadata[team]=7":                     {tagged.ID},
		"orders/?metadata%5Bteam%5D=7":                        {tagged.FirstPayment.ID},
		"orders/?external_customer_id=a&sorting=created_at":   {a.FirstPayment.ID, once.ID},
		"orders/?external_customer_id=a&status=refunded":      nil,
		"orders/?subscription_id=" + a.ID:                     {a.FirstPayment.ID},
		"orders/?checkout_id=" + once.Checkout.ID:             {once.ID},
		"orders/?product_billing_type=one_time":               {once.ID},
		"disputes/?status=needs_response&order_id=" + once.ID: {d.ID},
		"disputes/?status=lost":                               nil,
	} {
		same(t, query, read[listing](w, "/v1/"+query).ids(), want)
	}
}

func TestALostChargebackShowsOnlyAmongDisputes(t *testing.T) {
	s := newScene(t)
	before := s.get("/v1/orders/" + s.order).Body.String()
	s.ok(openDispute(s))
	s.ok(do(books.LoseDispute)(s))
	same(t, "order", s.get("/v1/orders/"+s.order).Body.String(), before)
	same(t, "dispute", read[object](s.world, "/v1/disputes/"+s.State().Payments[1].Disputes[0].ID).Status, "lost")
}

func TestALaggingReplicaShowsThePast(t *testing.T) {
	w := newWorld(t, books.Options{})
	s := w.subscribe("")
	w.pass(10 * time.Second)
	w.ok(w.LinkCustomer(s.Customer.ID, "acme"))
	w.pass(10 * time.Second)
	w.ok(w.Act(books.Revoke, s.ID))
	path := "/v1/subscriptions/" + s.ID

	w.SetLag(21 * time.Second)
	same(t, "before it existed", w.get(path).Code, http.StatusNotFound)
	same(t, "listed before it existed", read[listing](w, "/v1/subscriptions/").Pagination.TotalCount, 0)
	for _, want := range []string{"active ", "active acme", "canceled acme"} {
		w.pass(10 * time.Second)
		got := read[object](w, path)
		same(t, "read", got.Status+" "+got.Customer.ExternalID, want)
		same(t, "listed", read[listing](w, "/v1/subscriptions/?status="+got.Status).Items, []object{got})
	}
}

func TestVersionsRiseUnlessAFaultIsSet(t *testing.T) {
	w := newWorld(t, books.Options{Events: []string{"subscription.updated", "subscription.canceled"}})
	id := w.subscribe("").ID
	version := func(err error) time.Time {
		w.ok(err)
		current := read[object](w, "/v1/subscriptions/"+id)
		for _, event := range w.Take() {
			same(t, "version in "+event.Type, decode[struct{ Data object }](t, event.Body).Data.ModifiedAt, current.ModifiedAt)
		}
		if current.ModifiedAt == nil {
			return current.CreatedAt
		}
		return *current.ModifiedAt
	}
	versions := []time.Time{version(nil), version(w.Act(books.Cancel, id)), version(w.Act(books.Uncancel, id))}
	w.KeepNextVersion()
	versions = append(versions, version(w.Act(books.Cancel, id)), version(w.Act(books.Uncancel, id)))
	w.SetSkew(-time.Minute)
	versions = append(versions, version(w.Act(books.Cancel, id)))

	var steps []int
	for i, v := range versions[1:] {
		steps = append(steps, v.Compare(versions[i]))
	}
	same(t, "steps on a clock that stands still", steps, []int{+1, +1, 0, +1, -1})
}

func TestFailuresTakePolarsForms(t *testing.T) {
	const orders = "/v1/orders/"
	for _, tt := range []struct {
		name, path string
		header     []string
		inject     int
		status     int
		body       string // how it starts
	}{
		{"no token", orders, []string{"Authorization", ""}, 0, 401, `{"error":"Unauthorized","detail":`},
		{"wrong token", orders, []string{"Authorization", "Bearer x"}, 0, 401, `{"error":"invalid_token","error_description":`},
		{"unknown version", orders, []string{"Polar-Version", "2020-01"}, 0, 404, `{"detail":"Not Found"}`},
		{"unknown route", "/v1/nothing", nil, 0, 404, `{"detail":"Not Found"}`},
		{"missing object", orders + lifetime.ID, nil, 0, 404, `{"error":"ResourceNotFound","detail":"Not found"}`},
		{"malformed id", orders + "1", nil, 0, 422, `{"error":"RequestValidationError","detail":[{"loc":["path","id"]`},
		{"page zero", orders + "?page=0", nil, 0, 422, `{"error":"RequestValidationError","detail":[{"loc":["query","page"]`},
		{"limit zero", orders + "?limit=0", nil, 0, 422, `{"error":"RequestValidationError","detail":[{"loc":["query","limit"]`},
		{"another list's sort key", "/v1/subscriptions/?sorting=created_at", nil, 0, 422, `{"error":"RequestValidationError"`},
		{"another list's filter", "/v1/subscriptions/?checkout_id=1", nil, 0, 422, `{"error":"RequestValidationError"`},
		{"no slash", "/v1/orders", nil, 0, 307, ""},
		{"revoked token", orders, nil, 401, 401, `{"error":"invalid_token","error_description":`},
		{"missing scope", orders, nil, 403, 403, `{"error":"insufficient_scope","error_description":`},
		{"removed version", orders, nil, 404, 404, `{"detail":"Not Found"}`},
		{"server error", orders, nil, 500, 500, "Internal Server Error"},
	} {
		w := newWorld(t, books.Options{})
		w.API.FailAll(tt.inject)
		if got := w.get(tt.path, tt.header...); got.Code != tt.status || !strings.HasPrefix(got.Body.String(), tt.body) {
			t.Errorf("%s: got %d %s, want %d %s", tt.name, got.Code, got.Body, tt.status, tt.body)
		}
	}
}

func TestFaultsLastAsLongAsAsked(t *testing.T) {
	w := newWorld(t, books.Options{})
	statuses := func() []int {
		return []int{w.get("/v1/orders/").Code, w.get("/v1/disputes/").Code, w.get("/v1/webhooks/endpoints").Code}
	}
	w.API.FailNext(2, 500)
	same(t, "next two", statuses(), []int{500, 500, 200})
	w.Deny(polarfake.ReadDisputes)
	same(t, "one scope", statuses(), []int{200, 403, 200})
	w.API.FailAll(429)
	same(t, "all", statuses(), []int{429, 429, 429})
	w.API.SetRetryAfter(time.Minute)
	limited := w.get("/v1/orders/")
	same(t, "wait and body", []string{limited.Header().Get("Retry-After"), limited.Body.String()}, []string{"60", ""})
	w.API.Heal()
	w.Deny()
	same(t, "healed", statuses(), []int{200, 200, 200})
	same(t, "calls", []int{w.API.Count("/v1/orders/"), w.API.Count("")}, []int{5, 13})
}

func TestAnswersNameTheVersionAndItsEnd(t *testing.T) {
	w := newWorld(t, books.Options{})
	w.Deprecate(start, start.Add(60*day))
	same(t, "headers", w.get("/v1/orders/", "Polar-Version", "2026-04").Header(), http.Header{
		"Content-Type": {"application/json"}, "Polar-Version": {"2026-04"},
		"Date": {"Sun, 31 Jan 2027 12:00:00 GMT"}, "X-Polar-Sandbox": {"1"},
		"Deprecation": {"@1801396800"}, "Sunset": {"Thu, 01 Apr 2027 12:00:00 GMT"},
	})
}
