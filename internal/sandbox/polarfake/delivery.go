package polarfake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/paidup-dev/paidup/webhook"
)

// A Key is one of Polar's two ways to make an HMAC key of a secret.
type Key int

const (
	// WholeKey is the whole secret string, as for secrets from before September 2026.
	WholeKey Key = iota
	// DecodedKey is the Standard Webhooks key. It needs a secret in padded base64.
	DecodedKey
)

// SetKey sets the key of later deliveries, those of events already queued included.
func (f *Fake) SetKey(key Key) { f.locked(func() { f.endpoint.key = key }) }

// Request returns one delivery of an event, signed afresh by the fake's clock,
// for an [http.Client] or straight for a handler. Like httptest.NewRequest it
// panics on a mistake in the test: a malformed URL, or a secret that does not
// suit the key.
func (f *Fake) Request(ctx context.Context, url string, event Event) *http.Request {
	r, err := f.request(ctx, url, event)
	if err != nil {
		panic(err)
	}
	return r
}

func (f *Fake) request(ctx context.Context, url string, event Event) (*http.Request, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(event.Body))
	if err != nil {
		return nil, fmt.Errorf("polarfake: %w", err)
	}
	scheme, message := webhook.Polar(), webhook.Message{ID: event.ID, Body: event.Body}
	var version string
	f.locked(func() {
		message.Time, version = f.opts.Now(), f.endpoint.version
		if f.endpoint.key == DecodedKey {
			scheme = webhook.Standard()
		}
	})
	if r.Header, err = webhook.Sign(scheme, message, f.opts.Secret); err != nil {
		return nil, fmt.Errorf("polarfake: %w", err)
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("User-Agent", "polar.sh webhooks")
	r.Header.Set("Webhook-Api-Version", version)
	return r, nil
}

// Chaos is what befalls events on their way. The zero value delivers each once,
// in order.
type Chaos struct {
	// Repeat is the mean number of extra deliveries: 1 sends every event twice,
	// and 0.25 repeats about one in four.
	Repeat float64
	// Drop is the chance, from 0 to 1, that an event is never delivered.
	Drop float64
	// Shuffle puts the deliveries in random order.
	Shuffle bool
}

// An Answer is the outcome of one delivery.
type Answer struct {
	Event Event
	// Status is zero if no answer came.
	Status int
	// Body is the first 2048 bytes, about as much as Polar keeps.
	Body []byte
}

// Send takes the queue and posts it to url, one delivery at a time, with the seed
// deciding the chaos. It returns an Answer per delivery, and never retries: an
// Answer holds its event for [Fake.Request]. The error joins those of the
// deliveries that got no answer; a status is never an error.
func (f *Fake) Send(ctx context.Context, url string, chaos Chaos) ([]Answer, error) {
	var (
		answers []Answer
		errs    []error
	)
	for _, event := range f.Disorder(f.Take(), chaos) {
		answer, err := f.Deliver(ctx, url, event)
		answers, errs = append(answers, answer), append(errs, err)
	}
	return answers, errors.Join(errs...)
}

// Disorder returns the deliveries that [Fake.Send] would make of events.
func (f *Fake) Disorder(events []Event, chaos Chaos) []Event {
	f.mu.Lock()
	defer f.mu.Unlock()
	var deliveries []Event
	for _, event := range events {
		if f.chaos.Float64() < chaos.Drop {
			continue
		}
		for range 1 + int(max(chaos.Repeat, 0)+f.chaos.Float64()) {
			deliveries = append(deliveries, event)
		}
	}
	if chaos.Shuffle {
		f.chaos.Shuffle(len(deliveries), func(i, j int) { deliveries[i], deliveries[j] = deliveries[j], deliveries[i] })
	}
	return deliveries
}

// Deliver posts one event once, and records the outcome in the log of deliveries.
// It holds no lock while it waits, since the receiver may call the API.
func (f *Fake) Deliver(ctx context.Context, url string, event Event) (answer Answer, err error) {
	defer func() { f.RecordDelivery(Delivery{Answer: answer}) }()
	r, err := f.request(ctx, url, event)
	if err != nil {
		return Answer{Event: event}, err
	}
	response, err := f.opts.Client.Do(r)
	if err != nil {
		return Answer{Event: event}, fmt.Errorf("polarfake: deliver %s: %w", event.Type, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 2048))
	return Answer{Event: event, Status: response.StatusCode, Body: body}, err
}
