package polarfake

import (
	"slices"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// maxAttempts is how often Polar tries an event before it calls it failed.
const maxAttempts = 10

func listDeliveries(c call) reply {
	query, rows := c.URL.Query(), slices.Clone(c.Deliveries)
	slices.SortStableFunc(rows, func(a, b books.Delivery) int { return a.At.Compare(b.At) })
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
		rows = slices.DeleteFunc(rows, func(d books.Delivery) bool { return bound.outside(d.At, limit) })
		query.Del(bound.name)
	}
	return list(query, rows, "created_at", c.deliveryOf, filters[books.Delivery]{
		"endpoint_id":     func(d books.Delivery) string { return d.Endpoint },
		"succeeded":       func(d books.Delivery) string { return strconv.FormatBool(d.Succeeded()) },
		"event_type":      func(d books.Delivery) string { return d.Event.Type },
		"http_code_class": func(d books.Delivery) string { return strconv.Itoa(d.Status/100) + "xx" },
	})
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

func (v view) deliveryOf(d books.Delivery) deliveryBody {
	attempts := slices.DeleteFunc(slices.Clone(v.Deliveries), func(other books.Delivery) bool { return other.Event.ID != d.Event.ID })
	event := eventBody{
		ID: d.Event.ID, CreatedAt: instant(attempts[0].At), Type: d.Event.Type, Payload: string(d.Event.Body),
		LastHTTPCode: books.OrNull(attempts[len(attempts)-1].Status), APIVersion: versionOf(v.Endpoints[0]),
	}
	if succeeded := slices.ContainsFunc(attempts, books.Delivery.Succeeded); succeeded || len(attempts) >= maxAttempts {
		event.Succeeded = &succeeded
	}
	return deliveryBody{
		stamps:    stamps{ID: uuidOf(d.Event.ID, d.At.String()), CreatedAt: instant(d.At)},
		Succeeded: d.Succeeded(), HTTPCode: books.OrNull(d.Status), Response: books.OrNull(string(d.Answer)), Event: event,
	}
}
