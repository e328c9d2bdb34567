package entitlement

import (
	"cmp"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// maxNamed is how many purchases of one plan Totals can name.
const maxNamed = 5

// Totals are all that a subject holds, added up, so that a change to one purchase need
// not look at the others. They hold for one catalog, and before Until. Their JSON form is
// a storage format.
type Totals struct {
	Held []Total `json:"held,omitempty"`
	// Paid has, by GroupOf, the purchases that will go on giving a plan.
	Paid map[string]Paid `json:"paid,omitempty"`
	// Lasts has, by feature, the end of the last term that gives it.
	Lasts map[string]time.Time `json:"lasts,omitempty"`
	// OnTrial is true during a trial, which any purchase may put an end to.
	OnTrial bool `json:"on_trial,omitempty"`
	// Until is no later than the first end by the clock, or zero where there is none. It
	// is not put off when that end is undone, since only a new count finds the next.
	Until time.Time `json:"-"`
	// Charges are stored apart, so that subjects who pay alike can be counted together.
	Charges []Charged `json:"-"`
	// began and stopped are the earliest and the latest among the parts added since these were loaded.
	began, stopped time.Time
}

// Total is a holding, and how many times it is held.
type Total struct {
	Holding
	Times int64 `json:"times"`
}

// Paid counts the purchases that give one group and do not stop this period.
type Paid struct {
	Count int `json:"count"`
	// Renewing is how many of them are subscriptions.
	Renewing int `json:"renewing,omitempty"`
	// Named lists them, oldest first. Of too many, it has only the newest so far.
	Named []Name `json:"named"`
}

// Name is how a purchase is known to Paidup and to its provider.
type Name struct {
	ID  int64  `json:"id"`
	Ref string `json:"ref"`
}

// Part is what one purchase adds to its subject's totals. The zero Part is nothing.
type Part struct {
	held  []Holding
	until time.Time
	// plans are the groups that it goes on giving, and bought those that it ever gave.
	plans, bought []string
	renews        bool
	name          Name
	// timed marks one that has terms, which depend on paidAt and on the subject's other purchases.
	timed  bool
	paidAt time.Time
	// began is set for a subscription that is paid for, and stopped for one that no longer is.
	charge         Charge
	began, stopped time.Time
}

// Part returns the part of a purchase at a moment.
func (c *Catalog) Part(p Purchase, now time.Time) (s Part) {
	s.held, s.until = c.holdings(p, now)
	s.bought = c.boughtIn(p)
	for _, h := range s.held {
		if p.Object.Kind == billing.Order && c.Plans[h.Plan].timed() {
			s.timed, s.paidAt = true, paidAt(p)
		}
		if group := c.GroupOf(h.Plan); !unpaidFor(p.Object) && !StopsThisPeriod(p.Object.State) && !slices.Contains(s.plans, group) {
			s.plans, s.renews, s.name = append(s.plans, group), p.Object.Live(), Name{p.ID, p.Object.String()}
		}
	}
	return c.withCharge(s, p, now)
}

// StopsThisPeriod reports whether a subscription ends or pauses before it is charged
// again. An end can be set for any later date too.
func StopsThisPeriod(s billing.State) bool {
	stop := billing.Earliest(s.EndsAt, s.PausesAt)
	return !stop.IsZero() && (s.PeriodEnd.IsZero() || !stop.After(s.PeriodEnd))
}

// Equal reports whether two parts of one purchase add the same.
func (s Part) Equal(o Part) bool {
	return slices.Equal(s.held, o.held) && s.until.Equal(o.until) && slices.Equal(s.plans, o.plans) && slices.Equal(s.bought, o.bought) && s.paidAt.Equal(o.paidAt) &&
		s.charge.equal(o.charge)
}

// hold adds holdings that last until a moment, or for good where that is zero.
func (t *Totals) hold(held []Holding, until time.Time) {
	t.Until = billing.Earliest(t.Until, until)
	for _, h := range held {
		t.count(h, 1)
	}
}

func (t *Totals) lastUntil(feature string, end time.Time) {
	if t.Lasts == nil {
		t.Lasts = map[string]time.Time{}
	}
	if end.After(t.Lasts[feature]) {
		t.Lasts[feature] = end
	}
}

// Replace takes out the part that a purchase had, and adds the one that it has. It reports
// false where the totals must be counted anew: they need names that they have dropped, or
// the change bears on a trial or on other purchases' terms.
func (t *Totals) Replace(had, has Part) (whole bool) {
	t.hold(has.held, has.until)
	t.recharge(had, has)
	for _, h := range had.held {
		t.count(h, -1)
	}
	whole = !t.OnTrial && !had.timed && !has.timed
	for _, plan := range has.plans {
		if !slices.Contains(had.plans, plan) {
			t.pay(plan, has, 1)
		}
	}
	for _, plan := range had.plans {
		if !slices.Contains(has.plans, plan) {
			whole = t.pay(plan, had, -1) && whole
		}
	}
	return whole
}

func (t *Totals) count(h Holding, times int64) {
	i := slices.IndexFunc(t.Held, func(total Total) bool { return total.Holding == h })
	if i < 0 {
		i, t.Held = len(t.Held), append(t.Held, Total{Holding: h})
	}
	t.Held[i].Times += times
	if t.Held[i].Times == 0 {
		t.Held = slices.Delete(t.Held, i, i+1)
	}
}

// pay counts a purchase in, or out where step is -1.
func (t *Totals) pay(plan string, s Part, step int) (whole bool) {
	p := t.Paid[plan]
	p.Count += step
	if s.renews {
		p.Renewing += step
	}
	if step > 0 {
		p.Named = append(p.Named, s.name)
		slices.SortFunc(p.Named, func(a, b Name) int { return cmp.Compare(a.ID, b.ID) })
	}
	if p.Count > maxNamed {
		p.Named = p.Named[len(p.Named)-1:]
	} else if step < 0 {
		p.Named = slices.DeleteFunc(p.Named, func(n Name) bool { return n == s.name })
	}
	if t.Paid == nil {
		t.Paid = map[string]Paid{}
	}
	t.Paid[plan] = p
	if p.Count == 0 {
		delete(t.Paid, plan)
	}
	return p.Count > maxNamed || len(p.Named) == p.Count
}
