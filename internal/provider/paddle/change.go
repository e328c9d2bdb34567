package paddle

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
)

var prorations = map[provider.Proration]string{
	provider.ProrateNow: "prorated_immediately", provider.ProrateNextInvoice: "prorated_next_billing_period", provider.ProrateNever: "do_not_bill",
}

func (c *client) ChangeRules() provider.ChangeRules {
	return provider.ChangeRules{Prorations: slices.Sorted(maps.Keys(prorations))}
}

// running reads a subscription that is about to be changed.
func (c *client) running(ctx context.Context, id string) (*subscription, error) {
	s := new(subscription)
	_, err := c.fetch(ctx, billing.Ref{Kind: billing.Subscription, ID: id}, s, provider.Request{})
	if err == nil && s.Status == "canceled" {
		err = provider.ErrEnded
	}
	return s, err
}

type itemsUpdate struct {
	Items     []itemCreate `json:"items"`
	Proration string       `json:"proration_billing_mode"`
	OnFailure string       `json:"on_payment_failure"`
}

// itemsAfter lists every item, since Paddle removes those that are left out.
func (c *client) itemsAfter(ctx context.Context, change provider.ItemChange) (u itemsUpdate, err error) {
	s, err := c.running(ctx, change.SubscriptionID)
	if err != nil {
		return u, err
	}
	// Paddle has no default. This is the one that it also takes for another interval.
	u = itemsUpdate{Proration: prorations[cmp.Or(change.Proration, provider.ProrateNow)], OnFailure: "prevent_change"}
	if s.Status == "trialing" || s.Status == "paused" {
		// There is nothing to prorate, and Paddle refuses to try.
		u.Proration = prorations[provider.ProrateNever]
	}
	err = provider.ErrItemGone
	for _, item := range s.Items {
		after := itemCreate{item.Price.ID, item.Quantity}
		if item.Price.ID == change.Item {
			after, err = itemCreate{cmp.Or(change.Product, change.Item), change.QuantityAfter(item.Quantity)}, nil
		}
		u.Items = append(u.Items, after)
	}
	return u, err
}

func (c *client) ChangeItem(ctx context.Context, change provider.ItemChange) (billing.Observation, error) {
	u, err := c.itemsAfter(ctx, change)
	if err != nil {
		return billing.Observation{}, err
	}
	return c.update(ctx, change.SubscriptionID, http.MethodPatch, "", u)
}

func (c *client) SetCancellation(ctx context.Context, id string, cancel bool, _ string) (none billing.Observation, err error) {
	s, err := c.running(ctx, id)
	// An undo must leave a scheduled pause alone.
	canceled := s.Scheduled.Action == "cancel"
	switch {
	case err != nil:
		return none, err
	case cancel && canceled:
		return none, provider.ErrCanceled
	case cancel:
		from := "next_billing_period"
		if s.Status == "paused" {
			// No period is running whose end could be waited for.
			from = "immediately"
		}
		return c.update(ctx, id, http.MethodPost, "/cancel", struct {
			From string `json:"effective_from"`
		}{from})
	case !canceled:
		return none, provider.ErrNotCanceled
	}
	return c.update(ctx, id, http.MethodPatch, "", struct {
		Scheduled *struct{} `json:"scheduled_change"`
	}{})
}

func changeRequest(id, method, action string, body any) provider.Request {
	return provider.Request{Resource: "subscriptions:write", Method: method, Path: "/subscriptions/" + url.PathEscape(id) + action, Body: body, Continues: true}
}

func (c *client) update(ctx context.Context, id, method, action string, body any) (billing.Observation, error) {
	s, err := c.object(ctx, id, new(subscription), changeRequest(id, method, action, body))
	return s, changeRefusal(err)
}

func (c *client) PreviewChange(ctx context.Context, change provider.ItemChange) (cost provider.Cost, err error) {
	u, err := c.itemsAfter(ctx, change)
	if err != nil {
		return cost, err
	}
	type bill struct {
		Details struct {
			Totals totals `json:"totals"`
		} `json:"details"`
	}
	var preview struct {
		Currency string `json:"currency_code"`
		Now      bill   `json:"immediate_transaction"`
		Next     *bill  `json:"next_transaction"`
	}
	err = c.api.Do(ctx, changeRequest(change.SubscriptionID, http.MethodPatch, "/preview", u), func(body []byte) error {
		if err := unwrap(&preview)(body); err != nil || preview.Currency != "" {
			return err
		}
		return errors.New(`it lacks "currency_code"`)
	})
	cost = provider.Cost{DueNow: &preview.Now.Details.Totals.GrandTotal, Currency: strings.ToLower(preview.Currency)}
	if preview.Next != nil {
		cost.NextTotal = &preview.Next.Details.Totals.GrandTotal
	}
	return cost, changeRefusal(err)
}

var (
	errProration = fault.New(fault.Conflict, "proration_refused",
		`proration: Paddle cannot put off the bill for another interval, or while a cancellation or a pause is scheduled; use "now" or "none"`)
	errPastDue = fault.New(fault.Conflict, "subscription_past_due", "Paddle changes no subscription that is past due; the buyer can pay in the portal first")

	errScheduled = fault.New(fault.Conflict, "change_scheduled", "a pause or a cancellation is scheduled at Paddle, and stands in the way; remove it first")
	errTooLittle = fault.New(fault.Conflict, "proration_refused", `proration: the difference is less than Paddle can charge; use "next_invoice" or "none"`)

	changeRefusals = map[string]error{
		"subscription_locked_pending_changes":                            errScheduled,
		"subscription_update_transaction_balance_less_than_charge_limit": errTooLittle,

		"subscription_payment_declined":                          provider.ErrPaymentFailed,
		"subscription_missing_payment_method_cannot_update":      provider.ErrPaymentFailed,
		"subscription_update_when_canceled":                      provider.ErrEnded,
		"subscription_is_canceled_action_invalid":                provider.ErrEnded,
		"subscription_update_when_past_due":                      errPastDue,
		"subscription_locked_processing":                         provider.ErrLocked,
		"subscription_locked_renewal":                            provider.ErrLocked,
		"subscription_invalid_billing_mode_for_scheduled_change": errProration,
		"subscription_new_items_not_valid":                       provider.ErrPlanRefused,
		"subscription_duplicate_price_ids":                       provider.ErrPlanRefused,
	}
)

func changeRefusal(err error) error {
	refused := provider.RefusalOf(err)
	switch {
	case changeRefusals[refused.Code] != nil:
		err = changeRefusals[refused.Code]
	case refused.Field == "proration_billing_mode":
		err = errProration
	case strings.Contains(refused.Code+refused.Field, "quantity"):
		err = provider.ErrQuantityOutOfRange
	case strings.Contains(refused.Code+refused.Field, "price"):
		err = provider.ErrPlanRefused
	}
	return refused.Explain(err)
}
