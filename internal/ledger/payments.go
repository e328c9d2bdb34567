package ledger

import (
	"context"

	"github.com/paidup-dev/paidup/internal/store"
)

// indexedAtOnce keeps each transaction short, since deliveries wait for it on SQLite.
const indexedAtOnce = 500

// PaymentIndex brings the orders that an earlier release stored into their subjects' lists
// of payments. A migration would miss those that it goes on storing during a deploy.
type PaymentIndex struct{ *Ledger }

// Due reports whether there is such an order.
func (p PaymentIndex) Due(ctx context.Context) (bool, error) {
	orders, err := p.db.UndatedOrders(ctx, 1)
	return len(orders) > 0, err
}

// Step takes the newest of them.
func (p PaymentIndex) Step(ctx context.Context) error {
	orders, err := p.db.UndatedOrders(ctx, indexedAtOnce)
	if err != nil {
		return err
	}
	return p.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.IndexPayments(ctx, orders) })
}
