package paddle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// collection is one of the API's.
type collection struct {
	name, pageSize string
	// include adds the buyer's address, which a receipt needs.
	include []string
	shape   func() provider.Object
}

var (
	adjustments = collection{"adjustments", "50", nil, func() provider.Object { return new(adjustment) }}
	collections = map[billing.Kind]collection{
		billing.Subscription: {"subscriptions", "200", nil, func() provider.Object { return new(subscription) }},
		billing.Order:        {"transactions", "30", []string{"customer"}, func() provider.Object { return new(transaction) }},
		billing.Refund:       adjustments,
		billing.Dispute:      adjustments,
	}
)

func (c *client) Readable() []billing.Kind {
	return []billing.Kind{billing.Subscription, billing.Order, billing.Refund, billing.Dispute}
}

func (c *client) Read(ctx context.Context, ref billing.Ref) (s billing.Observation, err error) {
	if ref.Kind == billing.Refund || ref.Kind == billing.Dispute {
		return c.readAdjustment(ctx, ref)
	}
	s, err = c.fetch(ctx, ref, collections[ref.Kind].shape(), provider.Request{})
	if err == nil && len(s.Copies) == 0 {
		s.Copies = []billing.Copy{{Ref: ref}}
	}
	if err != nil {
		return s, err
	}
	paid := url.Values{"subscription_id": {ref.ID}, "status": {"paid,completed"}, "order_by": {"id[DESC]"}, "per_page": {"30"}}
	return s, provider.CheckPayments(ctx, &s.Copies[0], c.page, provider.Request{Resource: "transactions", Path: "/transactions", Query: paid}, (*transaction).paidPeriodAt)
}

// fetch reads a subscription or a transaction. It fills in the request's route.
func (c *client) fetch(ctx context.Context, ref billing.Ref, into provider.Object, r provider.Request) (billing.Observation, error) {
	from := collections[ref.Kind]
	r.Resource, r.Path, r.Query = from.name, "/"+from.name+"/"+url.PathEscape(ref.ID), url.Values{"include": from.include}
	return c.object(ctx, ref.ID, into, r)
}

// object makes a call whose answer is the object with an id.
func (c *client) object(ctx context.Context, id string, into provider.Object, r provider.Request) (s billing.Observation, err error) {
	err = c.api.Do(ctx, r, func(body []byte) error {
		var data json.RawMessage
		var named record
		if err := unwrap(&data)(body); err != nil || json.Unmarshal(data, &named) != nil || named.ID != id {
			return cmp.Or(err, provider.ErrOtherObject)
		}
		s, err = provider.DecodeObject(data, into, provider.Reading{MetadataKey: c.metadataKey})
		return err
	})
	return s, err
}

// readAdjustment uses the list, since an adjustment has no route of its own.
func (c *client) readAdjustment(ctx context.Context, ref billing.Ref) (billing.Observation, error) {
	page, err := c.List(ctx, provider.Listing{Kind: ref.Kind, Filter: url.Values{"id": {ref.ID}}.Encode()}, "")
	switch {
	case err != nil:
		return billing.Observation{}, err
	case len(page.Rows) == 0:
		return billing.Observation{}, &provider.CallError{Cause: provider.Missing, Message: "GET /adjustments: the provider has no such adjustment yet"}
	case page.Rows[0].Err != nil || len(page.Rows[0].Observation.Copies) == 0 || page.Rows[0].Observation.Copies[0].Ref != ref:
		return billing.Observation{}, &provider.CallError{Cause: provider.Malformed, Message: "GET /adjustments: the answer is not what the API documents"}
	}
	return page.Rows[0].Observation, nil
}

// unwrap returns what decodes the "data" of an answer.
func unwrap(into any) func([]byte) error {
	return provider.Into(&struct {
		Data any `json:"data"`
	}{into})
}

// page returns one page, and the cursor of the next or "". The answer's own "next"
// is never followed: it is there even after the last page, and may name any host.
func (c *client) page(ctx context.Context, r provider.Request, cursor string) (items []json.RawMessage, next string, err error) {
	query := url.Values{"order_by": {"id[ASC]"}, "per_page": {"200"}}
	maps.Copy(query, r.Query)
	if cursor != "" {
		query.Set("after", cursor)
	}
	r.Query = query
	err = c.api.Do(ctx, r, func(body []byte) error {
		var answer struct {
			Data []json.RawMessage `json:"data"`
			Meta struct {
				Pagination struct {
					HasMore *bool `json:"has_more"`
				} `json:"pagination"`
			} `json:"meta"`
		}
		err := provider.Decode(body, &answer)
		more := answer.Meta.Pagination.HasMore
		if err != nil || answer.Data == nil || more == nil {
			return cmp.Or(err, errors.New(`it lacks "data" or "has_more"`))
		}
		items = answer.Data
		next, err = provider.CursorAfter(items, *more)
		return err
	})
	return items, next, err
}

func readRefusal(status int, body []byte) provider.Refusal {
	var answer struct {
		Error struct {
			Code   string `json:"code"`
			Errors []struct {
				Field string `json:"field"`
			} `json:"errors"`
		} `json:"error"`
	}
	// Without a body, the status alone speaks.
	_ = json.Unmarshal(body, &answer)
	r := provider.Refusal{Code: answer.Error.Code}
	if len(answer.Error.Errors) > 0 {
		r.Field = answer.Error.Errors[0].Field
	}
	switch {
	case r.Code == "invalid_token" || strings.HasPrefix(r.Code, "authentication_"):
		// It comes as a 403, like a missing permission.
		r.Cause = provider.TokenRefused
	case status == http.StatusNotFound && !strings.HasSuffix(r.Code, "not_found"):
		// A route that is gone must never be taken to mean that an object is.
		r.Cause = provider.VersionGone
	}
	return r
}
