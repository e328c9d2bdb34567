package stripe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
)

var prorations = map[provider.Proration]string{
	provider.ProrateNow: "always_invoice", provider.ProrateNextInvoice: "create_prorations", provider.ProrateNever: "none",
}

func (c *client) ChangeRules() provider.ChangeRules {
	return provider.ChangeRules{Prorations: slices.Sorted(maps.Keys(prorations))}
}

// running reads a subscription that is about to be changed.
func (c *client) running(ctx context.Context, id string) (*subscription, error) {
	s := new(subscription)
	seen, err := c.fetch(ctx, subscriptions, id, s, false)
	if err == nil && seen.Copies[0].State.Final {
		err = provider.ErrEnded
	}
	return s, err
}

// itemForm returns the subscription, and the fields of a change to it, each as key names it.
func (c *client) itemForm(ctx context.Context, change provider.ItemChange, key func(field string) string) (*subscription, url.Values, error) {
	s, err := c.running(ctx, change.SubscriptionID)
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(s.Items.Data, func(l line) bool { return l.Price.ID == change.Item })
	if i < 0 {
		return nil, nil, provider.ErrItemGone
	}
	item := s.Items.Data[i]
	before := *cmp.Or(item.Price.Recurring, &recurrence{})
	billed := before
	if change.Product != "" {
		billed, err = c.recurrenceOf(ctx, change.Product)
	}
	switch {
	case err != nil:
		return nil, nil, err
	case billed.metered() && change.Quantity > 0:
		return nil, nil, provider.ErrNotPerSeat
	}
	proration := cmp.Or(change.Proration, provider.ProrateNextInvoice)
	if proration == provider.ProrateNextInvoice && s.Status != "trialing" && (billed.Interval != before.Interval || billed.Count != before.Count) {
		// Flexible billing mode keeps the billing date, so the next invoice could be a year away.
		proration = provider.ProrateNow
	}
	// Without the item's id, Stripe would add the price beside the old one.
	form := url.Values{key("items") + "[0][id]": {item.ID}, key("proration_behavior"): {prorations[proration]}}
	if change.Product != "" {
		form.Set(key("items")+"[0][price]", change.Product)
	}
	if !billed.metered() {
		form.Set(key("items")+"[0][quantity]", strconv.FormatInt(change.QuantityAfter(item.item().Quantity), 10))
	}
	return s, form, nil
}

func (c *client) ChangeItem(ctx context.Context, change provider.ItemChange) (billing.Observation, error) {
	s, form, err := c.itemForm(ctx, change, func(field string) string { return field })
	if err != nil {
		return billing.Observation{}, err
	}
	// By default an upgrade stands although its payment failed.
	form.Set("payment_behavior", "error_if_incomplete")
	seen, err := c.update(ctx, s.ID, form, change.Key)
	// The form depends on the item as it is, so that of a repeat can differ from the first.
	if errors.Is(err, errKeyReused) && slices.ContainsFunc(s.Items.Data, func(l line) bool {
		return l.Price.ID == cmp.Or(change.Product, change.Item) && (change.Quantity == 0 || l.item().Quantity == change.Quantity)
	}) {
		return c.fetch(ctx, subscriptions, s.ID, new(subscription), true)
	}
	return seen, err
}

func (c *client) SetCancellation(ctx context.Context, id string, cancel bool, key string) (billing.Observation, error) {
	s, err := c.running(ctx, id)
	form := url.Values{"cancel_at_period_end": {strconv.FormatBool(cancel)}}
	switch {
	case err != nil:
	case cancel && s.CancelAtPeriodEnd, cancel && s.CancelAt != 0 && s.CancelAt <= s.periodEnd():
		err = provider.ErrCanceled
	case cancel || s.CancelAtPeriodEnd:
	case s.CancelAt == 0:
		err = provider.ErrNotCanceled
	default:
		// The portal sets a date, and leaves the flag false.
		form = url.Values{"cancel_at": {""}}
	}
	if err != nil {
		return billing.Observation{}, err
	}
	return c.update(ctx, id, form, key)
}

func (c *client) update(ctx context.Context, id string, form url.Values, key string) (billing.Observation, error) {
	s, replayed := new(subscription), false
	r := provider.Request{
		Resource: subscriptions + ":write", Method: http.MethodPost, Body: form, Continues: true, Header: http.Header{"Idempotency-Key": {key}},
		OnHeader: func(h http.Header) { replayed = h.Get("Idempotent-Replayed") == "true" },
	}
	seen, err := c.object(ctx, subscriptions, id, s, r)
	if err == nil && replayed {
		// That was the subscription as of the first time.
		return c.fetch(ctx, subscriptions, id, new(subscription), true)
	}
	return seen, changeRefusal(err)
}

func (c *client) PreviewChange(ctx context.Context, change provider.ItemChange) (provider.Cost, error) {
	s, form, err := c.itemForm(ctx, change, func(field string) string { return "subscription_details[" + field + "]" })
	if err != nil {
		return provider.Cost{}, err
	}
	form.Set("subscription", s.ID)
	var next struct {
		Created  seconds `json:"created"`
		Due      *int64  `json:"amount_due"`
		Currency string  `json:"currency"`
	}
	r := provider.Request{Resource: invoices, Method: http.MethodPost, Path: "/v1/" + invoices + "/create_preview", Body: form, Continues: true}
	err = c.api.Do(ctx, r, func(body []byte) error {
		if err := provider.Decode(body, &next); err != nil || next.Due != nil && next.Created > 0 {
			return err
		}
		return errors.New(`it lacks "amount_due" or "created"`)
	})
	if provider.RefusalOf(err).Code == noInvoiceToCome {
		// The subscription ends first.
		return provider.Cost{DueNow: new(int64(0))}, nil
	}
	// Stripe shows only the first invoice to come: the change's own, or else the renewal's.
	if next.Created < s.periodEnd() {
		return provider.Cost{DueNow: next.Due, Currency: next.Currency}, changeRefusal(err)
	}
	return provider.Cost{DueNow: new(int64(0)), NextTotal: next.Due, Currency: next.Currency}, changeRefusal(err)
}

var errKeyReused = fault.New(fault.Invalid, "idempotency_key_reused",
	"this Idempotency-Key was used for another change, or the subscription has changed since; use a new key for each change")

func changeRefusal(err error) error {
	refused := provider.RefusalOf(err)
	switch {
	// What is missing, where no field is named, is a payment method.
	case refused.Status == http.StatusPaymentRequired, refused.Status == http.StatusBadRequest && refused.Code == resourceMissing && refused.Field == "":
		err = provider.ErrPaymentFailed
	case refused.Code == "lock_timeout" || refused.Code == "idempotency_key_in_use":
		err = provider.ErrLocked
	case refused.Code == idempotencyError:
		err = errKeyReused
	case strings.HasSuffix(refused.Field, "[quantity]") || refused.Code == "amount_too_large":
		err = provider.ErrQuantityOutOfRange
	case strings.HasSuffix(refused.Field, "[price]"):
		err = provider.ErrPlanRefused
	}
	return refused.Explain(err)
}
