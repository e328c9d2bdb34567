package polar

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
)

var prorations = map[provider.Proration]string{
	provider.ProrateNow: "invoice", provider.ProrateNextInvoice: "prorate", provider.ProrateNextPeriod: "next_period",
}

func (c *client) ChangeRules() provider.ChangeRules {
	return provider.ChangeRules{Prorations: slices.Sorted(maps.Keys(prorations)), OneAtATime: true}
}

type subscriptionUpdate struct {
	Seats             int64  `json:"seats,omitempty"`
	Units             int64  `json:"units,omitempty"`
	ProductID         string `json:"product_id,omitempty"`
	Proration         string `json:"proration_behavior,omitempty"`
	CancelAtPeriodEnd *bool  `json:"cancel_at_period_end,omitempty"`
}

func (c *client) ChangeItem(ctx context.Context, change provider.ItemChange) (billing.Observation, error) {
	u := subscriptionUpdate{Seats: change.Quantity, ProductID: change.Product, Proration: prorations[change.Proration]}
	if change.Quantity > 0 {
		counted, err := c.countingOf(ctx, change.Item, false)
		if err != nil {
			return billing.Observation{}, err
		}
		if counted.units {
			u.Seats, u.Units = 0, change.Quantity
		}
	}
	return c.update(ctx, change.SubscriptionID, u)
}

func (c *client) SetCancellation(ctx context.Context, id string, cancel bool, _ string) (billing.Observation, error) {
	s, err := c.update(ctx, id, subscriptionUpdate{CancelAtPeriodEnd: &cancel})
	if provider.RefusalOf(err).Status == http.StatusBadRequest && !cancel {
		err = provider.ErrNotCanceled
	}
	return s, err
}

// changeRefusals maps Polar's error names to Paidup's codes.
var changeRefusals = map[string]error{
	"NotASeatBasedSubscription":        provider.ErrNotPerSeat,
	"BelowMinimumSeats":                provider.ErrQuantityOutOfRange,
	"AboveMaximumSeats":                provider.ErrQuantityOutOfRange,
	"NotAUnitBasedSubscription":        provider.ErrNotPerSeat,
	"BelowMinimumUnits":                provider.ErrQuantityOutOfRange,
	"AboveMaximumUnits":                provider.ErrQuantityOutOfRange,
	"SubscriptionNotScheduledToCancel": provider.ErrNotCanceled,
	"AlreadyCanceledSubscription":      provider.ErrCanceled,
	"PaymentFailed":                    provider.ErrPaymentFailed,
	"SubscriptionLocked":               provider.ErrLocked,
	"SeatsAlreadyAssigned":             fault.New(fault.Conflict, "seats_assigned", "more seats than that are assigned at the provider; free some in the portal first"),
}

func (c *client) update(ctx context.Context, id string, u subscriptionUpdate) (billing.Observation, error) {
	s, err := c.object(ctx, http.MethodPatch, billing.Ref{Kind: billing.Subscription, ID: id}, u)
	refused := provider.RefusalOf(err)
	switch {
	case changeRefusals[refused.Code] != nil:
		err = changeRefusals[refused.Code]
	case refused.Status == http.StatusGone:
		err = provider.ErrEnded
	case refused.Field == "product_id":
		err = fmt.Errorf("%w. Polar never moves one from a product with seats or units to one without", provider.ErrPlanRefused)
	case refused.Field == "seats" || refused.Field == "units":
		err = provider.ErrQuantityOutOfRange
	}
	return s, refused.Explain(err)
}
