package scenario

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/ops/storefront"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func inEachStore(t *testing.T, test func(*testing.T, apptest.Shop)) {
	t.Parallel()
	for _, newAccount := range fakes.Stores {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) { apptest.OnBoth(t, newAccount, test) })
	}
}

func TestAStoresSubscriptionIsManagedInTheStore(t *testing.T) {
	inEachStore(t, func(t *testing.T, s apptest.Shop) {
		s.Sold("ada", books.Solo, 1)
		s.Settle()
		shown := apptest.Get[storefront.Billing](s.World, "/v1/subjects/ada/billing").Subscriptions[0]
		if shown.Provider != s.Account.Name || shown.ManageURL == nil || !strings.HasPrefix(*shown.ManageURL, "https://") ||
			shown.Amount == nil || shown.Interval == nil || *shown.Interval != "month" {
			t.Fatalf("billing shows %+v", shown)
		}
		for _, refused := range []apptest.Answer{
			s.Admin(http.MethodPost, "/v1/portal-sessions", `{"subject":"ada"}`),
			s.Admin(http.MethodPatch, "/v1/subjects/ada/subscription", `{"cancel_at_period_end":true}`),
			s.Admin(http.MethodPatch, "/v1/subjects/ada/subscription", `{"plan":"team","dry_run":true}`),
		} {
			if refused.Status != http.StatusConflict || refused.Field("code") != "managed_by_store" || refused.Field("manage_url") != *shown.ManageURL {
				t.Errorf("got %d %s, want managed_by_store with %s", refused.Status, refused.Body, *shown.ManageURL)
			}
		}
		if a := s.Admin(http.MethodPost, "/v1/checkouts", `{"subject":"bo","plan":"solo","offer":"monthly"}`); a.Field("code") != "provider_unsupported" {
			t.Errorf("a checkout got %d %s", a.Status, a.Body)
		}
		for _, plan := range apptest.Get[storefront.Plans](s.World, "/v1/plans").Items {
			for _, o := range plan.Offers {
				if o.OnSale || o.StoreProduct == "" {
					t.Errorf("plan %s shows %+v, want the store's product and no checkout", plan.Plan, o)
				}
			}
		}
	})
}

func TestAStoreTokenIsOneSubjectsForGood(t *testing.T) {
	inEachStore(t, func(t *testing.T, s apptest.Shop) {
		token := s.StoreToken("ada")
		if again, other := s.Restart().StoreToken("ada"), s.StoreToken("bo"); len(token) != 36 || again != token || other == token {
			t.Errorf("ada got %s and then %s, and bo got %s", token, again, other)
		}
		if a := s.Do(s.Request(apptest.ReadKey, http.MethodPost, "/v1/subjects/ada/store-token", "")); a.Status != http.StatusForbidden {
			t.Errorf("a read key got %d", a.Status)
		}
		if a := s.Admin(http.MethodPost, "/v1/purchases", `{"subject":"ada","checkout_id":"x","purchase_token":"y"}`); a.Status != http.StatusUnprocessableEntity {
			t.Errorf("a checkout together with a proof got %d %s", a.Status, a.Body)
		}
	})
}

func TestExplainTellsAStorePurchasesLife(t *testing.T) {
	inEachStore(t, func(t *testing.T, s apptest.Shop) {
		id, events := s.Sell(books.One("", books.Solo, 1))
		s.Send(events...)
		s.Settle()
		s.Submit("ada", s.Proof(id))
		s.Settle()
		paid := s.Clock.Now()
		s.Clock.Advance(s.Account.Subscription(id).PeriodEnd.Sub(paid))
		s.Send(s.Act(books.FailRenewal, id)...)
		s.Settle()
		s.Send(s.Act(books.Hold, id)...)
		s.Settle()

		now := apptest.Get[explain.Explanation](s.World, "/v1/subjects/ada/explanation")
		p := now.Purchases[0]
		if p.Access || !strings.Contains(p.Why, "the store stopped its access on") || !strings.Contains(p.Whose, "the app submitted it") ||
			!strings.Contains(p.Then, "returns if the payment is made") {
			t.Errorf("on hold, explain says %q, %q and %q", p.Why, p.Whose, p.Then)
		}
		then := apptest.Get[explain.Explanation](s.World, "/v1/subjects/"+s.StoreToken("ada")+"/explanation?at="+paid.Format(time.RFC3339))
		if p := then.Purchases[0]; !p.Access || p.Subject != "ada" {
			t.Errorf("found by the store token, and before the renewal, it is %+v", p)
		}
	})
}

