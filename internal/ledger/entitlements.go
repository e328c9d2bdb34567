package ledger

import (
	"context"

	"github.com/paidup-dev/paidup/internal/billing"
	"github.com/paidup-dev/paidup/internal/entitlement"
	"github.com/paidup-dev/paidup/internal/fault"
	"github.com/paidup-dev/paidup/internal/store"
)

// CheckSubject refuses a subject id that a caller gave, where it is outside the rule.
func CheckSubject(subject string) error {
	if err := billing.CheckSubject(subject); err != nil {
		return fault.New(fault.Invalid, "invalid_subject", "%w", err)
	}
	return nil
}

// Entitlements returns a subject's features now. It asks no provider.
//
// One version never has two contents, so where a deadline has passed or the
// catalog was edited since the last change, it records the new one first.
func (l *Ledger) Entitlements(ctx context.Context, subject string) (entitlement.Entitlements, error) {
	c, err := l.Current(ctx, subject)
	if err != nil {
		return entitlement.Entitlements{}, err
	}
	return c.Decode()
}

// Current is Entitlements as they are stored, for a caller that only passes them on.
func (l *Ledger) Current(ctx context.Context, subject string) (store.Change, error) {
	if err := CheckSubject(subject); err != nil {
		return store.Change{}, err
	}
	s, newest, err := l.db.Subject(ctx, subject)
	if err != nil {
		return store.Change{}, err
	}
	return l.current(ctx, s, newest)
}

func (l *Ledger) current(ctx context.Context, s store.Subject, newest int64) (store.Change, error) {
	c := store.Change{Subject: s.Subject}
	if s.Version == 0 {
		revision, err := l.revision(ctx, l.db.Queries, newest)
		if err == nil {
			c.Entitlements, err = encode(revision.Resolve(nil))
		}
		return c, err
	}
	if now := l.db.Now(); s.Revision != newest || !s.ExpiresAt.IsZero() && !now.Before(s.ExpiresAt) || billing.Ahead(s.ResolvedAt, now) {
		refreshed, err := l.refresh(ctx, []string{s.Subject})
		if err != nil {
			return c, err
		}
		s = refreshed[0]
	}
	c.Version, c.Entitlements = s.Version, s.Entitlements
	return c, nil
}

// MaxBatch is how many subjects one batch may name.
const MaxBatch = 500

// Batch returns the entitlements of many subjects, in the order asked.
func (l *Ledger) Batch(ctx context.Context, subjects []string) ([]entitlement.Entitlements, error) {
	if len(subjects) > MaxBatch {
		return nil, fault.New(fault.Invalid, "invalid_request", "subjects: name at most %d at a time", MaxBatch)
	}
	for i, subject := range subjects {
		if err := billing.CheckSubject(subject); err != nil {
			return nil, fault.New(fault.Invalid, "invalid_subject", "subjects[%d]: %w", i, err)
		}
	}
	stored, newest, err := l.db.Subjects(ctx, subjects)
	if err != nil {
		return nil, err
	}
	all := make([]entitlement.Entitlements, len(stored))
	for i, s := range stored {
		c, err := l.current(ctx, s, newest)
		if err == nil {
			all[i], err = c.Decode()
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Feature returns a subject's entitlement to one declared feature.
func Feature(e entitlement.Entitlements, feature string) (entitlement.Entitlement, error) {
	f, declared := e.Features[feature]
	if !declared {
		return f, fault.New(fault.NotFound, "unknown_feature", "the catalog has no feature %q; declare it under [features]", feature)
	}
	return f, nil
}
