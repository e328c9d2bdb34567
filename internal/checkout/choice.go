package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
)

// maxChangeQuantity only keeps nonsense from the provider, which knows the real bounds.
const maxChangeQuantity = 1_000_000_000

// change is a request that has been checked, in the provider's terms.
type change struct {
	purchase     ledger.Purchase
	entitlements entitlement.Entitlements
	changer      provider.Changer
	// Either may be nil.
	item   *provider.ItemChange
	cancel *bool
	// quantity is the item's, before the change.
	quantity int64
}

func (s *Shop) changeFor(ctx context.Context, subject string, r ChangeRequest) (c change, err error) {
	changesItem := r.Quantity != nil || r.Plan != "" || r.Offer != ""
	switch {
	case !changesItem && r.CancelAtPeriodEnd == nil:
		return c, invalid("ask for a change: quantity, plan, offer or cancel_at_period_end")
	case !changesItem && (r.Proration != "" || r.FromPlan != ""):
		return c, invalid("proration and from_plan go with quantity, plan or offer; a cancellation ends the whole subscription, and bills nothing")
	}
	held, err := s.Ledger.Subject(ctx, subject)
	if err != nil {
		return c, err
	}
	c.entitlements, c.cancel = held.Entitlements, r.CancelAtPeriodEnd
	c.purchase, err = subscriptionAmong(held.Purchases, r.Purchase)
	if err != nil {
		return c, err
	}
	if err := s.checkNotInStore(c.purchase, "change subscriptions"); err != nil {
		return c, err
	}
	c.changer, err = able(s, c.purchase.Connection, "change subscriptions", func(c provider.Capabilities) provider.Changer { return c.Changer })
	if err != nil || !changesItem {
		return c, err
	}
	prorations := c.changer.ChangeRules().Prorations
	if r.Proration != "" && !slices.Contains(prorations, provider.Proration(r.Proration)) {
		return c, invalid("proration: %s has no %.40q; name one of %s, or leave it out",
			s.Providers[c.purchase.Connection].Name, r.Proration, strings.Trim(fmt.Sprintf("%q", prorations), "[]"))
	}
	item, err := itemOf(c.purchase, r)
	if err := errors.Join(err, checkQuantity(r.Quantity, maxChangeQuantity)); err != nil {
		return c, err
	}
	c.quantity = item.Quantity
	c.item, err = s.itemChange(ctx, c.purchase, item, r)
	return c, err
}

var errNoSubscription = fault.New(fault.NotFound, "no_subscription", "the subject has no such running subscription; make a checkout")

// subscriptionAmong picks among those that have not ended: one whose grace is over can
// still be cancelled.
func subscriptionAmong(purchases []ledger.Purchase, id string) (ledger.Purchase, error) {
	found := slices.DeleteFunc(purchases, func(p ledger.Purchase) bool {
		return p.Kind != billing.Subscription || p.Status == billing.Ended || p.Status == billing.NeverPaid || unbilled(p) ||
			id != "" && id != p.ID && id != p.ProviderID
	})
	switch {
	case len(found) == 0:
		return ledger.Purchase{}, errNoSubscription
	case len(found) > 1:
		return ledger.Purchase{}, invalid("purchase: the subject has several subscriptions; name one, such as %s or %s", found[0].ID, found[1].ID)
	}
	return found[0], nil
}

// itemOf returns the item that a request is about: the one whose plan it names, or else the
// only one that has a plan. Others, such as a fee, are left alone.
func itemOf(p ledger.Purchase, r ChangeRequest) (ledger.Item, error) {
	byPlan := map[string][]ledger.Item{}
	for _, item := range p.Items {
		if item.Plan != "" {
			byPlan[item.Plan] = append(byPlan[item.Plan], item)
		}
	}
	plan, candidates := r.FromPlan, p.Items
	if plan == "" && byPlan[r.Plan] != nil {
		plan = r.Plan
	}
	if plan != "" || len(byPlan) > 0 {
		plan, err := choose("from_plan", plan, byPlan)
		if err != nil {
			return ledger.Item{}, err
		}
		candidates = byPlan[plan]
	}
	if len(candidates) != 1 {
		return ledger.Item{}, fault.New(fault.Conflict, "ambiguous_item",
			"the subscription has %d items that this could mean; give each a plan of its own, or change it at the provider", len(candidates))
	}
	return candidates[0], nil
}

func (s *Shop) itemChange(ctx context.Context, p ledger.Purchase, item ledger.Item, r ChangeRequest) (*provider.ItemChange, error) {
	c := &provider.ItemChange{SubscriptionID: p.ProviderID, Item: cmp.Or(item.Price, item.Product), Proration: provider.Proration(r.Proration)}
	// Another offer is another interval, and a bill, so it is never chosen unasked.
	plan, offer := cmp.Or(r.Plan, item.Plan), cmp.Or(r.Offer, item.Offer)
	if r.Quantity != nil {
		c.Quantity = *r.Quantity
	}
	switch {
	case c.Quantity > item.Quantity && plan == "":
		return nil, unavailable("no plan names product %q, so more of it would give nothing; name it under a plan's products and restart", item.Product)
	case c.Quantity > 0 && plan == item.Plan && offer == item.Offer:
		// More seats keep a price that is no longer on sale.
		return c, nil
	}
	o, err := s.offer(ctx, plan, p.Connection, offer)
	if o.name == entitlement.OnceOffer {
		err = errors.Join(err, invalid("offer: a subscription cannot become a one-time purchase; make a checkout"))
	}
	if err != nil {
		return nil, err
	}
	revision, err := s.Ledger.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	features := slices.Collect(maps.Values(revision.Plans[plan].Features))
	c.Product, c.Counted = o.product, plan == item.Plan || revision.Plans[plan].AddOn || slices.ContainsFunc(features, func(v entitlement.Value) bool { return v.Quantity })
	return c, nil
}
