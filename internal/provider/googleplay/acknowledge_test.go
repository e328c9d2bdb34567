package googleplay_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestAPurchaseIsAcknowledgedOnceAndNeverConsumed(t *testing.T) {
	s := newShop(t)
	id, lifetime := s.buy(solo("ann")), s.buy(books.One("bob", books.Lifetime, 1))
	s.do(books.Renew, id)
	s.Submit("bob", s.Proof(lifetime))
	s.Pass(day)
	s.wantAcknowledged(s.token(id), true)
	s.wantAcknowledged(s.token(lifetime), true)
	apptest.Want(t, "writes", s.calls("POST /androidpublisher"), 2)
}

func TestAPurchaseIsAcknowledgedOnlyOnceItHasAnOwnerAndAPlan(t *testing.T) {
	s := newShop(t)
	id := s.buy(books.One("", books.AddOn, 1))
	s.WantAlerts(alert.NoSubject, alert.UnmappedProduct, alert.Unacknowledged)
	s.Submit("ann", s.Proof(id))
	s.Settle()
	s.WantAlerts(alert.UnmappedProduct, alert.Unacknowledged)
	apptest.Want(t, "acknowledgements", s.calls(":acknowledge"), 0)

	s.Stop()
	s.Shop = s.Restart(func(w *apptest.World) {
		w.Config.Plans["solo"].Products["googleplay"] = config.Offers{"monthly": {"add_on"}}
	})
	s.Pass(time.Second)
	s.wantAcknowledged(s.token(id), true)
	s.WantAlerts()
}

func TestAnAcknowledgementOutlastsAnOutageAndARestart(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		s.refuse(":acknowledge", http.StatusServiceUnavailable, "backendError")
		id := s.buy(solo("ann"))
		s.wantPlans("ann", "solo")
		s.WantAlerts()
		s.calls("")
		for range 30 {
			s.Pass(time.Minute)
		}
		if tries := s.calls(":acknowledge"); tries < 3 || tries > 10 {
			t.Errorf("%d tries in half an hour, want a few, ever further apart", tries)
		}
		s.WantAlerts(alert.Unacknowledged)

		s.Stop()
		s.heal()
		s.Shop = s.Restart()
		s.Pass(15 * time.Minute)
		s.wantAcknowledged(s.token(id), true)
		s.WantAlerts()
	})
}

func TestAnAcknowledgementWhoseAnswerWasLostIsNotRepeated(t *testing.T) {
	s := newShop(t)
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		lost := strings.HasSuffix(r.URL.Path, ":acknowledge")
		if lost {
			s.play.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		}
		return lost
	})
	s.buy(solo("ann"))
	s.Pass(time.Hour)
	apptest.Want(t, "acknowledgements", s.calls(":acknowledge"), 1)
	s.WantAlerts()
}

func TestTheAlertNamesGooglesDeadline(t *testing.T) {
	s := newLiveShop(t, "all")
	for _, tt := range []struct {
		fields string
		lasts  time.Duration
		want   time.Duration
	}{
		{`"lineItems":[{`, 30 * day, 3 * day},
		{`"lineItems":[{"prepaidPlan":{},`, 3 * day, 36 * time.Hour},
		{`"testPurchase":{},"lineItems":[{`, 30 * day, 3 * time.Minute},
	} {
		token, deadline := "token-"+tt.want.String(), s.Clock.Now().Add(tt.want).Format(time.RFC3339)
		s.play.SetAnswer(token, http.StatusOK, []byte(`{"subscriptionState":"SUBSCRIPTION_STATE_ACTIVE","startTime":`+s.from(0)+`,`+
			tt.fields+`"productId":"solo_monthly","expiryTime":`+s.from(tt.lasts)+`}]}`))
		s.tell(s.mention(4, token))
		apptest.WantText(t, s.Admin(http.MethodGet, "/v1/alerts", "").Body, "deadline is "+deadline)
	}
}

func TestAnAcknowledgementIsTriedEveryQuarterHourThoughGoogleDeniesThePurchase(t *testing.T) {
	s := newShop(t)
	id, _ := s.Sell(solo("ann"))
	s.Submit("ann", s.Proof(id))
	s.refuse("/tokens/", http.StatusNotFound, "purchaseTokenNotFound")
	for range 12 {
		s.Pass(3 * time.Hour)
	}
	s.heal()
	s.Pass(15 * time.Minute)
	s.wantAcknowledged(s.token(id), true)
}
