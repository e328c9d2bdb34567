package emulator_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// A storefront is a store's emulator, and the real Paidup that its app calls.
type storefront struct {
	*shop
	paidup *app.App
	server *httptest.Server
	opts   emulator.Options
}

func newStorefront(t *testing.T, store string) *storefront {
	listener := must(emulator.Listen("127.0.0.1:0"))
	s := &storefront{shop: &shop{bench: &bench{t: t, url: "http://" + listener.Addr().String()}, provider: store}}
	c, _ := emulator.WithStoreKeys(config.Connection{Provider: store, Mode: "sandbox", APIURL: s.url, APIRequestsPerMinute: 60_000})
	pro := map[string]config.Value{"seats": config.Limit(1)}
	cfg := must(config.Check(config.Config{
		Database: storetest.Premigrate(t, storetest.SQLite(t)), Keys: map[string]config.Key{"app": {Secret: secret, Scope: "app"}},
		Connections: map[string]config.Connection{store: c}, Features: map[string]config.Feature{"seats": {Type: "limit"}},
		Plans: map[string]config.Plan{
			"pro":  {Features: pro, Products: map[string]config.Offers{store: {"monthly": {"month", "old"}, "yearly": {"year"}, "once": {"life"}}}},
			"room": {Features: pro, AddOn: true, Products: map[string]config.Offers{store: {"once": {"pack"}}}},
		},
	}))
	s.paidup = must(app.Open(t.Context(), cfg, app.Options{Publish: true, Log: slog.New(slog.DiscardHandler)}))
	s.server = httptest.NewServer(s.paidup.Handler())
	t.Cleanup(func() { s.server.Close(); s.paidup.Close() })
	s.opts = emulator.Options{Config: cfg, Keeper: s.paidup.DB, Connections: []emulator.Connection{{Name: store, Listener: listener, WebhookURL: s.server.URL + "/webhooks/" + store}}}
	s.start()
	return s
}

func (s *storefront) start() {
	e := must(emulator.New(s.t.Context(), s.opts))
	ctx, cancel := context.WithCancel(s.t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { same(s.t, "Serve", e.Serve(ctx), nil) })
	s.stop = func() { cancel(); serving.Wait() }
	s.t.Cleanup(s.stop)
}

func (s *storefront) seats(subject string) int {
	paidup := &bench{t: s.t, url: s.server.URL}
	got := paidup.want(paidup.do("GET", "/v1/subjects/"+subject+"/entitlements", "", "Authorization", "Bearer "+secret), http.StatusOK)
	return decode[struct {
		Features map[string]struct{ Limit int }
	}](got.body).Features["seats"].Limit
}

func TestAnAppsPurchaseFindsItsOwnerByTokenOrBySubmission(t *testing.T) {
	t.Parallel()
	s := newStorefront(t, "appstore")
	for subject, tt := range map[string]struct {
		fields string
		seats  int
	}{
		"token":     {`"product_id":"life","skip_submit":true`, 1},
		"submitted": {`"product_id":"month","skip_store_token":true,"trial_days":3`, 1},
		"neither":   {`"product_id":"life","skip_submit":true,"skip_store_token":true`, 0},
		"relative":  {`"product_id":"month","family_shared":true`, 1},
		"packs":     {`"product_id":"pack","quantity":3`, 3},
	} {
		s.control("purchases", `{"subject":"`+subject+`",`+tt.fields+`}`)
		same(t, subject, s.seats(subject), tt.seats)
	}
	same(t, "checkouts", len(s.state().Checkouts), 0)
}

func TestAStoreRefusesWhatItDoesNotHaveAndChangesNothing(t *testing.T) {
	t.Parallel()
	apple, google := newStorefront(t, "appstore"), newStorefront(t, "googleplay")
	ios, android := apple.control("purchases", `{"subject":"u","product_id":"month"}`), google.control("purchases", `{"subject":"u","product_id":"month"}`)
	for _, tt := range []struct {
		at            *storefront
		control, body string
		status        int
		phrase        string
	}{
		{apple, "purchases", `{"subject":"u","product_id":"old"}`, 422, "month on appstore"},
		{apple, "purchases", `{"product_id":"month"}`, 422, "subject is missing"},
		{apple, "purchases", `{"subject":"u","product_id":"month","quantity":2}`, 422, "no seats"},
		{apple, "purchases", `{"subject":"u","product_id":"life","trial_days":2}`, 422, "for a subscription"},
		{apple, "purchases", `{"subject":"u","product_id":"month","prepaid":true}`, 422, "no prepaid"},
		{google, "purchases", `{"subject":"u","product_id":"month","family_shared":true}`, 422, "no family sharing"},
		{apple, "purchases/nothing/restore", ``, 404, "not_found"},
		{apple, "subscriptions/" + ios.Subscription.ID + "/pause", ``, 409, "no way to pause"},
		{apple, "subscriptions/" + ios.Subscription.ID + "/change", `{"product_id":"life"}`, 409, "cannot have it"},
		{apple, "orders/" + ios.Order.ID + "/reverse-refund", ``, 409, "no refund to take back"},
		{google, "orders/" + android.Order.ID + "/dispute", `{"outcome":"won"}`, 409, "no way to win"},
		{google, "orders/" + android.Order.ID + "/reverse-refund", ``, 409, "takes no refund back"},
	} {
		before := tt.at.state()
		tt.at.want(tt.at.do("POST", "/emulator/"+tt.control, tt.body), tt.status, tt.phrase)
		same(t, "the state after "+tt.control, tt.at.state(), before)
	}
	apple.server.Close()
	apple.want(apple.do("POST", "/emulator/purchases", `{"subject":"u","product_id":"life"}`), 409, "is paidup serve running?")
	same(t, "orders", len(apple.state().Orders), 1)
}