func TestExplainShowsTheRefundOfAStoresEarlierPayment(t *testing.T) {
	inEachStore(t, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("ada", books.Solo, 1)
		s.Send(s.Act(books.Renew, id)...)
		earlier := s.Account.Subscription(id).LastPayment.ID
		s.Send(s.Act(books.Renew, id)...)
		s.Settle()
		s.Send(s.Act(books.Refund, earlier)...)
		s.Settle()
		if told := s.Admin(http.MethodGet, "/v1/subjects/ada/explanation", "").Body; !strings.Contains(told, earlier+" is refunded") {
			t.Errorf("the refund is missing from %s", told)
		}
	})
}

func TestGooglesOrderNumberFindsItsBuyer(t *testing.T) {
	apptest.OnBoth(t, googleplayfake.Account, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("ada", books.Solo, 1)
		s.Sold("bo", books.Lifetime, 1)
		s.Send(s.Act(books.Renew, id)...)
		s.Settle()
		for subject, suffixes := range map[string][]string{"ada": {"", "..0"}, "bo": {""}} {
			number := s.Subject(subject).Purchases[0].CheckoutID
			for _, suffix := range suffixes {
				found := apptest.Get[explain.Explanation](s.World, "/v1/subjects/"+number+suffix+"/explanation")
				if found.Subject != subject || !strings.Contains(found.Purchases[0].Title, "order number GPA.") {
					t.Errorf("%q finds %+v, want %s", number+suffix, found, subject)
				}
			}
		}
	})
}

func TestAnAppThatSubmitsAtEveryStartAddsNothingToHistory(t *testing.T) {
	inEachStore(t, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("ada", books.Solo, 1)
		start := func() int {
			s.Settle()
			if a := s.Submit("ada", s.Proof(id)); a.Status != http.StatusOK {
				t.Fatalf("got %d %s", a.Status, a.Body)
			}
			s.Settle()
			return len(apptest.Get[explain.Explanation](s.World, "/v1/subjects/ada/explanation").Timeline)
		}
		if first, _, third := start(), start(), start(); third != first {
			t.Errorf("the timeline grew from %d moments to %d", first, third)
		}
	})
}

func TestErasureDropsAStorePurchasesPayloadsAndKeepsItsAccess(t *testing.T) {
	inEachStore(t, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("ada", books.Solo, 1)
		s.Sold("bo", books.Solo, 1)
		s.Settle()
		if erased := apptest.Call[ledger.Erasure](s.World, http.MethodPost, "/v1/subjects/ada/erase", `{}`); erased.Payloads != 1 {
			t.Errorf("the erasure dropped %d payloads, want ada's one", erased.Payloads)
		}
		kept := 0
		for _, e := range s.Events("") {
			kept += strings.Count(s.Admin(http.MethodGet, "/v1/events/"+e.ID, "").Body, `"payload":`)
		}
		if kept != 1 || !s.Entitlements("ada").Has("pro") {
			t.Errorf("%d payloads are left, and ada has %+v", kept, s.Entitlements("ada"))
		}
		s.Send(s.Act(books.Cancel, id)...)
		s.Settle()
		if s.Subject("ada").Purchases[0].EndsAt.IsZero() {
			t.Error("a later cancellation did not apply")
		}
	})
}
