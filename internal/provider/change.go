package provider

import (
	"context"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
)

// Changer changes subscriptions. Its methods return the subscription as the change left it.
type Changer interface {
	ChangeRules() ChangeRules
	ChangeItem(ctx context.Context, c ItemChange) (billing.Observation, error)
	// SetCancellation schedules the end for that of the period or, with false, undoes that.
	SetCancellation(ctx context.Context, subscriptionID string, cancel bool, key string) (billing.Observation, error)
}

// ChangeRules say what a provider can be asked.
type ChangeRules struct {
	Prorations []Proration
	// OneAtATime is true where a product and a quantity cannot change in one call.
	OneAtATime bool
}

// Previewer tells what a change would cost, and changes nothing.
type Previewer interface {
	PreviewChange(ctx context.Context, c ItemChange) (Cost, error)
}

// Proration is how a change in mid-period is billed. The zero value leaves it to the provider.
type Proration string

// The prorations.
const (
	// ProrateNow charges the difference at once, and changes nothing if that fails.
	ProrateNow Proration = "now"
	// ProrateNextInvoice adds the difference to the next bill.
	ProrateNextInvoice Proration = "next_invoice"
	// ProrateNever bills nothing for the rest of the period.
	ProrateNever Proration = "none"
	// ProrateNextPeriod has the change itself wait for the next period.
	ProrateNextPeriod Proration = "next_period"
)

// ItemChange is a change to one item of a subscription.
type ItemChange struct {
	SubscriptionID string
	// Item is the most exact id of the item as it is now.
	Item string
	// Product and Quantity are zero where they were not asked for.
	Product  string
	Quantity int64
	// Counted is true where the new product's plan gives by quantity.
	Counted   bool
	Proration Proration
	// Key is the same only in a repeat of this very change.
	Key string
}

// QuantityAfter is for a provider that multiplies any price by the quantity. There, a
// team's ten seats must not become ten times the price of a plan that has none.
func (c ItemChange) QuantityAfter(present int64) int64 {
	switch {
	case c.Quantity > 0:
		return c.Quantity
	case c.Counted:
		return max(present, 1)
	}
	return 1
}

// Cost is what a change would be billed, after any credit. What the provider cannot tell is nil.
type Cost struct {
	DueNow, NextTotal *int64
	// Currency is in lower case, or empty where there is no bill.
	Currency string
}

// A provider's refusals of a change.
var (
	ErrCanceled = fault.New(fault.Conflict, "subscription_canceled",
		"the subscription is cancelled; if it has not ended yet, undo that with cancel_at_period_end false first")
	ErrNotCanceled   = fault.New(fault.Conflict, "not_canceled", "no cancellation is scheduled, so there is none to undo")
	ErrEnded         = fault.New(fault.Conflict, "subscription_ended", "the subscription has ended; make a new checkout")
	ErrPaymentFailed = fault.New(fault.PaymentRequired, "payment_failed", "the payment for the change failed, so it was not made; the buyer can update their card in the portal")
	ErrLocked        = fault.New(fault.Conflict, "subscription_locked", "the provider is working on this subscription; try again in a moment")
	ErrPlanRefused   = fault.New(fault.Conflict, "plan_change_refused", "the provider cannot move this subscription to that offer; paidup doctor shows both products")
	ErrItemGone      = fault.New(fault.Conflict, "subscription_changed", "the subscription has just been changed at the provider; look at it again in a few seconds")
)
