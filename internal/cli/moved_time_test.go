package cli_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/webhook"
)

func TestCommandsFollowMovedTime(t *testing.T) {
	t.Parallel()
	// With no API token, nothing is ever sent to that address.
	s := newSite(t, `provider = "polar"`, "provider = \"stripe\"\napi_url = \"http://127.0.0.1:9\"", "polar", "shop")
	s.run("grants", "add", "before", "--plan", "team", "--until", "10d", "--reason", "a trial").want(0)

	const body = `{"ahead_ms": 2764800000}`
	header, err := webhook.Sign(webhook.Polar(), webhook.Message{ID: "move", Time: time.Now(), Body: []byte(body)}, webhookSecret)
	if err != nil {
		t.Fatal(err)
	}
	moved := time.Now().Add(32 * 24 * time.Hour).Truncate(time.Second)
	s.do(http.MethodPost, "/webhooks/shop/clock", header, body)

	s.run("entitlements", "before").want(0, "Plans free")
	after := decode[ledger.Grant](t, s.run("grants", "add", "after", "--plan", "team", "--until", "10d", "--reason", "a trial", "--json").want(0).stdout)
	if after.Until.Before(moved.Add(10 * 24 * time.Hour)) {
		t.Errorf("a grant of ten days from %s ends at %s", moved, after.Until)
	}

	s.run("test-webhook", "--subject", "buyer").want(0, "Outcome processed")
	type event struct{ Payload struct{ Created int64 } }
	if created := decode[event](t, s.run("events", "show", "ev_1", "--json").want(0).stdout).Payload.Created; created < moved.Unix() {
		t.Errorf("an order made at %s is dated %s", moved, time.Unix(created, 0))
	}

	s.run("doctor").want(0, "warning time_moved", "The emulator has moved time on by 32 days.")
	s.edit(`"sandbox"`, `"live"`)
	s.run("doctor").want(1, "problems found: 1")
	s.run("entitlements", "after").want(1, "use a new database")
}
