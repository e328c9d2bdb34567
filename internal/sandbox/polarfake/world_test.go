package polarfake_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

const day = 24 * time.Hour

// The last day of a long month, so that renewals meet a short one.
var start = time.Date(2027, time.January, 31, 12, 0, 0, 0, time.UTC)

// A world is a fake with a catalog and a clock that moves only when told to.
type world struct {
	*polarfake.Fake
	t   testing.TB
	now time.Time
}

// The products, whose ids are UUIDs as Polar's are.
var (
	monthly     = product(1, books.Product{Months: 1, Pricing: books.PerSeat, Amount: 300})
	yearly      = product(2, books.Product{Months: 12, Pricing: books.PerSeat, Amount: 3000})
	units       = product(3, books.Product{Months: 1, Pricing: books.PerUnit, Amount: 50})
	flat        = product(4, books.Product{Months: 1, Amount: 900})
	lifetime    = product(5, books.Product{Amount: 1000})
	free        = product(6, books.Product{})
	draft       = product(7, books.Product{Visibility: books.Draft})
	tiers       = []books.Tier{{Min: 5, Max: 9, Amount: 100}, {Min: 10, Max: 50, Amount: 80}}
	fiveToFifty = product(8, books.Product{Months: 1, Pricing: books.PerSeat, Tiers: tiers})
	archived    = product(9, books.Product{Pricing: books.PerUnit, Tiers: tiers, Archived: true, OtherPrices: []books.Price{{Currency: "eur", Amount: 90}}})
)

func product(n int, p books.Product) books.Product {
	p.ID, p.TaxPercent = fmt.Sprintf("00000000-0000-4000-8000-%012d", n), 20
	p.Key = p.ID
	return p
}

func newWorld(t testing.TB, opts books.Options) *world {
	w := &world{t: t, now: start}
	opts.Now = func() time.Time { return w.now }
	opts.Catalog = []books.Product{monthly, yearly, units, flat, lifetime, free, draft, fiveToFifty, archived}
	w.Fake = polarfake.New(opts)
	return w
}

func (w *world) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) pass(d time.Duration) { w.now = w.now.Add(d) }

func (w *world) sell(sale books.Sale) string {
	id, err := w.Sell(sale)
	w.ok(err)
	return id
}

// subscribe buys ten monthly seats.
func (w *world) subscribe(externalID string) books.Subscription {
	return w.Subscription(w.sell(books.Sale{Items: monthly.Times(10), ExternalID: externalID}))
}

func (w *world) buy(externalID string) books.Payment {
	id := w.sell(books.Sale{Items: lifetime.Times(1), ExternalID: externalID})
	p, _ := books.ByID(w.State().Payments, id)
	return p
}

// get calls the API with the token, and then any header names and values given.
func (w *world) get(path string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(w.t.Context(), http.MethodGet, path, nil)
	r.Header.Set("Authorization", "Bearer "+w.Setup().Token)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	answer := httptest.NewRecorder()
	w.API.ServeHTTP(answer, r)
	return answer
}

// An object holds the fields of any body that the tests look at.
type object struct {
	ID, Status string
	CreatedAt  time.Time  `json:"created_at"`
	ModifiedAt *time.Time `json:"modified_at"`
	Customer   struct {
		ExternalID string `json:"external_id"`
	}
}

type listing struct {
	Items      []object
	Pagination struct {
		TotalCount int `json:"total_count"`
		MaxPage    int `json:"max_page"`
	}
}

func (l listing) ids() (ids []string) {
	for _, item := range l.Items {
		ids = append(ids, item.ID)
	}
	return ids
}

func read[T any](w *world, path string) T {
	w.t.Helper()
	answer := w.get(path)
	if answer.Code != http.StatusOK {
		w.t.Fatalf("GET %s: %d %s", path, answer.Code, answer.Body)
	}
	return decode[T](w.t, answer.Body.Bytes())
}

func decode[T any](t testing.TB, body []byte) (v T) {
	t.Helper()
	if err := json.Unmarshal(body, &v); err != nil {
		t.Fatalf("%v in %s", err, body)
	}
	return v
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
