package entitlement

import (
	"cmp"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Charge is how a purchase that gives access is paid for. It decides no access. Its JSON form
// is a storage format.
type Charge struct {
	Status Status `json:"status"`
	// Rate is set only where Status is a paying one.
	Rate billing.Rate `json:"rate,omitzero"`
	// Connection and Items are set only where Rate goes by the price list, which may come later.
	Connection string         `json:"connection,omitempty"`
	Items      []billing.Item `json:"items,omitempty"`
}

// Charged is a charge, and how many purchases have it.
type Charged struct {
	Charge
	Times int64 `json:"times"`
}

func (c Charge) equal(d Charge) bool {
	return c.Status == d.Status && c.Rate == d.Rate && c.Connection == d.Connection && slices.Equal(c.Items, d.Items)
}

// unpaidFor reports whether a purchase costs its owner nothing, whatever its price.
func unpaidFor(o *billing.Object) bool { return o.Facts.Test || o.Facts.Shared }

// PeriodOf returns the period of an offer whose name means what it says, and else nothing.
func PeriodOf(offer string) (interval string, count int) {
	named := map[string]billing.Rate{
		"weekly": {Interval: "week", Count: 1}, "monthly": {Interval: "month", Count: 1}, "quarterly": {Interval: "month", Count: 3},
		"yearly": {Interval: "year", Count: 1}, OnceOffer: {Interval: OnceOffer},
	}[offer]
	return named.Interval, named.Count
}

// RateOf returns a subscription's rate. An app store tells no interval, so there the offer's name does.
func (c Connection) RateOf(o *billing.Object) billing.Rate {
	rate := o.State.Rate
	if items := o.Items(); o.Facts.Store && len(items) > 0 {
		offer, _ := c.OfferOf(o.Kind, items[0])
		rate.Interval, rate.Count = PeriodOf(offer.Name)
	}
	return rate
}

func (c *Catalog) chargeOf(p Purchase) Charge {
	s := p.Object.State
	priceUntold := p.Object.Facts.Store && s.Money.Currency == ""
	switch {
	case billing.MadeUp(p.Object.ID), unpaidFor(p.Object):
		return Charge{Status: Free}
	case p.Object.Kind == billing.Order && (s.Money.Amount > 0 || s.Credit > 0 || priceUntold):
		return Charge{Status: OneTime}
	case p.Object.Kind == billing.Order, s.CollectionPaused:
		return Charge{Status: Free}
	case s.Status == billing.Trialing:
		return Charge{Status: Trialing}
	case s.Rate.Priced && s.Rate.Amount == 0:
		return Charge{Status: Free}
	}
	charge := Charge{Status: Active, Rate: c.Connections[p.Connection].RateOf(p.Object)}
	if s.Status == billing.PastDue {
		charge.Status = PastDue
	} else if StopsThisPeriod(s) {
		charge.Status = Canceling
	}
	if s.Rate.ByList {
		charge.Connection, charge.Items = p.Connection, p.Object.Items()
	}
	return charge
}

// withCharge adds to a part how it is paid for, and the dates that the provider gives for that.
func (c *Catalog) withCharge(s Part, p Purchase, now time.Time) Part {
	if len(s.held) > 0 {
		s.charge = c.chargeOf(p)
	}
	o := p.Object
	switch {
	case s.charge.Status.Paying():
		s.began = o.State.StartedAt
	case o.Kind == billing.Subscription && len(s.bought) > 0:
		access := o.Access(c.Connections[p.Connection].Rules, now)
		stated := billing.Earliest(access.End, o.State.EndsAt)
		// A write takes parts as of the subject's last change, so now may be long before the end.
		if stated.After(now) && stated.After(o.StateVersion) {
			stated = time.Time{}
		}
		s.stopped = cmp.Or(stated, o.StateVersion)
	}
	return s
}

// recharge takes out the charge that a purchase had, and adds the one that it has.
func (t *Totals) recharge(had, has Part) {
	t.countCharge(has, 1)
	t.countCharge(had, -1)
	t.began = billing.Earliest(t.began, has.began)
	if has.stopped.After(t.stopped) {
		t.stopped = has.stopped
	}
}

func (t *Totals) countCharge(s Part, times int64) {
	// A purchase outside its term holds nothing.
	if len(s.held) == 0 {
		return
	}
	i := slices.IndexFunc(t.Charges, func(c Charged) bool { return c.equal(s.charge) })
	if i < 0 {
		i, t.Charges = len(t.Charges), append(t.Charges, Charged{Charge: s.charge})
	}
	t.Charges[i].Times += times
	if t.Charges[i].Times == 0 {
		t.Charges = slices.Delete(t.Charges, i, i+1)
	}
}
