package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// date gives a read of an object with no version the time that the read began, and marks it so.
// What a listing or a submission only repeats keeps the version that it has, or every
// reconciliation would rewrite every row, and every start of an app add to history.
func (w *write) date(ctx context.Context, s billing.Observation, began time.Time) (billing.Observation, error) {
	if len(s.Copies) == 0 {
		return s, nil
	}
	if err := w.lockAll(ctx, []billing.Observation{s}); err != nil {
		return s, err
	}
	customer, err := w.customer(ctx, s.Customer.ID)
	if err != nil {
		return s, err
	}
	seen := &s.Customer
	if seen.Version.IsZero() && seen.Email != "" && customer.ErasedAt.IsZero() && (seen.Email != customer.Email || seen.Name != customer.Name) {
		seen.Version = began
	}

	s.Copies = slices.Clone(s.Copies)
	c := &s.Copies[0]
	r, err := w.row(ctx, c.Ref)
	if err != nil {
		return s, err
	}
	r.happened = c.Version
	if !c.Version.IsZero() || c.State == nil {
		return s, nil
	}
	c.Version, c.DatedByRead, r.happened = began, true, began
	if w.Source == store.FromChange && !r.Reads.Last.Before(began) {
		// A read that began during the change may have come before it.
		c.Version = r.Reads.Last.Add(time.Microsecond)
	}
	if c.Facts.Store || r.Facts.Store {
		// A store's API may lag by this much, and must not undo a fresher notification. A settled read wins anyway.
		c.Version = began.Add(-w.settings.SettleAfter)
	}
	if last := c.State.LastDate(began); last.After(r.Version) {
		r.happened = last
	}
	if (w.Source == store.FromReconciliation || w.Source == store.FromApp) && r.Says(*c.State) && !r.Recovered() && !r.Unconfirmed {
		c.Version = r.StateVersion
	} else if w.Source == store.FromReconciliation && c.State.ProviderStatus == r.UnknownStatus() {
		c.Version = r.Unknown.Version
	}
	if named := &c.Facts.Metadata; named.Version.IsZero() && named.Subject != "" {
		named.Version = began
		if w.Source == store.FromReconciliation && named.Subject == r.Facts.Metadata.Subject {
			*named = r.Facts.Metadata
		}
	}
	return s, nil
}
