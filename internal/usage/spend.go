package usage

import (
	"cmp"
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// MaxAmount bounds a spending, and a window's sum. It is the largest whole number that JavaScript holds exactly.
const MaxAmount = 1<<53 - 1

// SpendRequest asks to spend some of a meter.
type SpendRequest struct {
	Feature string `json:"feature"`
	Amount  int64  `json:"amount" doc:"A whole number from 1 to 9007199254740991."`
	Force   bool   `json:"force,omitempty" doc:"Records work that is already done, even past the limit."`
}

// Spending is the answer to a request to spend.
type Spending struct {
	Allowed   bool       `json:"allowed" doc:"Where this is false, nothing was spent, and the key can be used again."`
	Remaining *int64     `json:"remaining" doc:"What is left afterwards, packs included. Null when unlimited."`
	ResetsAt  *time.Time `json:"resets_at" doc:"When the next window begins. Null for a meter that never resets."`
}

// Spend spends all of an amount or nothing. A repeat with its key gets the first answer.
func (u Usage) Spend(ctx context.Context, subject, key string, r SpendRequest) (answer Spending, err error) {
	if err := cmp.Or(ledger.CheckSubject(subject), checkKey(key), checkAmount(r.Amount)); err != nil {
		return answer, err
	}
	err = u.write(ctx, subject, func(ctx context.Context, tx *store.Tx, rights ledger.Rights) error {
		l := store.Limit{Subject: subject, Feature: r.Feature}
		first, window, err := tx.Spending(ctx, l, key)
		if err != nil {
			return err
		}
		if first.Row != 0 {
			answer, err = repeat(first, r)
			return err
		}
		m, err := meterIn(ctx, tx.Queries, rights, l, window)
		if err == nil {
			answer, err = m.spend(ctx, tx, key, r)
		}
		return err
	})
	if err != nil {
		return Spending{}, err
	}
	return answer, nil
}

func allowed(s store.Spending) Spending {
	return Spending{Allowed: true, Remaining: s.Remaining, ResetsAt: orNil(s.ResetsAt)}
}

func repeat(first store.Spending, r SpendRequest) (Spending, error) {
	if first.Feature != r.Feature || first.Amount != r.Amount {
		return Spending{}, fault.New(fault.Invalid, "idempotency_key_reused",
			"this Idempotency-Key was used to spend %d of %s; use a new key for each spending", first.Amount, first.Feature)
	}
	return allowed(first), nil
}

func (m meter) spend(ctx context.Context, tx *store.Tx, key string, r SpendRequest) (_ Spending, err error) {
	if !r.Force && !m.Allows(r.Amount) {
		if !m.stored.SpentAt.IsZero() && !m.stored.Equal(m.Window) {
			// Otherwise each refusal would add the window up again.
			err = m.save(ctx, tx)
		}
		return Spending{Remaining: new(m.Remaining()), ResetsAt: orNil(m.Window.End)}, err
	}
	s := store.Spending{Limit: m.limit, Key: key, At: m.at, Amount: r.Amount, Draws: m.Spend(r.Amount), ResetsAt: m.Window.End}
	if m.Used > MaxAmount {
		return Spending{}, fault.New(fault.Invalid, "invalid_amount", "this would take the window's spending past %d; count in larger units", MaxAmount)
	}
	if s.At.Before(m.Window.Start) {
		// The provider's clock is ahead, and has begun the window already.
		s.At = m.Window.Start
	}
	if !m.Allowance.Unlimited {
		s.Remaining = new(m.Remaining())
	}
	err = tx.InsertSpending(ctx, s, m.Window)
	if err == nil {
		err = m.save(ctx, tx)
	}
	return allowed(s), err
}

func checkKey(key string) error {
	if validID(key) {
		return nil
	}
	return fault.New(fault.Invalid, "invalid_idempotency_key",
		"give each spending an Idempotency-Key of its own, such as your job's id, so that a retry is not charged twice; it is %s", idRule)
}

func checkAmount(amount int64) error {
	if amount >= 1 && amount <= MaxAmount {
		return nil
	}
	return fault.New(fault.Invalid, "invalid_amount", "amount must be a whole number from 1 to %d; to give some back, release the spending", MaxAmount)
}
