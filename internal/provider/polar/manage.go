package polar

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
)

func (c *client) OpenPortal(ctx context.Context, customerID, returnURL string) (provider.PortalSession, error) {
	body := struct {
		CustomerID string `json:"customer_id"`
		MemberID   string `json:"member_id,omitempty"`
		ReturnURL  string `json:"return_url,omitempty"`
	}{CustomerID: customerID, ReturnURL: returnURL}
	var session struct {
		URL       string    `json:"customer_portal_url"`
		ExpiresAt time.Time `json:"expires_at"`
	}
	request := provider.Request{Resource: "customer_sessions", Method: http.MethodPost, Path: "/v1/customer-sessions/", Body: &body}
	decode := func(answer []byte) error {
		if err := provider.Decode(answer, &session); err != nil || session.URL != "" {
			return err
		}
		return errors.New(`it lacks "customer_portal_url"`)
	}
	err := c.api.Do(ctx, request, decode)
	if provider.RefusalOf(err).Field == "member_id" {
		// Whoever buys seats becomes a team, whose sessions belong to a member.
		body.MemberID, err = c.owner(ctx, customerID)
		if err == nil {
			err = c.api.Do(ctx, request, decode)
		}
	}
	if provider.RefusalOf(err).Field == "customer_id" {
		err = fault.New(fault.NotFound, "no_customer", "the provider no longer has this subject's customer, so there is no portal")
	}
	return provider.PortalSession{URL: session.URL, ExpiresAt: session.ExpiresAt.UTC()}, err
}

func (c *client) owner(ctx context.Context, customerID string) (string, error) {
	var members listPage[struct {
		ID   string `json:"id"`
		Role string `json:"role"`
	}]
	err := c.api.Do(ctx, provider.Request{
		Resource: "members", Path: "/v1/customers/" + url.PathEscape(customerID) + "/members", Query: url.Values{"role": {"owner"}, "limit": {pageSize}},
	}, members.decode)
	if err != nil {
		return "", err
	}
	for _, m := range *members.Items {
		if m.Role == "owner" {
			return m.ID, nil
		}
	}
	return "", fault.New(fault.Conflict, "portal_unavailable", "the team has no owner at the provider; give it one there")
}

var errNotCanceled = fault.New(fault.Conflict, "not_canceled", "no cancellation is scheduled, so there is none to undo")

// changeRefusals maps Polar's error names to Paidup's codes.
var changeRefusals = map[string]error{
	"NotASeatBasedSubscription":        provider.ErrNotPerSeat,
	"BelowMinimumSeats":                provider.ErrQuantityOutOfRange,
	"AboveMaximumSeats":                provider.ErrQuantityOutOfRange,
	"NotAUnitBasedSubscription":        provider.ErrNotPerSeat,
	"BelowMinimumUnits":                provider.ErrQuantityOutOfRange,
	"AboveMaximumUnits":                provider.ErrQuantityOutOfRange,
	"SubscriptionNotScheduledToCancel": errNotCanceled,
	"AlreadyCanceledSubscription": fault.New(fault.Conflict, "subscription_canceled",
		"the subscription is cancelled; if it has not ended yet, undo that with cancel_at_period_end false first"),
	"SeatsAlreadyAssigned": fault.New(fault.Conflict, "seats_assigned", "more seats than that are assigned at the provider; free some in the portal first"),
	"PaymentFailed":        fault.New(fault.PaymentRequired, "payment_failed", "the payment for the change failed, so nothing changed; the buyer can update their card in the portal"),
	"SubscriptionLocked":   fault.New(fault.Conflict, "subscription_locked", "the provider is working on this subscription; try again in a moment"),
}

func (c *client) ChangeSubscription(ctx context.Context, change provider.SubscriptionChange) (s billing.Observation, err error) {
	body := struct {
		Seats             int64  `json:"seats,omitempty"`
		Units             int64  `json:"units,omitempty"`
		ProductID         string `json:"product_id,omitempty"`
		CancelAtPeriodEnd *bool  `json:"cancel_at_period_end,omitempty"`
	}{Seats: change.Quantity, ProductID: change.Product, CancelAtPeriodEnd: change.CancelAtPeriodEnd}
	if change.Quantity > 0 {
		counted, err := c.countingOf(ctx, change.Current, false)
		if err != nil {
			return s, err
		}
		if counted.units {
			body.Seats, body.Units = 0, change.Quantity
		}
	}
	ref := billing.Ref{Kind: billing.Subscription, ID: change.SubscriptionID}
	s, err = c.object(ctx, http.MethodPatch, ref, body)

	refused, undo := provider.RefusalOf(err), change.CancelAtPeriodEnd != nil && !*change.CancelAtPeriodEnd
	switch {
	case changeRefusals[refused.Code] != nil:
		err = changeRefusals[refused.Code]
	case refused.Status == http.StatusGone:
		err = fault.New(fault.Conflict, "subscription_ended", "the subscription has ended; make a new checkout")
	case refused.Status == http.StatusBadRequest && undo:
		err = errNotCanceled
	case refused.Field == "product_id":
		err = fault.New(fault.Conflict, "plan_change_refused", "the provider cannot move this subscription to that offer; paidup doctor shows both products")
	case refused.Field == "seats" || refused.Field == "units":
		err = provider.ErrQuantityOutOfRange
	}
	return s, err
}
