package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// Move is a purchase whose owner differs between two catalogs. Either owner may be "", for none.
type Move struct {
	store.Object
	From, To string
}

// Moves passes to found each purchase that gets another owner, since its plan begins or stops being licensed.
func Moves(ctx context.Context, q store.Queries, current, next *entitlement.Catalog, found func(Move)) error {
	for _, name := range slices.Sorted(maps.Keys(current.Connections)) {
		if !relicensesAny(name, *current, *next) {
			continue
		}
		for o, err := range q.AllObjects(ctx, name) {
			if err != nil {
				return err
			}
			if Licensed(current, &o) == Licensed(next, &o) {
				continue
			}
			customer, err := q.Customer(ctx, name, o.Facts.CustomerID)
			if err != nil {
				return err
			}
			m := Move{Object: o}
			m.From, _ = OwnerOf(current, &o, customer.Customer)
			o.Inherited, err = inherited(ctx, q, next, &o)
			if err != nil {
				return err
			}
			m.To, _ = OwnerOf(next, &o, customer.Customer)
			if m.From != m.To {
				found(m)
			}
		}
	}
	return nil
}

// relicensesAny reports whether a product's buyers would begin or stop getting keys.
func relicensesAny(connection string, current, next entitlement.Catalog) bool {
	for _, c := range []entitlement.Catalog{current, next} {
		for product := range c.Connections[connection].Products {
			was, now := current.Connections[connection].Products[product], next.Connections[connection].Products[product]
			if current.Plans[was.Plan].License != next.Plans[now.Plan].License {
				return true
			}
		}
	}
	return false
}
