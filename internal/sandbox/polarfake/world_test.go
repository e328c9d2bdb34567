package polarfake_test

import (
	"encoding/json"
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

	monthly, yearly, units, lifetime, free string // product ids
}

func newWorld(t testing.TB, opts books.Options) *world {
	w := &world{t: t, now: start}
	opts.Now = func() time.Time { return w.now }
	w.Fake = polarfake.New(opts)
	add := func(interval polarfake.Interval, pricing books.Pricing, amount int64) string {
		p, err := w.AddProduct(books.Product{Interval: interval, Pricing: pricing, Amount: amount})
		w.ok(err)
		return p.ID
	}
	w.monthly, w.yearly = add(polarfake.Monthly, books.PerSeat, 300), add(polarfake.Yearly, books.PerSeat, 3000)
	w.units = add(polarfake.Monthly, books.PerUnit, 50)
	w.lifetime, w.free = add(polarfake.OneTime, books.Flat, 1000), add(polarfake.OneTime, books.Flat, 0)
	return w
}

func (w *world) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) pass(d time.Duration) { w.now = w.now.Add(d) }

// subscribe buys ten monthly seats.
func (w *world) subscribe(externalID string) books.Subscription {
	s, err := w.Subscribe(books.Sale{Items: books.Product{Key: w.monthly}.Times(10), ExternalID: externalID})
	w.ok(err)
	return s
}

func (w *world) buy(externalID string) polarfake.Order {
	o, err := w.Buy(books.Sale{Items: books.Product{Key: w.lifetime}.Times(1), ExternalID: externalID})
	w.ok(err)
	return o
}

// get calls the API with the token, and then any header names and values given.
func (w *world) get(path string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(w.t.Context(), http.MethodGet, path, nil)
	r.Header.Set("Authorization", "Bearer "+w.Token())
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	answer := httptest.NewRecorder()
	w.ServeHTTP(answer, r)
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
