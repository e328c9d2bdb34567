package polar

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"time"

	"github.com/paidup-dev/paidup/internal/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// resource is one of the API's collections.
type resource struct {
	name string
	// oldestFirst is the sort key that puts new rows last.
	oldestFirst string
	shape       func() object
}

var resources = map[billing.Kind]resource{
	billing.Subscription: {"subscriptions", "started_at", func() object { return new(subscription) }},
	billing.Order:        {"orders", "created_at", func() object { return new(order) }},
	billing.Dispute:      {"disputes", "created_at", func() object { return new(dispute) }},
}

func (c *client) Readable() []billing.Kind {
	return []billing.Kind{billing.Subscription, billing.Order, billing.Dispute}
}

func (c *client) Read(ctx context.Context, ref billing.Ref) (s billing.Sighting, err error) {
	r := resources[ref.Kind]
	request := provider.Request{Resource: r.name, Path: "/v1/" + r.name + "/" + url.PathEscape(ref.ID)}
	err = c.api.Get(ctx, request, func(body []byte) (err error) {
		if s, err = c.sight(body, r.shape(), time.Time{}); err == nil && s.Copies[0].Ref != ref {
			err = errors.New("it is about another object")
		}
		return err
	})
	return s, err
}

// notFound tells Polar's two 404s apart. The one for a removed API version has
// no "error", and must never be taken to mean that an object is gone.
func notFound(body []byte) provider.Cause {
	var answer struct {
		Error string `json:"error"`
	}
	if json.Unmarshal(body, &answer) == nil && answer.Error != "" {
		return provider.Missing
	}
	return provider.VersionGone
}
