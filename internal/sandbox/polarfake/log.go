package polarfake

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	// keptDeliveries bounds the log, which holds bodies, in a long run.
	keptDeliveries = 1000
	// maxAttempts is how often Polar tries an event before it calls it failed.
	maxAttempts = 10
)

// A Delivery is one attempt in the log that the API lists.
type Delivery struct {
	// Answer has an Event that defaults to a new one of the type order.paid.
	Answer
	// EndpointID defaults to the endpoint that events are recorded for.
	EndpointID string
	// At defaults to now.
	At time.Time
}

type delivery struct {
	Delivery
	id id
}

// Succeeded reports whether the status was 2xx, the only kind that Polar does not retry.
func (a Answer) Succeeded() bool { return a.Status/100 == 2 }

// RecordDelivery adds to the log an attempt that [Fake.Send] did not make.
func (f *Fake) RecordDelivery(d Delivery) {
	f.locked(func() {
		if d.At.IsZero() {
			d.At = f.opts.Now()
		}
		d.EndpointID = cmp.Or(d.EndpointID, f.endpoint.id.String())
		d.Event.ID, d.Event.Type = cmp.Or(d.Event.ID, randomID(f.otherIDs).String()), cmp.Or(d.Event.Type, "order.paid")
		f.deliveries = append(f.deliveries[max(len(f.deliveries)+1-keptDeliveries, 0):], delivery{d, randomID(f.otherIDs)})
	})
}

func (f *Fake) listDeliveries(r *http.Request, _ instant) reply {
	query, rows := r.URL.Query(), slices.Clone(f.deliveries)
	slices.Reverse(rows)
	slices.SortStableFunc(rows, func(a, b delivery) int { return b.At.Compare(a.At) })
	for _, bound := range []struct {
		name    string
		outside func(time.Time, time.Time) bool
	}{{"start_timestamp", time.Time.Before}, {"end_timestamp", time.Time.After}} {
		if !query.Has(bound.name) {
			continue
		}
		limit, err := time.Parse(time.RFC3339, query.Get(bound.name))
		if err != nil {
			return invalid("query", bound.name, query.Get(bound.name), "Input should be a valid datetime")
		}
		rows = slices.DeleteFunc(rows, func(d delivery) bool { return bound.outside(d.At, limit) })
		query.Del(bound.name)
	}
	return filter(query, rows, map[string]func(delivery) string{
		"endpoint_id":     func(d delivery) string { return d.EndpointID },
		"succeeded":       func(d delivery) string { return strconv.FormatBool(d.Succeeded()) },
		"event_type":      func(d delivery) string { return d.Event.Type },
		"http_code_class": func(d delivery) string { return strconv.Itoa(d.Status/100) + "xx" },
	}, f.deliveryBody)
}

type deliveryBody struct {
	stamps
	Succeeded bool      `json:"succeeded"`
	HTTPCode  *int      `json:"http_code"`
	Response  *string   `json:"response"`
	Event     eventBody `json:"webhook_event"`
}

type eventBody struct {
	ID           string  `json:"id"`
	CreatedAt    instant `json:"created_at"`
	ModifiedAt   null    `json:"modified_at"`
	Type         string  `json:"type"`
	LastHTTPCode *int    `json:"last_http_code"`
	Succeeded    *bool   `json:"succeeded"` // null while Polar would still retry
	Skipped      bool    `json:"skipped"`
	IsArchived   bool    `json:"is_archived"`
	Payload      string  `json:"payload"`
	APIVersion   string  `json:"api_version"`
}

func (f *Fake) deliveryBody(d delivery) any {
	attempts := slices.DeleteFunc(slices.Clone(f.deliveries), func(other delivery) bool { return other.Event.ID != d.Event.ID })
	event := eventBody{
		ID: d.Event.ID, CreatedAt: instantOf(attempts[0].At), Type: d.Event.Type, Payload: string(d.Event.Body),
		LastHTTPCode: orNull(attempts[len(attempts)-1].Status), APIVersion: f.endpoint.version,
	}
	if succeeded := slices.ContainsFunc(attempts, delivery.Succeeded); succeeded || len(attempts) >= maxAttempts {
		event.Succeeded = &succeeded
	}
	return deliveryBody{
		stamps:    stamps{ID: d.id, CreatedAt: instantOf(d.At)},
		Succeeded: d.Succeeded(), HTTPCode: orNull(d.Status), Response: orNull(string(d.Body)), Event: event,
	}
}
