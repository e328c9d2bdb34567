package googleplay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// voided is a refund or a chargeback. A notification has the two types, and a listing's row the last two fields.
type voided struct {
	Token       string `json:"purchaseToken"`
	OrderID     string `json:"orderId"`
	ProductType int    `json:"productType"`
	RefundType  int    `json:"refundType"`
	Time        number `json:"voidedTimeMillis"`
	// Units is zero where all that was left went back.
	Units int64 `json:"voidedQuantity"`
}

const (
	ofSubscription = 1
	ofOneTime      = 2
	partOfQuantity = 2
	// voidsKept is half a day less than Google lists them for. It refuses an older start, however long a run has taken.
	voidsKept = 59 * 12 * time.Hour
)

func (v *voided) notified(at time.Time) ([]billing.Copy, error) {
	switch {
	case at.IsZero():
		return nil, errors.New("the void has no time")
	case v.ProductType == ofSubscription:
		return v.payment(at), nil
	case v.ProductType != ofOneTime:
		return nil, errors.New("the void is of a type of product that this release does not know")
	case v.RefundType == partOfQuantity:
		// It does not say of how many, and a read does.
		return []billing.Copy{named(billing.Order, v.Token)}, nil
	}
	return v.refund(at), nil
}

// payment leaves the subscription to a read, since the void may be of a renewal long past.
func (v *voided) payment(at time.Time) []billing.Copy {
	subscription := named(billing.Subscription, v.Token)
	if v.OrderID == "" {
		return []billing.Copy{subscription}
	}
	return []billing.Copy{{
		Ref: billing.Ref{Kind: billing.Order, ID: v.OrderID}, Version: at, State: &billing.State{Status: billing.Refunded, ProviderStatus: "voided"},
		Facts: billing.Facts{Billing: billing.Recurring, SubscriptionID: subscription.ID},
	}, subscription}
}

// refund is an object of its own, so that it stands whatever a read of its purchase says.
func (v *voided) refund(at time.Time) []billing.Copy {
	order := named(billing.Order, v.Token)
	refund := billing.Copy{
		Ref: billing.Ref{Kind: billing.Refund, ID: "void:" + order.ID}, Version: at,
		State: &billing.State{Status: billing.Refunded, ProviderStatus: "voided"}, Facts: billing.Facts{OrderID: order.ID},
	}
	if v.Units > 0 {
		refund.ID += fmt.Sprintf(":%d", v.Time)
		refund.State.Status, refund.State.Units = billing.Succeeded, v.Units
	}
	return []billing.Copy{refund, order}
}

// Listings has no list of purchases or of notifications to go by.
func (*client) Listings(scope provider.Scope) []provider.Listing {
	voids := provider.Listing{Kind: billing.Refund, Filter: strconv.FormatInt(scope.From(voidsKept).UnixMilli(), 10)}
	switch {
	case scope.Subject == "":
		return []provider.Listing{voids, {Kind: billing.Subscription, Running: true}}
	case slices.ContainsFunc(scope.Purchases, func(ref billing.Ref) bool { return ref.Kind == billing.Order }):
		// A product that was refunded may still read as purchased, and voids cannot be asked for by token.
		return append(scope.Singly(), voids)
	}
	return scope.Singly()
}

func (c *client) List(ctx context.Context, l provider.Listing, cursor string) (page provider.Page, err error) {
	if l.Single() {
		return provider.ListOne(ctx, l, c, nil)
	}
	// By default Google leaves out subscriptions, and refunds of a part.
	request := provider.Request{
		Resource: "voided purchases", Path: c.path("voidedpurchases"),
		Query: url.Values{"startTime": {l.Filter}, "type": {"1"}, "includeQuantityBasedPartialRefund": {"true"}},
	}
	if cursor != "" {
		request.Query.Set("token", cursor)
	}
	var answer struct {
		Rows  []json.RawMessage `json:"voidedPurchases"`
		Pages struct {
			Next string `json:"nextPageToken"`
		} `json:"tokenPagination"`
	}
	err = c.api.Do(ctx, request, provider.Into(&answer))
	page.Next, page.Rows = answer.Pages.Next, make([]provider.Row, len(answer.Rows))
	for i := 0; i < len(answer.Rows) && err == nil; i++ {
		page.Rows[i], err = c.rowOf(ctx, answer.Rows[i])
	}
	return page, err
}

// rowOf takes a token that is no known subscription's for a one-time purchase's, since a row does not say.
func (c *client) rowOf(ctx context.Context, text []byte) (row provider.Row, err error) {
	var v voided
	if row.Err = provider.Decode(text, &v); row.Err != nil {
		return row, nil //nolint:nilerr // One row's fault does not spoil the others.
	}
	subscription, err := c.records.Handle(ctx, named(billing.Subscription, v.Token).Ref)
	copies := v.refund(v.Time.time())
	if subscription != "" {
		copies = v.payment(v.Time.time())
	}
	if provider.ValidID(copies[0].ID) {
		row.ID = copies[0].ID
	}
	row.Observation, row.Err = checked(copies...)
	return row, err
}
