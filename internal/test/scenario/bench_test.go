package scenario

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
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
	subscription books.Subscription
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
	s := &bench{polar: polarfake.New(books.Options{Events: []string{"subscription.active"}})}
	cfg := apptest.Config(database, s.polar.Setup().Secret, "")
	cfg.Pushes = pushes
	a, err := app.Open(b.Context(), cfg, app.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { a.Close() })
	id, err := s.polar.Sell(books.Sale{Items: books.Monthly.Times(10), ExternalID: "SUBJECT"})
	if err != nil {
		b.Fatal(err)
	}
	s.subscription = s.polar.Subscription(id)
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
	text := strings.NewReplacer(s.subscription.ID, rand.Text(), s.subscription.Customer.ID, rand.Text(), "SUBJECT", n).Replace(string(s.sample))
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

// BenchmarkEachProvider compares the providers' rates of intake with the first's,
// which is Polar's. They take turns, so that a busy machine slows them all alike.
func BenchmarkEachProvider(b *testing.B) {
	for _, db := range benchDatabases {
		for _, token := range []bool{false, true} {
			for _, callers := range []int{1, 64} {
				b.Run(fmt.Sprintf("%s/token=%t/callers=%d", db.name, token, callers), func(b *testing.B) {
					compareProviders(b, db.kind, token, callers)
				})
			}
		}
	}
}

func compareProviders(b *testing.B, newDatabase storetest.Kind, token bool, callers int) {
	var all []*providerBench
	// The app stores are measured in internal/test/bench, since their deliveries are of another kind.
	for _, newAccount := range fakes.Web {
		all = append(all, newProviderBench(b, newDatabase(b), newAccount(books.Options{}), token))
	}
	ratios := make([][]float64, len(all))
	for round := 0; b.Loop(); round++ {
		took := make([]time.Duration, len(all))
		for turn := range all {
			i := (round + turn) % len(all)
			took[i] = all[i].round(b, callers)
		}
		for i := range all {
			ratios[i] = append(ratios[i], took[0].Seconds()/took[i].Seconds())
		}
	}
	b.ReportMetric(0, "ns/op")
	for i := 1; i < len(all); i++ {
		slices.Sort(ratios[i])
		b.ReportMetric(ratios[i][len(ratios[i])/2], all[i].account.Setup().Provider+"-ratio")
	}
}

// providerBench is a bench with one connection, to any provider.
type providerBench struct {
	bench
	account *books.Account
	// outcome is "pending" with a token: a read is queued, and no worker runs.
	outcome string
}

func newProviderBench(b *testing.B, database string, account *books.Account, token bool) *providerBench {
	s, setup := &providerBench{account: account, outcome: "processed"}, account.Setup()
	api := httptest.NewServer(account)
	b.Cleanup(api.Close)
	cfg := apptest.ConfigWithoutConnections(database)
	apptest.Connect(&cfg, setup, api.URL)
	if token {
		connection := cfg.Connections[setup.Provider]
		connection.APIToken, s.outcome = setup.Token, "pending"
		cfg.Connections[setup.Provider] = connection
	}
	a, err := app.Open(b.Context(), cfg, app.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { a.Close() })
	s.app, s.handler = a, a.Handler()
	return s
}

var subscriptionCreated = regexp.MustCompile(`subscription[._]created$`)

// round times the deliveries of new customers' subscriptions. They are made and
// signed beforehand, since the fakes differ in speed.
func (s *providerBench) round(b *testing.B, callers int) time.Duration {
	const deliveries, seats = 256, 10
	var requests []*http.Request
	var subject string
	for range deliveries {
		subject = strconv.FormatInt(s.delivered.Add(1), 10)
		if _, err := s.account.Sell(books.One(subject, books.Monthly, seats)); err != nil {
			b.Fatal(err)
		}
		events := s.account.Take()
		e := events[slices.IndexFunc(events, func(e books.Event) bool { return subscriptionCreated.MatchString(e.Type) })]
		e.Body = padded(e.Body, 5000)
		requests = append(requests, s.account.Request(b.Context(), "/webhooks/"+s.account.Setup().Provider, e))
	}
	began := time.Now()
	s.run(b, callers, deliveries, func(_ *bench, i int64) (*http.Request, string) { return requests[i-1], s.outcome })
	took := time.Since(began)
	if e, err := s.app.Ledger.Entitlements(b.Context(), subject); err != nil || !e.Features["seats"].Allows(seats) {
		b.Fatalf("the last subscription gave %+v, %v", e, err)
	}
	return took
}

// padded brings a fake's body up to a real one's size. The fields are small and
// inside the subscription, so that a decoder pays for them as for real ones.
func padded(body []byte, size int) []byte {
	var fields []byte
	for i := 0; len(body)+len(fields) < size; i++ {
		fields = fmt.Appendf(fields, `"unread_%d":"of no use to Paidup",`, i)
	}
	return bytes.Replace(body, []byte(`"status":`), append(fields, `"status":`...), 1)
}
