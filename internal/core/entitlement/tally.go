package entitlement

import (
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Tally is all that a subject holds at one moment, and where each part comes from.
type Tally struct {
	Totals
	Sources []Source
	// Terms are those of the purchases that last for a time, whether past, present or to come.
	Terms []Term
}

// Source is a holding, and what gives it.
type Source struct {
	Holding
	// Purchase is an ID. Where it is zero, Grant is a place among the grants.
	Purchase int64
	Grant    int
}

// Tally counts a subject's purchases, and those of its grants that have not been revoked.
func (c *Catalog) Tally(purchases []Purchase, grants []Grant, now time.Time) (t Tally) {
	t.Terms = c.Terms(purchases, now)
	for _, p := range purchases {
		part := c.Part(p, now)
		if part.timed {
			part = c.within(part, p, t.Terms, now)
		}
		t.Replace(Part{}, part)
		for _, h := range part.held {
			t.Sources = append(t.Sources, Source{Holding: h, Purchase: p.ID})
		}
	}
	for _, term := range t.Terms {
		for _, feature := range c.featuresOf(term) {
			t.lastUntil(feature, term.Until)
		}
	}
	for i, g := range grants {
		if !c.Declares(g) || !g.Runs(now) {
			continue
		}
		t.OnTrial = t.OnTrial || g.Trial
		if g.Trial && c.Bought(purchases, g.Plan) {
			t.Until = billing.Earliest(t.Until, g.Until)
			continue
		}
		g.Holding = c.granted(g)
		t.hold([]Holding{g.Holding}, g.Until)
		t.Sources = append(t.Sources, Source{Holding: g.Holding, Grant: i})
		for feature := range t.Lasts {
			if c.Gives(g.Holding, feature).Granted {
				t.lastUntil(feature, g.Until)
			}
		}
	}
	return t
}

// Bought reports whether a subject has ever bought in a plan's group. A provider's trial
// counts, and so does a purchase that has ended or was refunded. One that was never paid does not.
func (c *Catalog) Bought(purchases []Purchase, plan string) bool {
	return slices.ContainsFunc(purchases, func(p Purchase) bool { return slices.Contains(c.boughtIn(p), c.GroupOf(plan)) })
}

func (c *Catalog) boughtIn(p Purchase) (groups []string) {
	conn := c.Connections[p.Connection]
	if !conn.IsPurchase(p.Object) || p.Object.State.Status.Unpaid() || !p.Object.Counts(conn.Rules) {
		return nil
	}
	for _, item := range p.Object.Items() {
		if offer, ok := conn.OfferOf(p.Object.Kind, item); ok {
			groups = append(groups, c.GroupOf(offer.Plan))
		}
	}
	return groups
}
