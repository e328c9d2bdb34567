package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/store"
)

// payments returns the orders of each subscription, by its id and oldest first.
func (s objects) payments() map[int64][]*store.Object {
	found := map[int64][]*store.Object{}
	for _, id := range slices.Sorted(maps.Keys(s.byID)) {
		o := s.byID[id]
		if above := s.above(o); o.Kind == billing.Order && o.Known() && o.Facts.Billing != billing.OneTime && above != nil {
			found[above.ID] = append(found[above.ID], o)
		}
	}
	return found
}

// payments says what became of a subscription's money, which its status does not show.
func payments(o *store.Object, orders []*store.Object, disputed bool) string {
	var sentences []string
	for _, order := range orders {
		fate := fateOf(order)
		if fate == "" {
			continue
		}
		if money := order.State.Money; money.Currency != "" {
			fate = fmt.Sprintf("of %s %s", pricing.Format(money.Amount, strings.ToUpper(money.Currency)), fate)
		}
		sentences = append(sentences, fmt.Sprintf("Its payment %s (%s).", fate, order.Ref))
	}
	if disputed && o.Kind == billing.Subscription {
		sentences = append(sentences, "One of its payments is disputed.")
	}
	if len(sentences) > 0 && o.Live() {
		sentences = append(sentences, "That alone does not end a subscription.")
	}
	if o.State.CollectionPaused && o.Live() {
		sentences = append(sentences, "The provider has paused collecting its payments, which does not end its access.")
	}
	return strings.Join(sentences, " ")
}

func fateOf(order *store.Object) string {
	switch {
	case order.RefundedInFull():
		return "was refunded in full"
	case order.DisputeLost():
		return "was charged back"
	case order.State.Status == billing.PartiallyRefunded || slices.ContainsFunc(order.Adjustments, tookMoneyBack):
		return "was refunded in part"
	}
	return ""
}
