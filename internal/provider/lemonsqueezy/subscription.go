package lemonsqueezy

import (
	"cmp"
	"errors"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// longestRetries covers the two weeks for which a failed renewal is tried again.
const longestRetries = 15 * 24 * time.Hour

type subscriptionAttributes struct {
	OrderID   id `json:"order_id,omitzero"`
	VariantID id `json:"variant_id,omitzero"`
	// SubscriptionItem can be null, as in a free trial.
	SubscriptionItem struct {
		Quantity  *int64    `json:"quantity"`
		UpdatedAt time.Time `json:"updated_at"`
	} `json:"first_subscription_item,omitzero"`
	Pause struct {
		Mode      string    `json:"mode"`
		ResumesAt time.Time `json:"resumes_at"`
	} `json:"pause,omitzero"`
	TrialEndsAt time.Time `json:"trial_ends_at,omitzero"`
	// RenewsAt is the next attempt to charge, which is a retry while past due.
	RenewsAt time.Time `json:"renews_at,omitzero"`
	EndsAt   time.Time `json:"ends_at,omitzero"`
}

// A "cancelled" subscription is paid up until its end, and a "free" pause goes on
// serving without charge.
var subscriptionStatuses = provider.Statuses{
	"on_trial": billing.Trialing, "active": billing.Active, "cancelled": billing.Active, "past_due": billing.PastDue,
	"paused:free": billing.Active, "paused:void": billing.Paused, "paused": billing.Paused,
	"unpaid": billing.Ended, "expired": billing.Ended,
}

// subscription completes a subscription's copy, and tells its first order, which
// does not say so itself, that it was no lifetime purchase.
func (a *attributes) subscription(c billing.Copy) ([]billing.Copy, error) {
	status := a.Status
	if status == "paused" && a.Pause.Mode != "" {
		status += ":" + a.Pause.Mode
	}
	state := billing.State{
		Status: subscriptionStatuses.Of(status), ProviderStatus: status,
		StartedAt: a.CreatedAt.UTC(), PeriodEnd: a.RenewsAt.UTC(), EndsAt: a.EndsAt.UTC(),
	}
	state.Items, state.Lacks = items(a.VariantID, a.SubscriptionItem.Quantity)

	switch status {
	case "on_trial":
		state.PeriodEnd = cmp.Or(a.TrialEndsAt.UTC(), state.PeriodEnd)
	case "cancelled":
		state.EndsAt = cmp.Or(state.EndsAt, state.PeriodEnd)
		if state.EndsAt.IsZero() {
			return nil, errors.New("the subscription is cancelled, but does not say when it ends")
		}
		// The end is what was paid for, and lapse_after must not come before it.
		state.PeriodEnd = state.EndsAt
		if !a.TrialEndsAt.Before(state.EndsAt) {
			state.Status = billing.Trialing
		}
	case "paused:free":
		state.PeriodEnd = latest(a.RenewsAt, a.Pause.ResumesAt)
	case "past_due":
		// Nothing says when the period began. The earliest that it can have tells
		// when a failure is too old to be this one, and a recovery may have been lost.
		state.PeriodStart = c.Version.Add(-longestRetries)
	case "expired":
		// Unlike "unpaid", it cannot be reactivated.
		state.Final = true
	}

	c.Kind, c.State = billing.Subscription, &state
	if a.OrderID == "" {
		return []billing.Copy{c}, nil
	}
	return []billing.Copy{c, {
		Ref:   billing.Ref{Kind: billing.Order, ID: string(a.OrderID)},
		Facts: billing.Facts{CustomerID: c.Facts.CustomerID, Billing: billing.Recurring, SubscriptionID: c.ID},
	}}, nil
}
