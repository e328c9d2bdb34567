package entitlement

import (
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Grant is a plan, or one feature's value, given by an operator. It combines
// like a purchase.
type Grant struct {
	Holding
	// Until is the first instant without it, or zero for no end.
	Until time.Time `json:"until,omitzero"`
}

// Declares reports whether the catalog has what a grant gives.
func (c *Catalog) Declares(g Grant) bool {
	_, plan := c.Plans[g.Plan]
	_, feature := c.Features[g.Feature]
	return plan || feature
}

// Granted is Holdings for grants.
func (c *Catalog) Granted(grants []Grant, now time.Time) (held []Holding, until time.Time) {
	for _, g := range grants {
		if c.Declares(g) && (g.Until.IsZero() || now.Before(g.Until)) {
			held, until = append(held, g.Holding), billing.Earliest(until, g.Until)
		}
	}
	return held, until
}
