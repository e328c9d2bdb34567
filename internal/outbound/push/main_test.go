package push_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

const (
	secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	day    = apptest.Day

	pushed    = "entitlements.changed"
	pastDue   = "subscription.past_due"
	recovered = "subscription.recovered"
	cancelled = "subscription.cancel_scheduled"
	ended     = "subscription.ended"
	ending    = "trial.ending"
	opened    = "alert.opened"
	closed    = "alert.closed"
)

var billingNotices = []string{pastDue, recovered, cancelled, ended, ending}

type received struct {
	push.NoticeBody
	id string
}

// target checks each body with the official Standard Webhooks library.
type target struct {
	t   *testing.T
	url string
	// refusing has it answer 500 to notices, but not to pushes.
	refusing atomic.Bool

	mu             sync.Mutex
	taken, refused []received
	sequence       int64
}

func newTarget(t *testing.T) *target {
	tg := &target{t: t}
	official, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := received{id: r.Header.Get("webhook-id")}
		body, err := io.ReadAll(r.Body)
		if err != nil || json.Unmarshal(body, &got.NoticeBody) != nil || official.VerifyIgnoringTimestamp(body, r.Header) != nil {
			t.Errorf("not sound: %s", body)
		}
		tg.mu.Lock()
		defer tg.mu.Unlock()
		if tg.refusing.Load() && got.Type != pushed {
			tg.refused = append(tg.refused, got)
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		tg.taken = append(tg.taken, got)
	}))
	t.Cleanup(server.Close)
	tg.url = server.URL
	return tg
}

func (tg *target) as(name string, events ...string) apptest.Option {
	return func(w *apptest.World) {
		pushes := map[string]config.Push{}
		maps.Copy(pushes, w.Config.Pushes)
		pushes[name] = config.Push{URL: tg.url, Secrets: []string{secret}, Events: events}
		w.Config.Pushes = pushes
	}
}

// want checks the types taken since it was last called, and that their sequences are above all earlier ones.
func (tg *target) want(types ...string) []received {
	tg.t.Helper()
	tg.mu.Lock()
	defer tg.mu.Unlock()
	taken, floor := tg.taken, tg.sequence
	tg.taken = nil
	var got []string
	for _, r := range taken {
		got = append(got, string(r.Type))
		if r.Type != pushed && r.Data.Sequence <= floor {
			tg.t.Errorf("%s has sequence %d, after %d", r.Type, r.Data.Sequence, floor)
		}
		tg.sequence = max(tg.sequence, r.Data.Sequence)
	}
	if strings.Join(got, " ") != strings.Join(types, " ") {
		tg.t.Fatalf("the target took %v, want %v", got, types)
	}
	return taken
}

type shop struct {
	apptest.Shop
	*target
}

// at runs a test on both databases, with a target "mail" that asks for the notices of billing.
func at(t *testing.T, newAccount books.Maker, test func(*testing.T, shop), options ...apptest.Option) {
	apptest.OnBoth(t, newAccount, func(t *testing.T, s apptest.Shop) {
		tg := newTarget(t)
		s.Stop()
		test(t, shop{s.Restart(append(options, tg.as("mail", billingNotices...))...), tg})
	})
}

func atPolar(t *testing.T, test func(*testing.T, shop), options ...apptest.Option) {
	at(t, polarfake.Account, test, options...)
}

func atEach(t *testing.T, test func(*testing.T, shop), options ...apptest.Option) {
	t.Parallel()
	for _, newAccount := range fakes.All {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) { at(t, newAccount, test, options...) })
	}
}

func (s shop) subscribe(subject string, trial time.Duration) (string, []books.Event) {
	sale := books.One(subject, books.Monthly, 2)
	sale.Trial = trial
	return s.Sell(sale)
}

func (s shop) subscribed(subject string, trial time.Duration) string {
	id, events := s.subscribe(subject, trial)
	s.deliver(events)
	return id
}

// deliver sends each event twice, and does the work that follows.
func (s shop) deliver(events []books.Event) {
	s.T.Helper()
	for _, e := range events {
		s.Send(e, e)
		s.Pass(0)
	}
	s.Settle()
}

func (s shop) do(verb books.Verb, id string) {
	s.T.Helper()
	s.deliver(s.Act(verb, id))
}

func (s shop) restart(options ...apptest.Option) shop {
	s.Stop()
	s.Shop = s.Restart(options...)
	s.Pass(0)
	return s
}
