package conformance

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ops/storefront"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func planOf(s apptest.Shop, name string) storefront.Plan {
	s.T.Helper()
	plans := apptest.Get[storefront.Plans](s.World, "/v1/plans").Items
	return plans[slices.IndexFunc(plans, func(p storefront.Plan) bool { return p.Plan == name })]
}

func offerOf(s apptest.Shop, plan, name string) storefront.Offer {
	s.T.Helper()
	offers := planOf(s, plan).Offers
	return offers[slices.IndexFunc(offers, func(o storefront.Offer) bool { return o.Offer == name })]
}

func wantJSON(t *testing.T, what string, got any, want string) {
	t.Helper()
	text, err := json.Marshal(got)
	if err != nil || string(text) != want {
		t.Errorf("%s = %s (%v), want %s", what, text, err, want)
	}
}

// eachLister is eachShop with a token, for the providers that list their products.
func eachLister(t *testing.T, test func(*testing.T, apptest.Shop)) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		if s.Account.Setup().BaseURL != "" {
			test(t, s)
			return
		}
		s.Pass(time.Second)
		o := offerOf(s, "team", "monthly")
		wantJSON(t, "an offer that is not sold", []any{o.Interval, o.OnSale, o.Prices, o.PricesAsOf}, `["month",false,[],null]`)
	}, apptest.WithToken, apptest.WithPrices)
}

func TestPlansWithoutATokenHaveNoPrices(t *testing.T) {
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		s.Pass(time.Minute)
		wantJSON(t, "free", planOf(s, "free"), `{"plan":"free","name":"free","group":null,"addon":false,"default":true,"trial":null,`+
			`"features":{"pro":{"granted":false},"projects":{"granted":true,"limit":3},"seats":{"granted":false,"limit":0}},"offers":[]}`)
		team := planOf(s, "team")
		wantJSON(t, "team", []any{team.Name, team.Group, team.Trial, team.Features["seats"], team.Features["projects"]},
			`["Team","tier",{"plan":"team","days":14,"quantity":5},{"granted":true,"limit":1,"per_unit":true},{"granted":true,"unlimited":true}]`)
		giveaway := offerOf(s, "solo", "giveaway")
		wantJSON(t, "an offer whose name says nothing", []any{giveaway.Interval, giveaway.Prices, giveaway.OnSale}, `[null,[],false]`)
		apptest.Want(t, "calls", len(s.Account.API.Calls()), 0)
		apptest.Want(t, "with a read key", s.Do(s.Request(apptest.ReadKey, http.MethodGet, "/v1/plans", "")).Status, http.StatusOK)
	}, withTrial, apptest.WithPrices)
}

func TestPricesAreStoredByThemselves(t *testing.T) {
	eachLister(t, func(t *testing.T, s apptest.Shop) {
		wantJSON(t, "before any listing", offerOf(s, "team", "monthly").Prices, `[]`)
		s.Pass(time.Second)
		s.Account.API.Calls()
		monthly, once := offerOf(s, "team", "monthly"), offerOf(s, "team", "once")
		price := monthly.Prices[0]
		wantJSON(t, "monthly", []any{monthly.Interval, monthly.IntervalCount, monthly.OnSale, price.Currency, price.Amount, price.PerUnit}, `["month",1,true,"usd",300,true]`)
		wantJSON(t, "once", []any{once.Interval, once.Prices[0].Amount}, `["once",9000]`)
		s.Pass(apptest.Day)
		apptest.Want(t, "calls after reads and a day", len(s.Account.API.Calls()), 0)

		s = s.Restart(func(w *apptest.World) {
			w.Config.Plans["extra"] = config.Plan{AddOn: true, Features: map[string]config.Value{"seats": config.Limit(10)}, Products: map[string]config.Offers{
				s.Account.Name: {"monthly": {s.Account.Setup().Products[apptest.Unmapped]}, "yearly": {"mistyped"}},
			}}
		})
		s.Pass(time.Second)
		wantJSON(t, "a product that the catalog gained", offerOf(s, "extra", "monthly").Prices[0].Amount, `100`)
		mistyped := offerOf(s, "extra", "yearly")
		wantJSON(t, "one that the provider lacks", []any{mistyped.OnSale, mistyped.Prices}, `[false,[]]`)
		apptest.WantText(t, mistyped.PricesError, "paidup doctor")
	})
}

func TestAFailedListingKeepsThePricesAndSparesTheRun(t *testing.T) {
	eachLister(t, func(t *testing.T, s apptest.Shop) {
		s.Pass(time.Second)
		listedAt := s.Clock.Now()
		s.Account.Locked(func(d *books.Desk) { d.Catalog[0].Amount = 400 })
		s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			refused := strings.Contains(r.URL.Path, "/products") || strings.Contains(r.URL.Path, "/prices")
			if refused {
				w.WriteHeader(http.StatusInternalServerError)
			}
			return refused
		})
		s.Clock.Advance(time.Hour)
		apptest.Want(t, "the run", s.Reconcile("").State, store.Complete)
		s.Pass(time.Second)
		stale := offerOf(s, "team", "monthly")
		apptest.Want(t, "the old price", *stale.Prices[0].Amount, 300)
		apptest.Want(t, "its date", stale.PricesAsOf.Equal(listedAt), true)
		apptest.WantText(t, stale.PricesError, "500")
		apptest.WantText(t, s.Log(), "the products could not be listed")

		s.Account.API.Set(s.Account)
		s.Pass(10 * time.Minute)
		fresh := offerOf(s, "team", "monthly")
		wantJSON(t, "after the provider is back", []any{fresh.Prices[0].Amount, fresh.PricesError}, `[400,""]`)
	})
}

func TestTiersAreShownAndPriceASubscription(t *testing.T) {
	eachLister(t, func(t *testing.T, s apptest.Shop) {
		if !s.Account.Setup().Tiers {
			t.Skip("the provider has no tiers")
		}
		s.Account.Locked(func(d *books.Desk) {
			d.Catalog[0].Graduated, d.Catalog[0].Tiers = true, []books.Tier{{Min: 1, Max: 10, Amount: 300}, {Min: 11, Amount: 200}}
		})
		s.Sold("acme", books.Monthly, 12)
		s.Settle()
		price := offerOf(s, "team", "monthly").Prices[0]
		wantJSON(t, "the price", []any{price.Amount, price.TierType, price.Tiers}, `[null,"graduated",[{"up_to":10,"unit_amount":300},{"up_to":null,"unit_amount":200}]]`)
		wantJSON(t, "the amount", billingOf(s, "acme").Subscriptions[0].Amount, `3400`)
	})
}
