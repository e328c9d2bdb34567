package emulator_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
)

func TestProductsFollowTheCatalog(t *testing.T) {
	b := newBench(t, secret)
	for _, tt := range []struct {
		product, fields string
		amount          int64
		days            float64
	}{
		{"team-m", `,"seats":50`, 420_00, 30},
		{"team-y", `,"seats":50`, 4200_00, 365},
		{"solo-s", ``, 20_00, 30},
		{"solo-o", ``, 400_00, 0},
	} {
		o, days := b.buy(tt.product, tt.fields), 0.0
		if o.Subscription != nil {
			days = time.Until(o.Subscription.PeriodEnd).Hours() / 24
		}
		if o.Order.Amount != tt.amount || days < tt.days-3 || days > tt.days+2 {
			t.Errorf("%s costs %d for %.0f days, want %d for about %.0f", tt.product, o.Order.Amount, days, tt.amount, tt.days)
		}
	}
	b.want(b.do("POST", "/v1/checkouts/", `{"products":["team-old"]}`), 422, "archived")
	b.want(b.do("GET", "/v1/products/", "", "Authorization", "Bearer another"), 401)
}

func TestAControlAnswersAfterItsWebhooks(t *testing.T) {
	b := newBench(t, secret)
	bought := b.buy("team-m", ``)
	s, o := "subscriptions/"+bought.Subscription.ID, "orders/"+bought.Order.ID
	b.take()
	for _, tt := range []struct{ path, body, event, statuses string }{
		{s + "/renew", ``, "subscription.cycled", "active paid"},
		{s + "/fail-payment", ``, "subscription.past_due", "past_due pending"},
		{s + "/recover", ``, "order.paid", "active paid"},
		{s + "/cancel", ``, "subscription.canceled", "active paid"},
		{s + "/uncancel", ``, "subscription.uncanceled", "active paid"},
		{o + "/refund", `{"amount":1}`, "order.refunded", "active partially_refunded"},
		{o + "/dispute", `{"outcome":"won"}`, "subscription.revoked", "canceled partially_refunded"},
		{o + "/refund", ``, "order.refunded", "canceled refunded"},
	} {
		got := b.control(tt.path, tt.body)
		same(t, tt.path, got.Subscription.Status+" "+got.Order.Status, tt.statuses)
		if types := b.takeTypes(); !slices.Contains(types, tt.event) || got.Webhooks.Waiting != 0 {
			t.Errorf("%s: no %s in %v, with %+v", tt.path, tt.event, types, got.Webhooks)
		}
	}
}

func TestABadControlSaysWhatIsWrongAndChangesNothing(t *testing.T) {
	b := newBench(t, secret)
	bought := b.buy("team-m", ``)
	s, o := "subscriptions/"+bought.Subscription.ID, "orders/"+bought.Order.ID
	before := b.state()
	for _, tt := range []struct {
		path, body string
		status     int
		phrase     string
	}{
		{"checkouts/x/pay", ``, 404, "no checkout"},
		{"nothing", ``, 404, "unknown_control"},
		{s + "/explode", ``, 404, "fail-payment"},
		{s + "/recover", ``, 409, "is active"},
		{o + "/refund", `{"amount":-1}`, 422, "1 or more"},
		{o + "/refund", `{"amount":99999}`, 409, "1000 cents left"},
		{o + "/refund", `{"amuont":1}`, 422, "amuont"},
		{o + "/refund", `{"amount":1.5}`, 422, "amount cannot be a JSON number 1.5"},
		{o + "/refund", `[]`, 422, "the body cannot be a JSON array"},
		{o + "/refund", `{},"amount":1}`, 422, "goes on after"},
		{o + "/dispute", `{"outcome":"drawn"}`, 422, "won"},
		{"time", `{"advance":"-1d"}`, 422, "negative"},
		{"time", `{"advance":"9999d"}`, 422, "ten years"},
		{"time", `advance=1d`, 422, "JSON"},
		{"webhooks", `{"mode":"off"}`, 422, "held"},
	} {
		b.want(b.do("POST", "/emulator/"+tt.path, tt.body), tt.status, tt.phrase)
	}
	same(t, "state", b.state(), before)
}

func TestWebhooksAreHeldDroppedRepeatedOrShuffled(t *testing.T) {
	// held buys twice with webhooks held, and returns what arrives under the next mode.
	held := func(next emulator.Mode) []string {
		b := newBench(t, secret)
		b.control("webhooks", `{"mode":"held"}`)
		b.buy("team-m", ``)
		if got := b.buy("solo-o", ``).Webhooks; got.Waiting == 0 || len(b.take()) > 0 {
			t.Errorf("held: %+v", got)
		}
		b.control("webhooks", fmt.Sprintf(`{"mode":%q}`, next))
		same(t, "waiting", b.control("webhooks", `{"mode":"on"}`).Webhooks.Waiting, 0)
		return b.takeTypes()
	}
	sorted := func(types []string) []string { return slices.Sorted(slices.Values(types)) }
	on, shuffled := held(emulator.On), held(emulator.Shuffled)
	same(t, "first", on[:2], []string{"checkout.created", "checkout.updated"})
	same(t, "dropped", held(emulator.Dropped), nil)
	same(t, "repeated", sorted(held(emulator.Repeated)), sorted(slices.Concat(on, on)))
	same(t, "shuffled", sorted(shuffled), sorted(on))
	if slices.Equal(shuffled, on) {
		t.Errorf("%d webhooks were shuffled into their own order", len(on))
	}
}

func TestWebhooksAreSentUnaskedOnceTheReceiverIsBack(t *testing.T) {
	b := newBench(t, secret)
	b.down.Store(true)
	waiting := b.buy("solo-o", ``).Webhooks.Waiting
	b.down.Store(false)
	var types []string
	for len(types) < waiting {
		select {
		case <-b.arrived:
			types = append(types, b.takeTypes()...)
		case <-time.After(30 * time.Second):
			t.Fatalf("only %v arrived", types)
		}
	}
	if !slices.Contains(types, "order.paid") || types[0] != "checkout.created" {
		t.Errorf("arrived: %v", types)
	}
}

func TestAFailedPaymentIsForAPeriodThatHasBegun(t *testing.T) {
	s := newShop(t, "paddle")
	bought := s.pay(s.checkout("paddle", "team", 1)).Subscription
	failed := s.control("subscriptions/"+bought.ID+"/fail-payment", "")
	if failed.Order.PeriodStart.After(failed.Now) || !failed.Order.PeriodEnd.After(bought.PeriodEnd) {
		t.Errorf("at %s, the period is %s to %s", failed.Now, failed.Order.PeriodStart, failed.Order.PeriodEnd)
	}
	type subscription struct {
		Period struct {
			Start time.Time `json:"starts_at"`
		} `json:"current_billing_period"`
	}
	shown := s.want(s.do("GET", "/subscriptions/"+bought.ID, "", "Authorization", "Bearer paddle", "Paddle-Version", "1"), 200)
	if start := decode[struct{ Data subscription }](shown.body).Data.Period.Start; start.IsZero() || start.After(failed.Now) {
		t.Errorf("at %s, the API shows a period from %s", failed.Now, start)
	}
}
