package explain

import (
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// objects is a set of objects, by our id and by the provider's.
type objects struct {
	byID  map[int64]*store.Object
	byRef map[scopedRef]*store.Object
}

type scopedRef struct {
	connection string
	billing.Ref
}

func newObjects() objects { return objects{map[int64]*store.Object{}, map[scopedRef]*store.Object{}} }

func (s objects) add(o *store.Object) { s.byID[o.ID], s.byRef[scopedRef{o.Connection, o.Ref}] = o, o }

func (s objects) find(connection string, ref billing.Ref) *store.Object {
	return s.byRef[scopedRef{connection, ref}]
}

// above returns an object's parent, or nil.
func (s objects) above(o *store.Object) *store.Object { return s.find(o.Connection, parent(o)) }

// top follows an object to its purchase, or as far as the set goes.
func (s objects) top(o *store.Object) *store.Object {
	for !ledger.MayBePurchase(&o.Object) && s.above(o) != nil {
		o = s.above(o)
	}
	return o
}

// disputed returns the ids of the purchases that have an open dispute, however far below.
func (s objects) disputed() map[int64]bool {
	found := map[int64]bool{}
	for _, o := range s.byID {
		if o.Kind == billing.Dispute && o.State.Status == billing.Open {
			found[s.top(o).ID] = true
		}
	}
	return found
}
