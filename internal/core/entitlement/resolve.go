package entitlement

import (
	"math"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Entitlements are a subject's features at one version.
type Entitlements struct {
	Subject string `json:"subject" doc:"The application's own id for whoever holds the entitlements."`
	// Version rises with every change, and is 0 where none records these features: for a
	// subject never seen, and while the database cannot be written.
	Version int64 `json:"version" doc:"Rises with every change; 0 for a subject never seen, and for a change that cannot be recorded yet."`
	// Plans are the plans held, in order; the default plan only where there is no other.
	Plans []string `json:"plans" nullable:"false" doc:"The plans held; the default plan only where there is no other."`
	// Features has an entry for every declared feature.
	Features map[string]Entitlement `json:"features" doc:"Every declared feature, held or not."`
}

// Entitlement is what a subject has of one feature.
type Entitlement struct {
	Granted bool `json:"granted"`
	// Limit is nil for a switch, and for a limit that is unlimited.
	Limit     *int64 `json:"limit,omitempty" doc:"Absent for a switch, and when unlimited."`
	Unlimited bool   `json:"unlimited,omitempty"`
}

// Has reports whether a switch is on or a limit is above zero.
func (e Entitlements) Has(feature string) bool { return e.Features[feature].Granted }

// Allows reports whether the subject may have n of a limit.
func (e Entitlements) Allows(feature string, n int64) bool {
	f := e.Features[feature]
	return f.Unlimited || f.Limit != nil && n <= *f.Limit
}

// Purchase is an object together with the connection that it came through.
type Purchase struct {
	Connection string
	Object     *billing.Object
}

// Holding is one thing that a subject holds: a plan with the quantity bought or,
// from a grant, one feature's value.
type Holding struct {
	Plan     string `json:"plan,omitempty"`
	Quantity int64  `json:"quantity,omitempty"`
	Feature  string `json:"feature,omitempty"`
	Value    Value  `json:"value,omitzero"`
}

func (c *Catalog) valueOf(h Holding, feature string) Value {
	if h.Feature == feature {
		return h.Value
	}
	return c.Plans[h.Plan].Features[feature].of(h.Quantity)
}

// Gives returns what one holding alone gives of a feature.
func (c *Catalog) Gives(h Holding, feature string) Entitlement {
	return c.Features[feature].entitlement(c.valueOf(h, feature))
}

// Holdings returns what the purchases give at now, and the next moment at which
// the clock alone changes that, or zero.
func (c *Catalog) Holdings(purchases []Purchase, now time.Time) (held []Holding, until time.Time) {
	for _, p := range purchases {
		conn := c.Connections[p.Connection]
		access := p.Object.Access(conn.Rules, now)
		if !access.Granted || !conn.IsPurchase(p.Object) {
			continue
		}
		for _, item := range p.Object.Held() {
			if offer, ok := conn.OfferOf(p.Object.Kind, item); ok {
				held = append(held, Holding{Plan: offer.Plan, Quantity: item.Quantity})
				until = billing.Earliest(until, access.End)
			}
		}
	}
	return held, until
}

// Resolve combines all that a subject holds. It leaves Subject and Version for
// the caller to fill in.
func (c *Catalog) Resolve(held []Holding) Entitlements {
	var t Totals
	t.Hold(held, time.Time{})
	return c.Entitle(t)
}

// Entitle is Resolve for what is added up already.
func (c *Catalog) Entitle(t Totals) Entitlements {
	e := Entitlements{Plans: []string{}, Features: make(map[string]Entitlement, len(c.Features))}
	for _, h := range t.Held {
		if h.Plan != "" {
			e.Plans = append(e.Plans, h.Plan)
		}
	}
	if len(e.Plans) == 0 && c.Default != "" {
		e.Plans = append(e.Plans, c.Default)
	}
	slices.Sort(e.Plans)
	e.Plans = slices.Compact(e.Plans)

	for name, feature := range c.Features {
		var total Value
		for _, h := range t.Held {
			value := c.valueOf(h.Holding, name)
			if feature.Sum {
				value = value.times(h.Times)
			}
			total = total.combine(value, feature.Sum)
		}
		// The default plan is a floor, never added to.
		total = total.combine(c.Plans[c.Default].Features[name].of(1), false)
		e.Features[name] = feature.entitlement(total)
	}
	return e
}

func (v Value) of(quantity int64) Value {
	if v.Quantity {
		return Value{Count: max(quantity, 0)}
	}
	return v
}

func (v Value) times(n int64) Value {
	if v.Count > 0 && n > math.MaxInt64/v.Count {
		v.Count = math.MaxInt64
	} else {
		v.Count *= n
	}
	return v
}

func (v Value) combine(w Value, sum bool) Value {
	count := max(v.Count, w.Count)
	if sum {
		count = v.Count + min(w.Count, math.MaxInt64-v.Count)
	}
	return Value{Count: count, Unlimited: v.Unlimited || w.Unlimited}
}

func (f Feature) entitlement(v Value) Entitlement {
	switch {
	case !f.Limit:
		return Entitlement{Granted: v.Count > 0}
	case v.Unlimited:
		return Entitlement{Granted: true, Unlimited: true}
	}
	return Entitlement{Granted: v.Count > 0, Limit: &v.Count}
}
