package entitlement

import (
	"math"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/ids"
)

// Entitlements are a subject's features at one version.
type Entitlements struct {
	Subject string `json:"subject" doc:"The application's own id for whoever holds the entitlements."`
	// Version rises with every change, and is 0 where none records these features: for a
	// subject never seen, and while the database cannot be written.
	Version int64 `json:"version" doc:"Rises with every change; 0 for a subject never seen, and for a change that cannot be recorded yet."`
	// Plans are the plans held, in order; the default plan only where there is no other but add-ons.
	Plans []string `json:"plans" nullable:"false" doc:"The plans held; the default plan only where there is no other but add-ons."`
	// Features has an entry for every declared feature.
	Features map[string]Entitlement `json:"features" doc:"Every declared feature, held or not."`
}

// Entitlement is what a subject has of one feature.
type Entitlement struct {
	Granted bool `json:"granted"`
	// Limit is nil for a switch, and for a limit that is unlimited.
	Limit     *int64 `json:"limit,omitempty" doc:"Absent for a switch, and when unlimited. For a meter it is the allowance, without packs."`
	Unlimited bool   `json:"unlimited,omitempty"`
	// Until is the end of a feature that was bought for a time, also once it has passed. It is
	// zero where anything else gives the feature without end.
	Until time.Time `json:"until,omitzero" doc:"The end of a feature that was bought for a time, also once it has passed. Absent where anything else gives it without end."`
}

// Has reports whether a switch is on or a limit is above zero.
func (e Entitlements) Has(feature string) bool { return e.Features[feature].Granted }

// Allows reports whether n is within the limit.
func (e Entitlement) Allows(n int64) bool { return e.Unlimited || e.Limit != nil && n <= *e.Limit }

// Purchase is an object together with the connection that it came through.
type Purchase struct {
	Connection string
	Object     *billing.Object
	// ID is Paidup's.
	ID int64
}

// Holding is one thing that a subject holds: a plan with the quantity bought or,
// from a grant, one feature's value.
type Holding struct {
	Plan     string `json:"plan,omitempty"`
	Quantity int64  `json:"quantity,omitempty"`
	Feature  string `json:"feature,omitempty"`
	Value    Value  `json:"value,omitzero"`
	// Trial marks a floor, which is never added to anything.
	Trial bool `json:"trial,omitempty"`
	// Once gives a plan without its FeaturesLast, and Only gives just one of those.
	Once bool   `json:"once,omitempty"`
	Only string `json:"only,omitempty"`
	// Dated marks one whose end is known from the start.
	Dated bool `json:"dated,omitempty"`
	// Pack marks one whose meters are spent once, and never reset.
	Pack   bool   `json:"pack,omitempty"`
	Origin Origin `json:"origin,omitzero"`
}

func (c *Catalog) valueOf(h Holding, feature string) Value {
	plan := c.Plans[h.Plan]
	switch v := plan.Features[feature]; {
	case h.Feature == feature:
		return h.Value
	case h.Only != "" && h.Only != feature, h.Once && plan.FeaturesLast[feature] > 0:
		return Value{}
	case plan.AddOn && !v.Quantity:
		return v.times(max(h.Quantity, 0))
	default:
		return v.of(h.Quantity)
	}
}

// Gives returns what one holding alone gives of a feature.
func (c *Catalog) Gives(h Holding, feature string) Entitlement {
	return c.Features[feature].entitlement(c.valueOf(h, feature))
}

// holdings returns what a purchase gives at now, whatever its terms, and when the clock
// alone ends that, or zero.
func (c *Catalog) holdings(p Purchase, now time.Time) (held []Holding, until time.Time) {
	conn := c.Connections[p.Connection]
	access := p.Object.Access(conn.Rules, now)
	if !access.Granted || !conn.IsPurchase(p.Object) {
		return nil, until
	}
	for _, item := range p.Object.Held() {
		if offer, ok := conn.OfferOf(p.Object.Kind, item); ok {
			held, until = append(held, c.bought(p, item, offer.Plan)), access.End
		}
	}
	return held, until
}

// bought returns the holding of one item of a purchase.
func (c *Catalog) bought(p Purchase, item billing.Item, plan string) Holding {
	h := Holding{Plan: plan, Quantity: item.Quantity}
	switch {
	case !c.metered(h):
	case p.Object.Kind == billing.Subscription:
		h.Origin = Origin{ID: ids.Purchase.Format(p.ID), Since: unixMicro(p.Object.State.StartedAt)}
	case c.Plans[plan].AddOn:
		h.Pack, h.Origin = true, Origin{ID: ids.Purchase.Format(p.ID), Item: item.ID(), Since: unixMicro(paidAt(p))}
	}
	return h
}

// Resolve combines holdings that have no end. It leaves Subject and Version for
// the caller to fill in.
func (c *Catalog) Resolve(held []Holding) Entitlements {
	var t Totals
	t.hold(held, time.Time{})
	return c.Entitle(t)
}

// Entitle is Resolve for what is added up already.
func (c *Catalog) Entitle(t Totals) Entitlements {
	e := Entitlements{Plans: []string{}, Features: make(map[string]Entitlement, len(c.Features))}
	for _, h := range t.Held {
		if h.Plan != "" && h.Only == "" {
			e.Plans = append(e.Plans, h.Plan)
		}
	}
	if c.Default != "" && !slices.ContainsFunc(e.Plans, func(plan string) bool { return !c.Plans[plan].AddOn }) {
		e.Plans = append(e.Plans, c.Default)
	}
	slices.Sort(e.Plans)
	e.Plans = slices.Compact(e.Plans)
	for name := range c.Features {
		e.Features[name] = c.EntitleTo(t, name)
	}
	return e
}

// EntitleTo is Entitle for one feature.
func (c *Catalog) EntitleTo(t Totals, name string) Entitlement {
	feature := c.Features[name]
	// The default plan and trials are a floor, never added to.
	floor := c.Plans[c.Default].Features[name].of(1)
	endless := floor.some()
	var base, added Value
	packed := false
	for _, h := range t.Held {
		value := c.valueOf(h.Holding, name)
		endless = endless || value.some() && !h.Dated
		switch {
		case feature.packs(h.Holding, value):
			packed = packed || value.some()
		case h.Trial:
			floor = floor.combine(value, false)
		case c.Plans[h.Plan].AddOn:
			added = added.combine(value.times(h.Times), true)
		case feature.Sum:
			base = base.combine(value.times(h.Times), true)
		default:
			base = base.combine(value, false)
		}
	}
	e := feature.entitlement(base.combine(floor, false).combine(added, true))
	e.Granted = e.Granted || packed
	if !endless {
		e.Until = t.Lasts[name]
	}
	return e
}

func (v Value) some() bool { return v.Count > 0 || v.Unlimited }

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
		count = add(v.Count, w.Count)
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
