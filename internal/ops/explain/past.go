package explain

import (
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// A step is one entry of history, with its object before and after.
type step struct {
	store.Entry
	before, after store.Object
}

// relive merges the file's history again, by the rules that merged it the first
// time. It passes on each step, since all of them would not fit in memory, and returns
// the objects as the last one left them.
func (f *file) relive(each func(step)) (then objects) {
	then = newObjects()
	for id, o := range f.objects.byID {
		then.add(&store.Object{ID: id, Connection: o.Connection, Object: billing.Object{Ref: o.Ref}})
	}
	for _, e := range f.entries {
		s := step{Entry: *e}
		if o := then.byID[e.ObjectID]; o != nil {
			s.before, s.Copy = *o, e.CopyAt(f.at)
			if s.Copy != nil {
				s.Effect = o.Merge(*s.Copy, e.Trust)
				relate(then, o)
			}
			if namesOwner(e) {
				o.Subject, o.Attribution = e.Subject, e.Attribution
				o.Attribute(e.Subject, e.Attribution)
			}
			s.after = *o
		}
		each(s)
	}
	return then
}

// relate passes on what one object says about another, as a write does.
func relate(all objects, o *store.Object) {
	above := all.above(o)
	switch {
	case o.Kind == billing.Subscription && o.State.Lacks == billing.LacksQuantity:
		for _, order := range all.byID {
			if order.Connection == o.Connection && parent(order) == o.Ref {
				o.CountFrom(&order.Object)
			}
		}
	case above == nil:
	case o.Kind == billing.Order:
		above.CountFrom(&o.Object)
	default:
		if above.Adjust(&o.Object); above.Kind == billing.Charge {
			relate(all, above)
		}
	}
}

// granted returns the grants as they stood at the file's moment.
func (f *file) granted() (grants []store.Grant) {
	for _, g := range f.grants {
		if f.later(g.RevokedAt) {
			g.RevokedAt, g.RevokedBy, g.RevokeReason = time.Time{}, "", ""
		}
		g.Until = g.UntilAt(f.at)
		if !f.later(g.CreatedAt) {
			grants = append(grants, g)
		}
	}
	return grants
}
