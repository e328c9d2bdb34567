package usage

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// Balance is how a meter stands.
type Balance struct {
	Limit     *int64     `json:"limit" doc:"The allowance of each window, without packs. Null when unlimited."`
	Unlimited bool       `json:"unlimited,omitempty"`
	Used      int64      `json:"used" doc:"What was spent in this window, other than from packs."`
	Remaining *int64     `json:"remaining" doc:"What is left of the allowance and of packs. Null when unlimited."`
	ResetsAt  *time.Time `json:"resets_at" doc:"When the next window begins. Null for a meter that never resets."`
	Packs     []Pack     `json:"packs" nullable:"false" doc:"Those with anything left, in the order in which they are spent."`
}

// Pack is an amount that was bought once or granted, and never resets.
type Pack struct {
	Source    string    `json:"source" doc:"The id of the purchase or the grant."`
	Plan      string    `json:"plan,omitempty"`
	Amount    int64     `json:"amount"`
	Remaining int64     `json:"remaining"`
	Until     time.Time `json:"until,omitzero" doc:"The first instant without it."`
}

// Balance returns how a meter stands now. It writes nothing.
func (u Usage) Balance(ctx context.Context, l store.Limit) (Balance, error) {
	m, err := u.Meter(ctx, l)
	return BalanceOf(m), err
}

// Meter is Balance with all that lies behind it.
func (u Usage) Meter(ctx context.Context, l store.Limit) (entitlement.Meter, error) {
	if err := ledger.CheckSubject(l.Subject); err != nil {
		return entitlement.Meter{}, err
	}
	rights, err := u.Ledger.Rights(ctx, l.Subject)
	if err != nil {
		return entitlement.Meter{}, err
	}
	return readMeter(ctx, u.DB.Queries, rights, l)
}

func readMeter(ctx context.Context, q store.Queries, rights ledger.Rights, l store.Limit) (entitlement.Meter, error) {
	stored, err := q.Window(ctx, l)
	if err != nil {
		return entitlement.Meter{}, err
	}
	m, err := meterIn(ctx, q, rights, l, stored)
	return m.Meter, err
}

// BalanceOf returns a meter as applications see it.
func BalanceOf(m entitlement.Meter) Balance {
	b := Balance{Unlimited: m.Allowance.Unlimited, Used: m.Used, ResetsAt: orNil(m.Window.End), Packs: []Pack{}}
	if !b.Unlimited {
		b.Limit, b.Remaining = &m.Allowance.Count, new(m.Remaining())
	}
	for _, p := range m.Packs {
		if p.Left() > 0 {
			b.Packs = append(b.Packs, Pack{Source: p.Source, Plan: p.Plan, Amount: p.Size, Remaining: p.Left(), Until: p.Until})
		}
	}
	return b
}

func orNil(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

// meter is a subject's meter at a moment, beside what is stored of its window.
type meter struct {
	entitlement.Meter
	limit  store.Limit
	at     time.Time
	stored store.Window
}

func meterIn(ctx context.Context, q store.Queries, rights ledger.Rights, l store.Limit, stored store.Window) (m meter, err error) {
	if err := checkFeature(rights, l.Feature, entitlement.MeterType); err != nil {
		return m, err
	}
	m = meter{limit: l, at: rights.At, stored: stored}
	// A request that waited for the lock has an older clock than the one before it, and must
	// not go back to a window that has ended.
	if last := m.stored.SpentAt; last.After(m.at) && !billing.Ahead(last, m.at) {
		m.at = last
	}
	m.Meter = rights.Catalog.Meter(rights.Totals, l.Feature, m.at)
	err = q.FillMeter(ctx, l, &m.Meter, m.stored)
	return m, err
}

func (m meter) save(ctx context.Context, tx *store.Tx) error {
	return tx.SaveWindow(ctx, m.limit, store.Window{Window: m.Window, Used: m.Used, SpentAt: m.at})
}
