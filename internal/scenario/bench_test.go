package scenario

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/apptest"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/provider/polar/polarfake"
	"github.com/paidup-dev/paidup/internal/store/storetest"
)

// bench is Paidup's handler on the real clock, without a network.
type bench struct {
	app     *app.App
	handler http.Handler
	// delivered counts the subjects so far.
	delivered atomic.Int64
	polar     *polarfake.Fake
	// sample is a real-sized subscription, whose ids each delivery replaces.
	sample       []byte
	subscription polarfake.Subscription
}

var benchDatabases = []struct {
	name string
	kind storetest.Kind
}{{"sqlite", storetest.SQLite}, {"postgres", storetest.Postgres}}

func eachBench(b *testing.B, prepare func(*testing.B, *bench), request func(*bench, int64) (*http.Request, string)) {
	for _, db := range benchDatabases {
		for _, callers := range []int{1, 64} {
			b.Run(fmt.Sprintf("%s/callers=%d", db.name, callers), func(b *testing.B) {
				s := newBench(b, db.kind(b), nil)
				prepare(b, s)
				b.ReportAllocs()
				b.ResetTimer()
				s.run(b, callers, b.N, request)
			})
		}
	}
}

func newBench(b *testing.B, database string, pushes map[string]config.Push) *bench {
	s := &bench{polar: apptest.NewPolar(polarfake.Options{Events: []string{"subscription.active"}})}
	cfg := apptest.Config(database, s.polar.Secret(), "")
	cfg.Pushes = pushes
	a, err := app.Open(b.Context(), cfg, app.Options{Log: slog.New(slog.DiscardHandler)})
	if err == nil {
		b.Cleanup(func() { a.Close() })
		s.subscription, err = s.polar.Subscribe(polarfake.Checkout{ExternalCustomerID: "SUBJECT", ProductID: apptest.Monthly, Quantity: 10})
	}
	if err != nil {
		b.Fatal(err)
	}
	s.app, s.handler, s.sample = a, a.Handler(), s.polar.Take()[0].Body
	return s
}

func (s *bench) run(b *testing.B, callers, n int, request func(*bench, int64) (*http.Request, string)) {
	var next atomic.Int64
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for i := next.Add(1); i <= int64(n); i = next.Add(1) {
				req, expected := request(s, i)
				answer := httptest.NewRecorder()
				if s.handler.ServeHTTP(answer, req); !bytes.Contains(answer.Body.Bytes(), []byte(expected)) {
					b.Errorf("got %d %s, want %s", answer.Code, answer.Body, expected)
					return
				}
			}
		})
	}
	all.Wait()
}

func (s *bench) deliverMore(b *testing.B, callers, n int) { s.run(b, callers, n, (*bench).delivery) }

func (s *bench) delivery(int64) (*http.Request, string) {
	n := strconv.FormatInt(s.delivered.Add(1), 10)
	text := strings.NewReplacer(s.subscription.ID, rand.Text(), s.subscription.CustomerID, rand.Text(), "SUBJECT", n).Replace(string(s.sample))
	return s.polar.Request(context.Background(), "/webhooks/polar", raw("subscription.active", text)), "processed"
}

// BenchmarkDelivery stores a new customer's subscription and first change, durably.
// The time includes making and signing the body.
func BenchmarkDelivery(b *testing.B) {
	eachBench(b, func(*testing.B, *bench) {}, (*bench).delivery)
}

// BenchmarkRead reads the entitlements of one of 2,000 paying subjects.
func BenchmarkRead(b *testing.B) {
	const subjects = 2000
	eachBench(b, func(b *testing.B, s *bench) { s.deliverMore(b, 64, subjects) },
		func(_ *bench, i int64) (*http.Request, string) {
			req, _ := http.NewRequest(http.MethodGet, "/v1/subjects/"+strconv.FormatInt(i%subjects+1, 10)+"/entitlements", nil)
			req.Header.Set("Authorization", "Bearer "+apptest.ReadKey)
			return req, `"limit":10`
		})
}
