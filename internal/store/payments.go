package store

import (
	"context"
	"math"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// paymentKeys are the values of the columns paid_at and paid_for.
func (o *Object) paymentKeys() (paidAt, paidFor any) {
	payment, paid := o.Payment()
	switch {
	case o.Kind != billing.Order:
		return nil, nil
	case !paid:
		return int64(0), nil
	case o.Facts.Billing == billing.Recurring:
		paidFor = null(o.Facts.SubscriptionID)
	}
	return max(1, payment.PaidAt.UnixMicro()), paidFor
}

// SubscriptionsOfSubject returns a subject's subscriptions, newest first, and reads none of its orders.
func (q Queries) SubscriptionsOfSubject(ctx context.Context, subject string) ([]Object, error) {
	return many(ctx, q, objectFields, selectObjects+`WHERE subject = $1 AND paid_at IS NULL AND kind = 'subscription' ORDER BY id DESC`, subject)
}

// OrdersOfSubject returns the orders that a subject owns, the last paid first.
func (q Queries) OrdersOfSubject(ctx context.Context, subject string, atMost int) ([]Object, error) {
	return many(ctx, q, objectFields, selectObjects+`WHERE subject = $1 AND paid_at >= 0 ORDER BY paid_at DESC, id DESC LIMIT $2`, subject, atMost)
}

// PaymentsOfSubject returns the paid orders of a subject and of its subscriptions, newest
// first. It goes on after the one with an id, or starts for 0.
func (q Queries) PaymentsOfSubject(ctx context.Context, subject string, after int64, atMost int) (_ []Object, err error) {
	before := int64(math.MaxInt64)
	if after != 0 {
		before, err = optional(ctx, q, value[int64], `SELECT paid_at FROM objects WHERE id = $1`, after)
		if err != nil {
			return nil, err
		}
	}
	// CROSS JOIN has SQLite start from the subject.
	return many(ctx, q, objectFields, selectObjects+`WHERE id IN (
		SELECT id FROM (
			SELECT p.id, p.paid_at FROM objects s CROSS JOIN objects p
			WHERE s.subject = $1 AND s.paid_at IS NULL AND s.kind = 'subscription' AND p.paid_for = s.provider_id AND p.connection = s.connection
				AND (p.paid_at, p.id) < ($2, $3)
			UNION ALL
			SELECT id, paid_at FROM (
				SELECT id, paid_at FROM objects WHERE subject = $1 AND paid_at > 0 AND (paid_at, id) < ($2, $3) ORDER BY paid_at DESC, id DESC LIMIT $4
			) own
		) payments ORDER BY paid_at DESC, id DESC LIMIT $4
	) ORDER BY paid_at DESC, id DESC`, subject, before, after, atMost)
}

// UndatedOrders returns orders that an earlier release stored, which no list of payments has yet.
func (q Queries) UndatedOrders(ctx context.Context, atMost int) ([]Object, error) {
	return many(ctx, q, objectFields, selectObjects+`WHERE kind = 'order' AND paid_at IS NULL ORDER BY id DESC LIMIT $1`, atMost)
}

// IndexPayments fills in what UndatedOrders lack, unless a write has done so since.
func (tx *Tx) IndexPayments(ctx context.Context, orders []Object) (err error) {
	for i := 0; i < len(orders) && err == nil; i++ {
		paidAt, paidFor := orders[i].paymentKeys()
		err = tx.exec(ctx, `UPDATE objects SET paid_at = $2, paid_for = $3 WHERE id = $1 AND paid_at IS NULL`, orders[i].ID, paidAt, paidFor)
	}
	return err
}
