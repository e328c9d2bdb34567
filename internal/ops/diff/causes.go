package diff

import (
	"cmp"
	"fmt"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// causes says what the edit does to a subject's purchases and grants, and counts it.
func (r *run) causes(h store.Owner) (notes []string) {
	if r.Edited == nil {
		return nil
	}
	notes = r.moveNotes(h.Subject)
	for i := range h.Objects {
		notes = append(notes, r.purchase(&h.Objects[i])...)
	}
	for _, g := range h.Grants {
		if g.Runs(r.now) && r.Current.Declares(g) && !r.Edited.Declares(g) {
			notes = append(notes, fmt.Sprintf("the grant of %s would give nothing", cmp.Or(g.Plan, g.Feature)))
			r.summary.Catalog.VoidGrants++
		}
	}
	return notes
}

func (r *run) unowned(o *store.Object) {
	if r.running(o) && !r.moves.ids[o.ID] {
		r.summary.Unowned++
	}
	if r.Edited != nil {
		r.purchase(o)
	}
}

func (r *run) purchase(o *store.Object) (notes []string) {
	was, next := r.Current.Connections[o.Connection], r.Edited.Connections[o.Connection]
	before, after := o.Access(was.Rules, r.now), o.Access(next.Rules, r.now)
	if !before.Granted && !after.Granted {
		return nil
	}
	note := func(format string, args ...any) {
		notes = append(notes, ids.Purchase.Format(o.ID)+" "+fmt.Sprintf(format, args...))
	}

	staysMapped := false
	for _, item := range o.Held() {
		m := Mapping{Connection: o.Connection, Product: item.ID(), Before: planOf(was, o, item), After: planOf(next, o, item)}
		staysMapped = staysMapped || m.Before != "" && m.After != ""
		if m.Before != m.After {
			note("is for product %s, which would give %s", m.Product, cmp.Or(m.After, "no plan"))
			r.summary.Catalog.countMapping(m)
		}
	}
	switch {
	case !staysMapped:
	case before.Reason == billing.TestOnly || after.Reason == billing.TestOnly:
		note("is a test purchase, which counts only for test_subjects")
	case !after.Granted:
		note("would have ended by %s", after.Reason)
	case !before.Granted:
		note("would no longer have ended by %s", before.Reason)
	case before.End.Equal(after.End):
	case billing.Earliest(before.End, after.End).Equal(after.End):
		r.summary.Catalog.EndSooner++
	default:
		r.summary.Catalog.EndLater++
	}
	return notes
}

// planOf returns the plan that an item of a purchase gives, or "".
func planOf(conn entitlement.Connection, o *store.Object, item billing.Item) string {
	if !conn.IsPurchase(&o.Object) {
		return ""
	}
	offer, _ := conn.OfferOf(o.Kind, item)
	return offer.Plan
}
