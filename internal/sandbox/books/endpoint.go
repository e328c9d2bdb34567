package books

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"
)

// keptDeliveries bounds the log, which holds bodies, in a long run.
const keptDeliveries = 1000

// Event is a webhook. Its ID and Body are the same on every delivery.
type Event struct {
	// ID is the provider's, or empty where it has none.
	ID, Type string
	Body     []byte
}

// Endpoint is where a provider sends events.
type Endpoint struct {
	Record
	URL, Name, Secret string
	// Events are the types that it gets. None means all.
	Events   []string
	Disabled bool
	// Format and Version are the dialect's words for the form of its bodies, or empty for the usual.
	Format, Version string
}

// AddEndpoint lists an endpoint. Events are recorded for the first alone, and one with no
// URL only keeps that place for the next.
func (d *Desk) AddEndpoint(e Endpoint) Endpoint {
	e.Secret = cmp.Or(e.Secret, d.opts.Secret)
	if len(d.Endpoints) == 1 && d.Endpoints[0].URL == "" {
		e.Record, e.Secret = d.Endpoints[0].Record, d.opts.Secret
		d.Endpoints = nil
	} else {
		e.Record = d.record(OfEndpoint)
	}
	d.Endpoints = append(d.Endpoints, e)
	return e
}

// DisableEndpoint stops the recording of events, and leaves the queue as it is. Since no
// body is written, this is also the quick way to build a large state.
func (a *Account) DisableEndpoint() { a.Locked(func(d *Desk) { d.Endpoints[0].Disabled = true }) }

// EnableEndpoint records events again. Those of the gap are gone for good.
func (a *Account) EnableEndpoint() { a.Locked(func(d *Desk) { d.Endpoints[0].Disabled = false }) }

// Send is the account's [Send], for an event that a request asks for.
func (d *Desk) Send(eventType string, write func(Record) Event) {
	if to := d.Endpoints[0]; !to.Disabled && (len(to.Events) == 0 || slices.Contains(to.Events, eventType)) {
		d.queue = append(d.queue, write(d.record(OfEvent)))
	}
}

// Take removes and returns the queued events, in the order that they are sent.
func (a *Account) Take() (events []Event) {
	a.Locked(func(d *Desk) { events, d.queue = d.queue, nil })
	return events
}

// Request returns a freshly signed delivery. Like httptest.NewRequest, it panics on a malformed URL.
func (a *Account) Request(ctx context.Context, url string, e Event) *http.Request {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(e.Body))
	if err != nil {
		panic(err)
	}
	a.Locked(func(d *Desk) { r.Header = d.dialect.Sign(e, d.Endpoints[0], d.opts.RealNow()) })
	r.Header.Set("Content-Type", "application/json")
	return r
}

// Delivery is one attempt, in the log that an API may list.
type Delivery struct {
	Event Event
	// Endpoint is an id, and by default the first's. At is by default now.
	Endpoint string
	At       time.Time
	// Status is zero if no answer came. Answer is its first 2048 bytes.
	Status int
	Answer []byte
}

// Succeeded reports whether the status was 2xx, the only kind that is not retried.
func (d Delivery) Succeeded() bool { return d.Status/100 == 2 }

// Deliver posts an event once, and logs the attempt. A status is never an error. It
// holds no lock while it waits, since the receiver may call the API.
func (a *Account) Deliver(ctx context.Context, client *http.Client, url string, e Event) (attempt Delivery, err error) {
	attempt.Event = e
	defer func() { a.LogDelivery(attempt) }()
	response, err := client.Do(a.Request(ctx, url, e))
	if err != nil {
		return attempt, err
	}
	defer response.Body.Close()
	attempt.Status = response.StatusCode
	attempt.Answer, err = io.ReadAll(io.LimitReader(response.Body, 2048))
	return attempt, err
}

// LogDelivery adds an attempt to the log.
func (a *Account) LogDelivery(attempt Delivery) {
	a.Locked(func(d *Desk) {
		attempt.At, attempt.Endpoint = cmp.Or(attempt.At, d.Now), cmp.Or(attempt.Endpoint, d.Endpoints[0].ID)
		d.Deliveries = append(d.Deliveries[max(len(d.Deliveries)+1-keptDeliveries, 0):], attempt)
	})
}

// Chaos is what befalls events on their way. The zero value delivers each once, in order.
type Chaos struct {
	// Repeat is the mean number of extra deliveries: 1 sends every event twice.
	Repeat float64
	// Drop is the chance, from 0 to 1, that an event is never delivered.
	Drop    float64
	Shuffle bool
}

// Befall returns the deliveries to make of some events.
func Befall[E any](c Chaos, random *rand.Rand, events []E) (deliveries []E) {
	for _, e := range events {
		if random.Float64() >= c.Drop {
			deliveries = append(deliveries, slices.Repeat([]E{e}, 1+int(c.Repeat+random.Float64()))...)
		}
	}
	if c.Shuffle {
		random.Shuffle(len(deliveries), func(i, j int) { deliveries[i], deliveries[j] = deliveries[j], deliveries[i] })
	}
	return deliveries
}
