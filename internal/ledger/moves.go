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
			m.To, _ = OwnerOf(next, &o, customer.Customer)
			if m.From != m.To {
				found(m)
			}
		}
	}
	return nil
}
