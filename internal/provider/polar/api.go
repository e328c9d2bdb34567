package polar

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// resource is one of the API's collections.
type resource struct {
	name string
	// oldestFirst is the sort key that puts new rows last.
	oldestFirst string
	shape       func() provider.Object
}

var resources = map[billing.Kind]resource{
	billing.Subscription: {"subscriptions", "started_at", func() provider.Object { return new(subscription) }},
	billing.Order:        {"orders", "created_at", func() provider.Object { return new(order) }},
	billing.Dispute:      {"disputes", "created_at", func() provider.Object { return new(dispute) }},
}

func (c *client) Readable() []billing.Kind {
	return []billing.Kind{billing.Subscription, billing.Order, billing.Dispute}
}

func (c *client) Read(ctx context.Context, ref billing.Ref) (billing.Observation, error) {
	return c.object(ctx, http.MethodGet, ref, nil)
}

// object makes a call that answers with one object.
func (c *client) object(ctx context.Context, method string, ref billing.Ref, body any) (s billing.Observation, err error) {
	r := resources[ref.Kind]
	request := provider.Request{Resource: r.name, Method: method, Body: body, Path: "/v1/" + r.name + "/" + url.PathEscape(ref.ID)}
	if method != http.MethodGet {
		request.Resource += ":write"
	}
	err = c.api.Do(ctx, request, func(body []byte) (err error) {
		s, err = c.decode(body, r.shape(), time.Time{})
		if err == nil && s.Copies[0].Ref != ref {
			err = provider.ErrOtherObject
		}
		return err
	})
	return s, err
}

func readRefusal(status int, body []byte) provider.Refusal {
	var answer struct {
		Error string `json:"error"`
		// Detail is a list only in a validation error.
		Detail []struct {
			Loc []any `json:"loc"`
		} `json:"detail"`
	}
	// A field of another type is skipped, and the others are still filled in.
	_ = json.Unmarshal(body, &answer)
	r := provider.Refusal{Code: answer.Error}
	if len(answer.Detail) > 0 {
		for _, part := range answer.Detail[0].Loc {
			if name, ok := part.(string); ok {
				r.Field = name
			}
		}
	}
	switch {
	case status == http.StatusNotFound && r.Code == "":
		// The 404 of a removed API version must never be taken to mean that an
		// object is gone.
		r.Cause = provider.VersionGone
	case status == http.StatusForbidden && r.Code != "" && r.Code != "insufficient_scope" && r.Code != "NotPermitted":
		// Polar also answers 403 to a change that a subscription's state forbids.
		r.Cause = provider.Refused
	}
	return r
}
