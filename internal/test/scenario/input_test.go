package scenario

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func stored(w *world, e event) inbox.Event { return apptest.Get[inbox.Event](w, "/v1/events/"+e.ID) }

func TestWhatCanNeverApplyIsIgnoredWithANote(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for _, tt := range []struct {
			event          event
			note, customer string
		}{
			{body("member.created", fields{"id": "m", "customer_id": "cus-1"}), "does not affect access", "cus-1"},
			{body("customer_seat.assigned", fields{"id": 7, "customer_id": "cus-2"}), "does not affect access", "cus-2"},
			{body("customer.state_changed", fields{"id": "cus-3"}), "does not affect access", "cus-3"},
			{body("subscription.teleported", []int{1}), "does not affect access", ""},
			{raw("discord", `{"content":"New order","embeds":[{"title":"Order"}]}`), `"raw"`, ""},
			{raw("slack", `{"text":"New order","blocks":[]}`), `"raw"`, ""},
		} {
			want(t, tt.event.Type, w.Deliver(tt.event), "ignored")
			want(t, "a repeat", w.Deliver(tt.event), "duplicate")
			e := stored(w, tt.event)
			wantText(t, "note", e.Note, tt.note)
			want(t, "error", e.Error, "")
			want(t, "customer", e.CustomerID, tt.customer)
			want(t, "payload", string(e.Payload), string(tt.event.Body))
		}
	})
}

func TestWhatCannotBeReadIsKeptForRepair(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		b := buyer("acme")
		w.Deliver(b.subscription("subscription.active", "s", t1, nil))
		spoiled := func(f fields) event { return b.subscription("subscription.updated", "s", t2, f) }
		for cause, e := range map[string]event{
			"not JSON":      raw("form", "payload=\xff\x00"),
			"cut short":     raw("half", `{"type":"order.paid","data":{"id":`),
			"JSON object":   raw("list", `[]`),
			`no "type"`:     raw("null", `null`),
			"missing":       raw("order.paid", `{"type":"order.paid"}`),
			"levels deep":   raw("deep", strings.Repeat("[", 100_000)),
			"more than 64":  spoiled(fields{"metadata": json.RawMessage(strings.Repeat("[", 63) + strings.Repeat("]", 63))}),
			"seats":         spoiled(fields{"seats": "many"}),
			"quantity":      spoiled(fields{"seats": -1}),
			"usable status": spoiled(fields{"status": nil}),
			"product":       spoiled(fields{"product_id": nil}),
			"usable id":     spoiled(fields{"id": "a\x00b"}),
			"RFC 3339":      spoiled(fields{"ends_at": "tomorrow"}),
		} {
			want(t, cause+": outcome", w.Deliver(e), "pending")
			got := stored(w, e)
			want(t, cause+": state", got.State, "failed")
			wantText(t, "error", got.Error, cause)
			want(t, cause+": note", got.Note, "")
			want(t, cause+": payload kept", len(got.Payload)+len(got.PayloadText) > 0, true)
		}
		wantSeatHistory(w, "acme", 10)
	})
}

func TestAnEventIDUnfitForAKeyStillDedupes(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		e := buyer("acme").order("order.paid", t1, nil)
		e.ID = strings.Repeat(e.ID, 200)
		want(t, "first outcome", w.Deliver(e), "processed")
		want(t, "second outcome", w.Deliver(e), "duplicate")
	})
}

func TestASubjectOutsideTheRuleLeavesThePurchaseWithoutAnOwner(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		b := buyer("acme")
		for _, bad := range []string{"", "..", "a\nb", "a\x00b", strings.Repeat("x", 256), "aBROKENb"} {
			e := b.order("order.paid", t1, fields{"customer": b.customer(fields{"external_id": bad, "name": "N\x00L"})})
			want(t, "outcome", w.Deliver(raw(e.Type, strings.Replace(string(e.Body), "BROKEN", "\xff", 1))), "processed")
		}
		w.WantSeats("a\uFFFDb", 0)
		w.Deliver(body("customer.updated", b.customer(nil)))
		w.WantSeats("acme", 25)
	})
}

func TestMetadataNamesASubjectOnlyWhereItIsTurnedOn(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		metadata := fields{"metadata": fields{"user_id": 9007199254740993, "": "nobody"}}
		w.Deliver(buyer("before").order("order.paid", t1, metadata))
		w.WantSeats("before", 25)

		w = w.Replica(apptest.Connection(func(c *config.Connection) { c.SubjectMetadataKey = "user_id" }))
		w.Deliver(buyer("after").order("order.paid", t1, metadata))
		w.WantSeats("after", 0)
		w.WantSeats("9007199254740993", 25)

		w.Deliver(buyer("payer").order("order.paid", t1, fields{"metadata": fields{"user_id": "team\n2"}}))
		w.WantSeats("payer", 0)
		w.WantAlerts("no_subject")
	})
}

func TestProviderIDsAreScopedByConnection(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		e := buyer("acme").order("order.paid", t1, nil)
		w.Deliver(e)
		want(t, "outcome", w.Do(w.Polar.Request(t.Context(), w.URL+"/webhooks/second", e)).Field("outcome"), "processed")
		want(t, "purchases", len(w.Subject("acme").Purchases), 2)
		want(t, "the provider's event id", w.Admin("GET", "/v1/events/"+e.ID, "").Field("code"), "ambiguous_id")
	}, func(w *world) { w.Config.Connections["second"] = w.Config.Connections["polar"] })
}

func TestSecretsInAPayloadAreMasked(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		const secret = "polar_c_4nDsOmEtHiNgLoNg"
		e := body("checkout.updated", fields{"client_secret": secret, "url": "https://pay.example.com/checkout/" + secret, "amount": 900})
		w.Deliver(e)
		want(t, "payload", strings.Contains(string(stored(w, e).Payload),
			`{"amount":900,"client_secret":"[masked]","url":"[masked]"}`), true)
	})
}
