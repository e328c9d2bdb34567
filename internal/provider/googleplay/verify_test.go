package googleplay_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

type pushToken = googleplayfake.PushToken

func asItIs(*pushToken) {}

// push delivers a test notification with an Authorization header.
func (s shop) push(authorization string) apptest.Answer {
	s.T.Helper()
	r := s.Account.Request(s.T.Context(), s.URL+"/webhooks/googleplay", s.play.Event(googleplayfake.Notification{Test: &googleplayfake.TestNotification{}}))
	r.Header.Set("Authorization", authorization)
	return s.Do(r)
}

func (s shop) bearer(change func(*pushToken)) string { return "Bearer " + s.play.Mint(change) }

func TestEveryWrongTokenGetsTheSameAnswerAndTheLogNamesTheStep(t *testing.T) {
	s := newShop(t)
	first := s.push("")
	apptest.Want(t, "the status", first.Status, http.StatusUnauthorized)
	for _, tt := range []struct {
		step   string
		change func(*pushToken)
	}{
		{"audience", func(t *pushToken) { t.Audience += "/" }},
		{"audience", func(t *pushToken) { t.Audience = "" }},
		{"service_account", func(t *pushToken) { t.Email = "push@other-project.iam.gserviceaccount.com" }},
		{"service_account", func(t *pushToken) { t.Email = "" }},
		{"service_account", func(t *pushToken) { t.EmailVerified = false }},
		{"issuer", func(t *pushToken) { t.Issuer = "https://accounts.example.com" }},
		{"algorithm", func(t *pushToken) { t.Algorithm = "none" }},
		{"algorithm", func(t *pushToken) { t.Algorithm = "HS256" }},
		{"algorithm", func(t *pushToken) { t.Algorithm = "RS512" }},
		{"expiry", func(t *pushToken) { t.IssuedAt, t.Expires = t.IssuedAt-3901, t.Expires-3901 }},
		{"expiry", func(t *pushToken) { t.IssuedAt += 301 }},
		{"expiry", func(t *pushToken) { t.Expires = 0 }},
		{"key", func(t *pushToken) { t.KeyID = "other" }},
		{"key", func(t *pushToken) { t.KeyID = "" }},
		{"signature", func(t *pushToken) { t.Forged = true }},
	} {
		bearer := s.bearer(tt.change)
		if a := s.push(bearer); a.Status != first.Status || a.Body != first.Body {
			t.Errorf("a wrong %s got %d %s", tt.step, a.Status, a.Body)
		}
		apptest.WantText(t, s.Log(), "step="+tt.step+" ")
		apptest.Want(t, "the token is in the log", strings.Contains(s.Log(), strings.Split(bearer, ".")[1]), false)
	}
	apptest.Want(t, "stored events", len(s.Events("")), 0)
	s.Pass(time.Minute)
	s.WantAlerts(alert.Mismatched)
}

func TestATokenMayBeAnHourOldAndNameGoogleEitherWay(t *testing.T) {
	s := newShop(t)
	old := s.bearer(asItIs)
	s.Clock.Advance(time.Hour + 4*time.Minute)
	for _, bearer := range []string{old, s.bearer(func(t *pushToken) { t.Issuer = "accounts.google.com" })} {
		apptest.Want(t, "the outcome", s.push(bearer).Field("outcome"), "ignored")
	}
}

func TestWithNoKeysADeliveryIsAskedToComeAgain(t *testing.T) {
	s := newShop(t)
	s.play.FailKeys(http.StatusInternalServerError)
	wantAnswer(t, s.push(s.bearer(asItIs)), http.StatusServiceUnavailable, "unavailable")
	apptest.WantText(t, s.Log(), "step=keys", "answered 500")
	s.play.FailKeys(0)
	s.Clock.Advance(5 * time.Second)
	wantAnswer(t, s.push(s.bearer(asItIs)), http.StatusOK, "")
}

func TestKeysAreKeptForAnHourAndLongerIfAFetchFails(t *testing.T) {
	s := newShop(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { wantAnswer(t, s.push(s.bearer(asItIs)), http.StatusOK, "") })
	}
	all.Wait()
	s.play.FailKeys(http.StatusInternalServerError)
	for _, tt := range []struct {
		after   time.Duration
		fetches int
	}{{59 * time.Minute, 1}, {time.Minute, 2}, {time.Second, 2}, {day, 3}} {
		s.Clock.Advance(tt.after)
		wantAnswer(t, s.push(s.bearer(asItIs)), http.StatusOK, "")
		apptest.Want(t, "fetches", s.play.KeyFetches(), tt.fetches)
	}
}

func TestUnknownKeysCauseAFetchAtMostOnceAMinute(t *testing.T) {
	s := newShop(t)
	old := s.bearer(asItIs)
	wantAnswer(t, s.push(old), http.StatusOK, "")
	s.play.RotateKeys()
	for range 5 {
		s.Clock.Advance(10 * time.Second)
		wantAnswer(t, s.push(s.bearer(asItIs)), http.StatusUnauthorized, "")
	}
	apptest.Want(t, "fetches", s.play.KeyFetches(), 1)
	s.Clock.Advance(10 * time.Second)
	wantAnswer(t, s.push(s.bearer(asItIs)), http.StatusOK, "")
	wantAnswer(t, s.push(old), http.StatusUnauthorized, "")
	apptest.Want(t, "fetches", s.play.KeyFetches(), 2)
}

func TestANotificationOfAnotherAppIsIgnoredAndARepeatIsADuplicate(t *testing.T) {
	s := newShop(t)
	id, events := s.Sell(solo("ann"))
	other := s.play.Event(googleplayfake.Notification{
		PackageName: "com.example.other", Subscription: &googleplayfake.SubscriptionNotification{Type: 4, PurchaseToken: s.token(id)},
	})
	apptest.Want(t, "the outcome", s.Send(other), "ignored")
	s.Settle()
	s.wantPlans("ann", "")
	s.tell(events...)
	apptest.Want(t, "the outcome", s.Send(events...), "duplicate")
}

func TestANotificationThatCannotBeReadIsStoredAndChangesNothing(t *testing.T) {
	s := newShop(t)
	token := s.token(s.buy(books.One("ann", books.Lifetime, 1)))
	const farAhead = 1 << 62
	for _, e := range []books.Event{
		{Body: []byte(`{"packageName":"com.example.app","testNotification":{}}`)},
		s.mention(4, ""), s.mention(4, "a\x00b"), s.play.RawEvent("text"),
		s.play.Event(googleplayfake.Notification{Voided: &googleplayfake.VoidedNotification{PurchaseToken: token, ProductType: 3, RefundType: 1}}),
		s.play.Event(googleplayfake.Notification{EventTime: farAhead, Voided: &googleplayfake.VoidedNotification{PurchaseToken: token, ProductType: 2, RefundType: 1}}),
	} {
		s.Send(e)
	}
	apptest.Want(t, "failed events", len(s.Events("failed")), 6)
	s.wantPlans("ann", "team")
}
