package entitlement

import (
	"time"
)

// Grant is a plan, or one feature's value, given by an operator or as a trial. An
// operator's combines like a purchase.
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

// Runs reports whether a grant's end is still to come.
func (g Grant) Runs(now time.Time) bool { return g.Until.IsZero() || now.Before(g.Until) }
