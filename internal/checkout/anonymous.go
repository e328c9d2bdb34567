package checkout

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger"
)

// keepUnpaid is how long the checkout of a buyer with no account is remembered, unless it is paid.
const keepUnpaid = 48 * time.Hour

// ReturnAnonymous is Return for a subject that was made for this one checkout, by somebody who has
// shown no key. The provider hears only of a checkout that is that subject's, and only if mayAsk agrees.
func (s *Shop) ReturnAnonymous(ctx context.Context, r ReturnRequest, mayAsk func() bool) (Result, error) {
	connection, err := s.connectionOf(ctx, r)
	if err != nil {
		return Result{}, err
	}
	switch minted, err := s.DB.CheckoutSubject(ctx, connection, r.CheckoutID, ""); {
	case err != nil:
		return Result{}, err
	case minted != r.Subject:
		return Result{}, errNotYours
	}
	known, ok, err := s.result(ctx, r.Subject, func(p ledger.Purchase) bool { return !p.Status.Unpaid() && len(p.Items) > 0 })
	switch {
	case ok || err != nil:
		return known, err
	case !mayAsk():
		return Result{}, ErrNotPaid
	}
	return s.Return(ctx, r)
}