func TestAResubscriberPaysOnceAndNotForTheTimeAway(t *testing.T) {
	t.Parallel()
	apple, google := newStorefront(t, "appstore"), newStorefront(t, "googleplay")
	for _, tt := range []struct {
		at      *storefront
		subject string
		prepaid bool
	}{{apple, "ios", false}, {google, "android", false}, {google, "prepaid", true}} {
		s := tt.at
		id := s.control("purchases", fmt.Sprintf(`{"subject":%q,"product_id":"month","prepaid":%t}`, tt.subject, tt.prepaid)).Subscription.ID
		s.control("subscriptions/"+id+"/revoke", "")
		s.control("time", `{"advance":"100d"}`)
		before := len(s.state().Orders)
		back := s.control("subscriptions/"+id+"/resubscribe", "")
		same(t, tt.subject+": new orders", len(s.state().Orders)-before, 1)
		same(t, tt.subject+": reason", back.Order.Reason, "resubscription")
		same(t, tt.subject+": prepaid", back.Subscription.Prepaid, tt.prepaid)
		same(t, tt.subject+": the period's age", back.Now.Sub(back.Order.PeriodStart).Truncate(time.Minute), 0)
		s.control("purchases/"+id+"/restore", fmt.Sprintf(`{"subject":%q}`, tt.subject))
		same(t, tt.subject+": seats", s.seats(tt.subject), 1)
	}
}

func TestGooglesAcknowledgementsAndNewerIdsOutlastARestart(t *testing.T) {
	t.Parallel()
	s := newStorefront(t, "googleplay")
	first := s.control("purchases", `{"subject":"u","product_id":"month"}`).Subscription
	same(t, "acknowledged at once", *first.Acknowledged, false)
	newer := s.control("subscriptions/"+first.ID+"/change", `{"product_id":"year"}`)
	proof := s.control("purchases/"+first.ID+"/restore", "").Proof
	s.want(s.do("POST", googleplayfake.APIPath+"com.example.app/purchases/subscriptions/year/tokens/"+proof.PurchaseToken+":acknowledge", "{}",
		"Authorization", "Bearer "+fakes.Setup(googleplayfake.Account).Token), http.StatusNoContent)
	// A control returns once all is saved.
	s.control("webhooks", `{"mode":"on"}`)

	s.stop()
	s.opts.Connections[0].Listener = must(emulator.Listen("127.0.0.1:0"))
	s.url = s.opts.Connections[0].URL()
	s.start()
	after := s.control("subscriptions/"+googleplayfake.PurchaseID(proof.PurchaseToken)+"/cancel", "").Subscription
	same(t, "the subscription", after.ID, newer.Subscription.ID)
	same(t, "acknowledged", *after.Acknowledged, true)
}

func testAppStorePage(b tab, s *storefront) {
	b.Open(b.url)
	b.Shows("body", "An imitation of App Store", "!Checkouts", "!Prepaid")
	b.Run(chromedp.SetValue(".app select", "month"))
	b.Press("Buy with a trial")
	b.Shows(theSubscription, "user_1", "In trial", "!cknowledged")
	b.Press("Fail a payment")
	b.Shows(theSubscription, "Grace ends on "+dayOf(b.state().Subscriptions[0].GraceUntil))
	same(b.t, "seats in the grace", s.seats("user_1"), 1)
	b.Press("End the grace")
	same(b.t, "seats on hold", s.seats("user_1"), 0)
	b.Press("Recover")
	b.Press("Change at renewal")
	b.Shows(theSubscription, "Changes to year")
	b.Press("Refund in full")
	b.Shows(theSubscription, "Ended")
	b.Press("Reverse the refund")
	same(b.t, "seats after the reversal", s.seats("user_1"), 1)
	b.Run(chromedp.SetValue(theSubscription+" input", "another"), b.Click("Restore", 1), chromedp.WaitVisible("#failure"))
	b.Shows("#failure", "belongs to another subject")
	b.FitsAPhone()
}

func testGooglePlayPage(b tab, s *storefront) {
	b.Open(b.url)
	b.Run(chromedp.SetValue(".app select", "month"), chromedp.Click("[name=prepaid]"))
	b.Press("Buy")
	b.Shows(theSubscription, "Prepaid, and ends", "Not acknowledged")
	same(b.t, "seats", s.seats("user_1"), 1)
	b.Press("Top up")
	b.Shows(firstOrder, "Top-up")
	b.FitsAPhone()
}
