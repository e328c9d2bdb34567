package usage

import (
	"cmp"
	"context"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// ReleaseRequest asks to give a spending back.
type ReleaseRequest struct {
	Key    string `json:"idempotency_key" doc:"The spending's Idempotency-Key."`
	Amount *int64 `json:"amount,omitempty" doc:"The default is all of it."`
}

// Release is what was given back, and how the meter stands now.
type Release struct {
	Feature  string `json:"feature"`
	Released int64  `json:"released"`
	Balance
}

// Release gives back a spending, or a part of it, to the window and the packs that it came
// from. It does that once, so a repeat changes nothing.
func (u Usage) Release(ctx context.Context, subject string, r ReleaseRequest) (done Release, err error) {
	if err := cmp.Or(ledger.CheckSubject(subject), checkKey(r.Key), checkAmount(*cmp.Or(r.Amount, new(int64(1))))); err != nil {
		return done, err
	}
	err = u.write(ctx, subject, func(ctx context.Context, tx *store.Tx, rights ledger.Rights) error {
		s, _, err := tx.Spending(ctx, store.Limit{Subject: subject}, r.Key)
		if err != nil {
			return err
		}
		amount := *cmp.Or(r.Amount, &s.Amount)
		if err := cmp.Or(checkRelease(s, amount, rights), checkFeature(rights, s.Feature, entitlement.MeterType)); err != nil {
			return err
		}
		if s.Released == 0 {
			s.Released = amount
			if err := tx.ReleaseSpending(ctx, s); err != nil {
				return err
			}
		}
		m, err := readMeter(ctx, tx.Queries, rights, s.Limit)
		done = Release{Feature: s.Feature, Released: amount, Balance: BalanceOf(m)}
		return err
	})
	return done, err
}

func checkRelease(s store.Spending, amount int64, rights ledger.Rights) error {
	switch {
	case s.Row == 0 || rights.At.Sub(s.At) > KeysLast:
		return fault.New(fault.NotFound, "unknown_spending",
			"this subject has no spending with that key in the last %d days; one that was not allowed needs no release", KeysLast/day)
	case amount > s.Amount:
		return fault.New(fault.Invalid, "invalid_amount", "the spending was of %d; release at most that", s.Amount)
	case s.Released != 0 && s.Released != amount:
		return fault.New(fault.Invalid, "idempotency_key_reused",
			"%d of this spending was released already, and a spending is released once; grant credits to give back more", s.Released)
	}
	return nil
}
