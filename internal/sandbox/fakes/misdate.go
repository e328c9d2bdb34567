package fakes

import (
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

var farAhead = time.Date(2999, time.January, 1, 0, 0, 0, 0, time.UTC)

// datings says, for each provider, which field is an event's id, and which ones date
// the object and the event itself.
var datings = map[string]struct {
	id            string
	object, event books.Fields
}{
	"polar":        {"", books.Fields{"data.modified_at": farAhead}, books.Fields{"timestamp": farAhead}},
	"stripe":       {"id", books.Fields{"created": farAhead.Unix()}, nil},
	"paddle":       {"event_id", books.Fields{"data.updated_at": farAhead}, books.Fields{"occurred_at": farAhead}},
	"lemonsqueezy": {"", books.Fields{"data.attributes.updated_at": farAhead}, nil},
}

// Misdate returns another event that shows the same, with its object dated in the year
// 2999. wholly gives the event itself that date too, where it has one of its own.
func Misdate(provider string, e books.Event, wholly bool) books.Event {
	d := datings[provider]
	e = e.With(d.object)
	if wholly {
		e = e.With(d.event)
	}
	if e.ID != "" {
		e.ID += "-misdated"
	}
	if d.id != "" {
		e = e.With(books.Fields{d.id: e.ID})
	}
	return e
}
