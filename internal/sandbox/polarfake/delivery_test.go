package polarfake_test

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/webhook"
)

// receiver serves a verifying endpoint that calls the API before it answers, and
// answers with the event's id.
func (w *world) receiver() string {
	verifier, err := webhook.NewVerifier(webhook.Polar(), w.Secret())
	w.ok(err)
	server := httptest.NewServer(verifier.Middleware(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		rw.WriteHeader(w.get("/v1/disputes/").Code)
		_, _ = io.WriteString(rw, r.Header.Get("Webhook-Id"))
	}), webhook.MiddlewareOptions{Now: func() time.Time { return w.now }, Logger: slog.New(slog.DiscardHandler)}))
	w.t.Cleanup(server.Close)
	return server.URL
}

func TestTheSeedDecidesTheChaos(t *testing.T) {
	send := func(seed uint64, chaos books.Chaos) (delivered []books.Event) {
		w := newWorld(t, books.Options{Seed: seed})
		w.ok(w.Renew(w.subscribe("acme").ID))
		answers, err := w.Send(t.Context(), w.receiver(), chaos)
		w.ok(err)
		for _, answer := range answers {
			same(t, "answer", []any{answer.Status, string(answer.Body)}, []any{200, answer.Event.ID})
			delivered = append(delivered, answer.Event)
		}
		same(t, "left in the queue", len(w.Take()), 0)
		return delivered
	}
	ids := func(events []books.Event) (ids []string) {
		for _, event := range events {
			ids = append(ids, event.ID)
		}
		return ids
	}
	sorted := func(ids []string) []string { return slices.Sorted(slices.Values(ids)) }

	wild := books.Chaos{Repeat: 0.5, Drop: 0.3, Shuffle: true}
	same(t, "same seed", send(1, wild), send(1, wild))
	calm := ids(send(1, books.Chaos{}))
	if slices.Contains(calm, send(2, wild)[0].ID) {
		t.Error("another seed gave the same ids")
	}
	same(t, "repeated", sorted(ids(send(1, books.Chaos{Repeat: 1}))), sorted(slices.Repeat(calm, 2)))
	shuffled := ids(send(1, books.Chaos{Shuffle: true}))
	same(t, "shuffled", sorted(shuffled), sorted(calm))
	if slices.Equal(shuffled, calm) {
		t.Error("shuffling kept the order")
	}
	if n := len(send(1, books.Chaos{Drop: 0.5})); n == 0 || n >= len(calm) {
		t.Errorf("dropping half of %d left %d", len(calm), n)
	}
}

func TestAnOldEventIsSignedAfreshWithTheChosenKey(t *testing.T) {
	w := newWorld(t, books.Options{})
	w.buy("acme")
	event := w.Take()[0]
	w.pass(7 * day)
	passes := func(scheme webhook.Scheme) bool {
		verifier, err := webhook.NewVerifier(scheme, w.Secret())
		w.ok(err)
		r := w.Request(t.Context(), "/webhook", event)
		body, err := io.ReadAll(r.Body)
		w.ok(err)
		return verifier.Verify(r.Header, body, w.now) == nil && bytes.Equal(body, event.Body)
	}
	same(t, "whole key", []bool{passes(webhook.Polar()), passes(webhook.Standard())}, []bool{true, false})
	w.SetKey(polarfake.DecodedKey)
	same(t, "decoded key", []bool{passes(webhook.Polar()), passes(webhook.Standard())}, []bool{true, true})
}

type downTransport struct{}

func (downTransport) RoundTrip(*http.Request) (*http.Response, error) { return nil, io.ErrClosedPipe }

func TestSendHandsBackWhatItCouldNotDeliver(t *testing.T) {
	w := newWorld(t, books.Options{Events: []string{"order.created", "order.paid"}, Client: &http.Client{Transport: downTransport{}}})
	w.buy("acme")
	answers, err := w.Send(t.Context(), "/webhook", books.Chaos{})
	if !errors.Is(err, io.ErrClosedPipe) || len(answers) != 2 || answers[1].Status != 0 || answers[1].Event.Type != "order.paid" {
		t.Errorf("got %d answers and %v, want both events and the transport's error", len(answers), err)
	}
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
	for format, want := range map[polarfake.Format][]string{
		polarfake.Raw: {"api_version", "data", "event_id", "timestamp", "type"}, polarfake.Discord: {"content", "embeds"}, polarfake.Slack: {"blocks", "text"},
	} {
		w.SetFormat(format)
		w.buy("")
		same(t, string(format), slices.Sorted(maps.Keys(decode[map[string]any](t, w.Take()[0].Body))), want)
	}
}

func TestConcurrentUseLosesNothing(t *testing.T) {
	w := newWorld(t, books.Options{Events: []string{"order.paid"}})
	url := w.receiver()
	var group sync.WaitGroup
	delivered := make([][]polarfake.Answer, 8)
	for i := range delivered {
		group.Go(func() {
			s, err := w.Subscribe(books.Sale{Items: books.Product{Key: w.monthly}.Times(1), ExternalID: "acme"})
			renewErr := w.Renew(s.ID)
			w.get("/v1/orders/")
			answers, sendErr := w.Send(t.Context(), url, books.Chaos{Shuffle: true})
			if err := errors.Join(err, renewErr, sendErr); err != nil {
				t.Error(err)
			}
			delivered[i] = answers
		})
	}
	group.Wait()
	same(t, "customers, orders and deliveries", []int{len(w.Customers()), len(w.Orders()), len(slices.Concat(delivered...))}, []int{1, 16, 16})
}

// BenchmarkLife is the fake's share of one short run of a simulation.
func BenchmarkLife(b *testing.B) {
	for b.Loop() {
		w := newWorld(b, books.Options{})
		id := w.subscribe("acme").ID
		w.ok(errors.Join(w.FailRenewal(id), w.Recover(id), w.Cancel(id)))
		w.pass(60 * day)
		w.Tick()
		for _, event := range w.Take() {
			w.Request(b.Context(), "/webhook", event)
		}
	}
}
