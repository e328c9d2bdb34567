package polarfake_test

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/webhook"
)

func TestAnOldEventIsSignedAfreshWithTheChosenKey(t *testing.T) {
	w := newWorld(t, books.Options{})
	w.buy("acme")
	event := w.Take()[0]
	w.pass(7 * day)
	passes := func(scheme webhook.Scheme) bool {
		verifier, err := webhook.NewVerifier(scheme, w.Setup().Secret)
		w.ok(err)
		r := w.Request(t.Context(), "/webhook", event)
		body, err := io.ReadAll(r.Body)
		w.ok(err)
		return verifier.Verify(r.Header, body, w.now) == nil && bytes.Equal(body, event.Body)
	}
	same(t, "decoded key", []bool{passes(webhook.Polar()), passes(webhook.Standard())}, []bool{true, true})
	w.Set(func(s *polarfake.Settings) { s.WholeKey = true })
	same(t, "whole key", []bool{passes(webhook.Polar()), passes(webhook.Standard())}, []bool{true, false})
}

func TestADisabledEndpointRecordsNothingAndChangesNoState(t *testing.T) {
	w, twin := newWorld(t, books.Options{}), newWorld(t, books.Options{})
	enabled := func() bool {
		return read[struct{ Items []struct{ Enabled bool } }](w, "/v1/webhooks/endpoints").Items[0].Enabled
	}
	w.DisableEndpoint()
	same(t, "subscription", w.subscribe("acme"), twin.subscribe("acme"))
	same(t, "enabled", enabled(), false)
	w.EnableEndpoint()
	same(t, "enabled again", enabled(), true)
	same(t, "events of the gap", len(w.Take()), 0)
	twin.Take()
	same(t, "order", w.buy("acme"), twin.buy("acme"))
	same(t, "events since", len(w.Take()), len(twin.Take()))
}

func TestOnlyTheRawFormatCarriesTheEvent(t *testing.T) {
	w := newWorld(t, books.Options{})
	for format, want := range map[string][]string{
		polarfake.Raw: {"api_version", "data", "event_id", "timestamp", "type"}, polarfake.Discord: {"content", "embeds"}, polarfake.Slack: {"blocks", "text"},
	} {
		w.Locked(func(d *books.Desk) { d.Endpoints[0].Format = format })
		w.buy("")
		same(t, format, slices.Sorted(maps.Keys(decode[map[string]any](t, w.Take()[0].Body))), want)
	}
}
