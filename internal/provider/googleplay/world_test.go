package googleplay_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

const day = apptest.Day

// shop is Paidup with the fake Google Play.
type shop struct {
	apptest.Shop
	play *googleplayfake.Play
}

func open(t *testing.T, database string, options ...apptest.Option) (s shop) {
	t.Helper()
	maker := func(opts books.Options) *books.Account {
		s.play = googleplayfake.New(opts)
		return s.play.Account
	}
	s.Shop = apptest.NewWith(t, database, []books.Maker{maker}, options...).Shop(0)
	return s
}

func newShop(t *testing.T, options ...apptest.Option) shop {
	t.Helper()
	t.Parallel()
	return open(t, storetest.SQLite(t), options...)
}

func onBoth(t *testing.T, test func(t *testing.T, s shop), options ...apptest.Option) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) { test(t, open(t, newDatabase(t), options...)) })
}

// inProcess answers in the place of Google's hosts, so that no request leaves the process.
type inProcess struct {
	t       testing.TB
	handler http.Handler
}

func (p inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	if known := []string{"androidpublisher.googleapis.com", "www.googleapis.com", "127.0.0.1"}; !slices.Contains(known, r.URL.Hostname()) {
		p.t.Errorf("a call to %s", r.URL.Host)
	}
	answer := httptest.NewRecorder()
	p.handler.ServeHTTP(answer, r.Clone(r.Context()))
	return answer.Result(), nil
}

func newLiveShop(t *testing.T, testSubjects ...string) shop {
	t.Helper()
	// The first process makes no call, and stops before it is asked anything.
	s := newShop(t, apptest.Connection(func(c *config.Connection) { c.Mode, c.JWKSURL, c.TestSubjects = "live", "", testSubjects }))
	s.Stop()
	live, err := s.TryReplica(app.Options{Publish: true, Transport: inProcess{t, s.Account.API}}, apptest.Connection(func(c *config.Connection) { c.APIURL = "" }))
	s.Must(err)
	s.World = live
	return s
}

// tell sends events, and lets their reads happen.
func (s shop) tell(events ...books.Event) {
	s.T.Helper()
	s.Send(events...)
	s.Settle()
}

// buy completes a sale of which Paidup is told, and returns its id.
func (s shop) buy(sale books.Sale) string {
	s.T.Helper()
	id, events := s.Sell(sale)
	s.tell(events...)
	return id
}

func solo(subject string) books.Sale { return books.One(subject, books.Solo, 1) }

func (s shop) do(verb books.Verb, purchase string) {
	s.T.Helper()
	s.tell(s.Act(verb, purchase)...)
}

func (s shop) changePlan(purchase string, to books.Product, when books.Proration) []books.Event {
	s.T.Helper()
	return s.ActNow(books.Action{Verb: books.ChangePlan, Purchase: purchase, Product: to, Proration: when})
}

// token returns a purchase's newest.
func (s shop) token(purchase string) string { return s.Proof(purchase).PurchaseToken }

// mention returns a notification of some type about a subscription's token.
func (s shop) mention(notificationType int, token string) books.Event {
	return s.play.Event(googleplayfake.Notification{Subscription: &googleplayfake.SubscriptionNotification{Type: notificationType, PurchaseToken: token}})
}

// answer has a token read as a test subscription with some more fields, and notifies of it.
func (s shop) answer(token, state, fields string) {
	s.T.Helper()
	s.play.SetAnswer(token, http.StatusOK, []byte(`{"testPurchase":{},"acknowledgementState":"ACKNOWLEDGEMENT_STATE_PENDING",
		"subscriptionState":"SUBSCRIPTION_STATE_`+state+`",`+fields+`}`))
	s.tell(s.mention(4, token))
}

// from returns, as JSON, the time that is a while from now.
func (s shop) from(now time.Duration) string { return string(books.JSON(s.Clock.Now().Add(now))) }

// wantPlans checks a subject's plans, apart from the default one.
func (s shop) wantPlans(subject, want string) {
	s.T.Helper()
	plans := slices.DeleteFunc(s.Entitlements(subject).Plans, func(plan string) bool { return plan == "free" })
	if got := strings.Join(plans, " "); got != want {
		s.T.Errorf("%s has the plans %q, want %q: %+v", subject, got, want, s.Subject(subject).Purchases)
	}
}

func (s shop) purchase(subject, token string) ledger.Purchase {
	s.T.Helper()
	all := s.Subject(subject).Purchases
	i := slices.IndexFunc(all, func(p ledger.Purchase) bool { return p.ProviderID == googleplayfake.PurchaseID(token) })
	if i < 0 {
		s.T.Fatalf("%s lacks the purchase %s, and has %+v", subject, token, all)
	}
	return all[i]
}

func (s shop) wantAcknowledged(token string, want bool) {
	s.T.Helper()
	apptest.Want(s.T, "acknowledged", s.play.Acknowledged(token), want)
}

// calls removes the calls so far, and counts those with a text.
func (s shop) calls(text string) int {
	return len(slices.DeleteFunc(s.Account.API.Calls(), func(call string) bool { return !strings.Contains(call, text) }))
}

// refuse answers the calls that have a text in their path as Google does an error.
func (s shop) refuse(text string, status int, reason string) {
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, text) {
			w.WriteHeader(status)
			_, _ = w.Write([]byte(`{"error":{"errors":[{"reason":"` + reason + `"}]}}`))
		}
		return strings.Contains(r.URL.Path, text)
	})
}

func (s shop) heal() { s.Account.API.Set(s.play) }

func wantAnswer(t *testing.T, a apptest.Answer, status int, code string) {
	t.Helper()
	if a.Status != status || code != "" && a.Field("code") != code {
		t.Errorf("got %d %s, want %d %s", a.Status, a.Body, status, code)
	}
}
