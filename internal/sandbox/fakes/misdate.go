package fakes

import (
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

var farAhead = time.Date(2999, time.January, 1, 0, 0, 0, 0, time.UTC)

// datings says, for each provider, which field is an event's id, and which ones date
// the object and the event itself. Each stands in the body unless its Layer is given.
var datings = map[string]struct {
	id                 string
	object, event      books.Fields
	idLayer, dateLayer int
}{
	"polar":        {object: books.Fields{"data.modified_at": farAhead}, event: books.Fields{"timestamp": farAhead}},
	"stripe":       {id: "id", object: books.Fields{"created": farAhead.Unix()}},
	"paddle":       {id: "event_id", object: books.Fields{"data.updated_at": farAhead}, event: books.Fields{"occurred_at": farAhead}},
	"lemonsqueezy": {object: books.Fields{"data.attributes.updated_at": farAhead}},
	"appstore":     {id: "notificationUUID", object: books.Fields{"signedDate": farAhead.UnixMilli()}, idLayer: 1, dateLayer: 1},
	"googleplay":   {id: "message.messageId", object: books.Fields{"eventTimeMillis": strconv.FormatInt(farAhead.UnixMilli(), 10)}, dateLayer: 1},
}

// Misdate returns another event that shows the same, with its object dated in the year
// 2999. wholly gives the event itself that date too, where it has one of its own.
func Misdate(provider string, e books.Event, wholly bool) books.Event {
	d := datings[provider]
	e.Body = Layers(e.Body)[d.dateLayer].With(d.object)
	if wholly {
		e = e.With(d.event)
	}
	if e.ID != "" {
		e.ID += "-misdated"
	}
	if d.id != "" {
		e.Body = Layers(e.Body)[d.idLayer].With(books.Fields{d.id: e.ID})
	}
	return e
}
