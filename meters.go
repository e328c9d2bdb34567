package paidup

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// SpendRequest asks to spend some of a meter.
type SpendRequest struct {
	_ [0]func()

	// IdempotencyKey is required, and is the same for each retry of one piece of work.
	// A repeat gets the first answer, for 35 days.
	IdempotencyKey string `json:"-"`
	Feature        string `json:"feature"`
	// Amount is from 1 to 2^53-1.
	Amount int64 `json:"amount"`
	// Force records work that is already done, even past the limit.
	Force bool `json:"force,omitempty"`
}

// Spending is the answer to a [SpendRequest]. Its JSON is that of the HTTP API.
type Spending struct {
	_ [0]func()

	// Allowed is false where too little remains. Nothing was spent then, and the key can be used again.
	Allowed bool `json:"allowed"`
	// Remaining is what is left afterwards, packs included. It is nil for an unlimited allowance.
	Remaining *int64 `json:"remaining"`
	// ResetsAt is when the next window begins. It is nil for a meter that never resets.
	ResetsAt *time.Time `json:"resets_at"`
}

// ReleaseRequest asks to give a spending back.
type ReleaseRequest struct {
	_ [0]func()

	// IdempotencyKey is the spending's.
	IdempotencyKey string `json:"idempotency_key"`
	// Amount is nil for all of it.
	Amount *int64 `json:"amount,omitempty"`
}

// Release is what was given back, and how the meter stands now.
type Release struct {
	Feature  string `json:"feature"`
	Released int64  `json:"released"`
	Balance
}

// Balance is how a meter stands. Its JSON is that of the HTTP API.
type Balance struct {
	// Limit is the allowance of each window, without packs. It and Remaining are nil when Unlimited.
	Limit     *int64 `json:"limit"`
	Unlimited bool   `json:"unlimited,omitempty"`
	// Used is what was spent in this window, other than from packs.
	Used int64 `json:"used"`
	// Remaining is what is left of the allowance and of packs.
	Remaining *int64 `json:"remaining"`
	// ResetsAt is when the next window begins. It is nil for a meter that never resets.
	ResetsAt *time.Time `json:"resets_at"`
	// Packs are those with anything left, in the order in which they are spent.
	Packs []Pack `json:"packs"`
}

// Pack is an amount of a meter that was bought once or granted, and never resets.
type Pack struct {
	// Source is the ID of the purchase or the grant.
	Source    string `json:"source"`
	Plan      string `json:"plan,omitempty"`
	Amount    int64  `json:"amount"`
	Remaining int64  `json:"remaining"`
	// Until is the first instant without it, or zero.
	Until time.Time `json:"until,omitzero"`
}

// Spend spends all of an amount, or nothing. Too small a balance is no error, so check
// Allowed. After an error with no [ErrorCode], the amount may have been spent or not:
// call again with the same key.
func (p *Paidup) Spend(ctx context.Context, subject string, r SpendRequest) (Spending, error) {
	s, err := p.app.Usage.Spend(ctx, subject, r.IdempotencyKey, r.internal())
	return Spending{Allowed: s.Allowed, Remaining: s.Remaining, ResetsAt: s.ResetsAt}, err
}

func (r SpendRequest) internal() usage.SpendRequest {
	return usage.SpendRequest{Feature: r.Feature, Amount: r.Amount, Force: r.Force}
}

// Release gives back a spending, or a part of it, to where it came from. It does that once,
// so a repeat changes nothing. For a key that spent nothing, [ErrorCode] gives "unknown_spending".
func (p *Paidup) Release(ctx context.Context, subject string, r ReleaseRequest) (Release, error) {
	return publicOf[Release](p.app.Usage.Release(ctx, subject, r.internal()))
}

func (r ReleaseRequest) internal() usage.ReleaseRequest {
	return usage.ReleaseRequest{Key: r.IdempotencyKey, Amount: r.Amount}
}

// Balance returns how a meter stands. It is for showing: only [Paidup.Spend] decides whether work may begin.
func (p *Paidup) Balance(ctx context.Context, subject, feature string) (Balance, error) {
	return publicOf[Balance](p.app.Usage.Balance(ctx, store.Limit{Subject: subject, Feature: feature}))
}
