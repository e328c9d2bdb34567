package entitlement

import (
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
)

// Grant is a plan, or one feature's value, given by an operator or as a trial. An
// operator's combines like a purchase.
type Grant struct {
	Holding
	// Until is the first instant without it, or zero for no end.
	Until time.Time `json:"until,omitzero"`

	ID        int64     `json:"-"`
	CreatedAt time.Time `json:"-"`
}

// granted returns the holding of a grant.
func (c *Catalog) granted(g Grant) Holding {
	h := g.Holding
	h.Dated = !g.Until.IsZero()
	switch {
	case !c.metered(h):
	case h.Trial:
		h.Origin = Origin{ID: ids.Grant.Format(g.ID), Since: unixMicro(g.CreatedAt)}
	case h.Pack || c.Plans[h.Plan].AddOn:
		h.Pack, h.Origin = true, Origin{ID: ids.Grant.Format(g.ID), Since: unixMicro(g.CreatedAt), Until: unixMicro(g.Until)}
	}
	return h
}

// Declares reports whether the catalog has what a grant gives.
func (c *Catalog) Declares(g Grant) bool {
	_, plan := c.Plans[g.Plan]
	_, feature := c.Features[g.Feature]
	return plan || feature
}

// Runs reports whether a grant's end is still to come.
func (g Grant) Runs(now time.Time) bool { return g.Until.IsZero() || now.Before(g.Until) }

// Counts reports whether a grant that has not been revoked gives anything now, to a subject
// with these purchases. A trial gives way to any purchase in its group.
func (c *Catalog) Counts(g Grant, purchases []Purchase, now time.Time) bool {
	return c.Declares(g) && g.Runs(now) && (!g.Trial || !c.Bought(purchases, g.Plan))
}
