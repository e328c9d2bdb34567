package conformance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// eachStore runs what stands, in an app store, for a test of eachWebShop's.
func eachStore(t *testing.T, test func(*testing.T, apptest.Shop), options ...apptest.Option) {
	eachShopOf(t, fakes.Stores, test, options...)
}

func TestAStoreSellsAndChangesNothingThroughPaidup(t *testing.T) {
	eachStore(t, func(t *testing.T, s apptest.Shop) {
		s.Bought("acme", books.Monthly, 1)
		s.Settle()
		s.Account.API.Calls()
		for _, a := range []apptest.Answer{mint(s, "globex", "monthly"), comeBack(s, "globex", "1")} {
			apptest.Want(t, "code", a.Field("code"), "provider_unsupported")
		}
		for _, a := range []apptest.Answer{
			s.Admin(http.MethodPost, "/v1/portal-sessions", `{"subject":"acme"}`),
			s.Admin(http.MethodPatch, subscriptionPath, `{"cancel_at_period_end":true}`),
		} {
			apptest.Want(t, "the answer", fmt.Sprint(a.Status, " ", a.Field("code")), "409 managed_by_store")
			apptest.WantText(t, a.Field("manage_url"), "https://", "subscriptions")
		}
		o := offerOf(s, "team", "monthly")
		wantJSON(t, "an offer", []any{o.Interval, o.OnSale, o.Prices}, `["month",false,[]]`)
		apptest.Want(t, "calls", len(s.Account.API.Calls()), 0)
	}, apptest.WithPrices)
}

func TestBillingFollowsAStoresSubscription(t *testing.T) {
	eachStore(t, func(t *testing.T, s apptest.Shop) {
		want := func(when, text string) {
			t.Helper()
			sub := billingOf(s, "acme").Subscriptions[0]
			wantJSON(t, when, []any{sub.Plan, sub.Offer, sub.Status, sub.CancelAtPeriodEnd, sub.Access}, text)
		}
		id := s.Bought("acme", books.Monthly, 1)
		want("at first", `["team","monthly","active",false,true]`)
		act(s, books.Cancel, id)
		want("cancelled", `["team","monthly","active",true,true]`)
		wantJSON(t, "its end", billingOf(s, "acme").Subscriptions[0].AccessEndsAt, `"2026-12-02T09:00:00Z"`)
		act(s, books.Uncancel, id)
		s.Act(books.Decline, id)
		s.Hear(s.Tick(30 * day)...)
		want("in grace", `["team","monthly","past_due",false,true]`)
		s.Hear(s.Tick(s.Account.Setup().Grace)...)
		want("on hold", `["team","monthly","past_due",false,false]`)
	})
}

// signatureStart matches a JWS up to the first letters of its signature.
var signatureStart = regexp.MustCompile(`(eyJ[\w-]+\.[\w-]+\.)[\w-]{8}`)

func TestAStoresForgeryIsRefusedAndABrokenBodyGivesNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, s apptest.Shop) {
		post := func(body []byte, damage string) apptest.Answer {
			r := s.Account.Request(t.Context(), s.URL+"/webhooks/"+s.Account.Name, books.Event{Body: signatureStart.ReplaceAll(body, []byte(damage))})
			r.Header.Set("Authorization", signatureStart.ReplaceAllString(r.Header.Get("Authorization"), damage))
			return s.Do(r)
		}
		_, events := s.Sell(books.One("acme", books.Monthly, 1))
		apptest.Want(t, "a forgery", post(events[0].Body, "${1}AAAAAAAA").Field("code"), "webhook_unverified")
		apptest.Want(t, "events", len(s.Events("")), 0)

		// One is kept where the signature is not in the body, and so is still good.
		kept := 0
		for _, body := range []string{"", "<html>", "[]", "{}", "null", string(events[0].Body[:99])} {
			if a := post([]byte(body), "$0"); a.Status == http.StatusOK {
				kept++
			} else {
				apptest.Want(t, "the refusal of "+body, a.Field("code"), "webhook_unverified")
			}
		}
		s.Settle()
		apptest.Want(t, "failed events", len(s.Events("failed")), kept)
		s.WantSeats("acme", 0)
		s.Hear(events...)
		s.WantSeats("acme", 1)
	})
}

func TestAStoresUnknownStatusLeavesAccessAndRaisesAnAlert(t *testing.T) {
	eachStore(t, func(t *testing.T, s apptest.Shop) {
		s.Bought("acme", books.Monthly, 1)
		s.Settle()
		s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			answer := httptest.NewRecorder()
			s.Account.ServeHTTP(answer, r)
			w.WriteHeader(answer.Code)
			fmt.Fprint(w, strings.NewReplacer(`"status":1`, `"status":77`, `STATE_ACTIVE`, `STATE_77`).Replace(answer.Body.String()))
			return true
		})
		s.Reconcile("")
		s.Settle()
		s.WantSeats("acme", 1)
		apptest.WantText(t, s.WantAlerts(alert.UnknownStatus)[0].Message, "77")
	})
}

func TestAStoresFailedListingStillEndsWhatAReadFindsEnded(t *testing.T) {
	eachStore(t, func(t *testing.T, s apptest.Shop) {
		id := s.Bought("acme", books.Monthly, 1)
		s.Settle()
		s.Act(books.Revoke, id)
		s.Pass(time.Hour)
		failing(s, http.StatusInternalServerError, "history", "voidedpurchases")
		apptest.Want(t, "state", s.Reconcile("").State, store.Incomplete)
		s.WantSeats("acme", 0)
	})
}
