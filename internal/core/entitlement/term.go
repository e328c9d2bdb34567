package entitlement

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// lastDate is the latest that RFC 3339 can write.
var lastDate = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)

// Term is the time for which a one-time purchase gives a plan, or one of its features.
type Term struct {
	Purchase int64
	Holding
	// Until is the first instant without it.
	From, Until time.Time
}

// Runs reports whether a moment is within the term.
func (t Term) Runs(now time.Time) bool { return !now.Before(t.From) && now.Before(t.Until) }

// timed reports whether a one-time purchase of the plan gives anything only for a time.
func (p Plan) timed() bool { return p.Lasts > 0 || len(p.FeaturesLast) > 0 }

// lengths returns how long each feature lasts, and the plan itself under "".
func (p Plan) lengths() map[string]time.Duration {
	lengths := maps.Collect(maps.All(p.FeaturesLast))
	if p.Lasts > 0 {
		lengths[""] = p.Lasts
	}
	return lengths
}

func paidAt(p Purchase) time.Time {
	payment, _ := p.Object.Payment()
	return payment.PaidAt.UTC().Truncate(time.Second)
}

// Terms lays the purchases of each plan end to end, oldest first, so that one who renews
// early loses no days. A refunded purchase drops out, and the later ones move up.
func (c *Catalog) Terms(purchases []Purchase, now time.Time) (terms []Term) {
	type order struct {
		Purchase
		held []Holding
	}
	var orders []order
	for _, p := range purchases {
		if p.Object.Kind != billing.Order {
			continue
		}
		if held, _ := c.holdings(p, now); slices.ContainsFunc(held, func(h Holding) bool { return c.Plans[h.Plan].timed() }) {
			orders = append(orders, order{p, held})
		}
	}
	slices.SortFunc(orders, func(a, b order) int {
		return cmp.Or(paidAt(a.Purchase).Compare(paidAt(b.Purchase)), cmp.Compare(a.Connection, b.Connection), cmp.Compare(a.Object.ID, b.Object.ID))
	})
	type chain struct{ plan, feature string }
	ends := map[chain]time.Time{}
	for _, o := range orders {
		p := o.Purchase
		for _, h := range o.held {
			lengths := c.Plans[h.Plan].lengths()
			for _, feature := range slices.Sorted(maps.Keys(lengths)) {
				t := Term{Purchase: p.ID, Holding: h}
				t.Only, t.Once, t.Dated = feature, feature == "", true
				before := ends[chain{h.Plan, feature}]
				t.From = slices.MaxFunc([]time.Time{paidAt(p), before}, time.Time.Compare)
				t.Until = billing.Earliest(t.From.Add(lengths[feature]), lastDate)
				// A provider's clock may be ahead, and a buyer must not wait for Paidup's.
				if !before.After(now) {
					t.From = billing.Earliest(t.From, now)
				}
				if h.Pack {
					// Whoever has run out buys another pack, and must not wait for the last to end.
					t.Origin.Until = unixMicro(t.Until)
				} else {
					ends[chain{h.Plan, feature}] = t.Until
				}
				terms = append(terms, t)
			}
		}
	}
	return terms
}

// within cuts a purchase's part down to its terms.
func (c *Catalog) within(part Part, p Purchase, terms []Term, now time.Time) Part {
	whole := part.held
	part.held, part.plans = nil, nil
	for _, h := range whole {
		if plan := c.Plans[h.Plan]; plan.Lasts == 0 {
			h.Once = plan.timed()
			part.held, part.plans = append(part.held, h), append(part.plans, c.GroupOf(h.Plan))
		}
	}
	for _, t := range terms {
		switch {
		case t.Purchase != p.ID || !now.Before(t.Until):
			continue
		case t.Runs(now):
			part.held, part.until = append(part.held, t.Holding), billing.Earliest(part.until, t.Until)
		default:
			part.until = billing.Earliest(part.until, t.From)
		}
		if t.Only == "" {
			part.plans = append(part.plans, c.GroupOf(t.Plan))
		}
	}
	part.plans = slices.Compact(slices.Sorted(slices.Values(part.plans)))
	return part
}

func (c *Catalog) featuresOf(t Term) (features []string) {
	for feature := range c.Plans[t.Plan].Features {
		if c.Gives(t.Holding, feature).Granted {
			features = append(features, feature)
		}
	}
	return features
}
