package ledger

import (
	"context"
	"errors"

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
	var e entitlement.Entitlements
	if err := CheckSubject(subject); err != nil {
		return e, err
	}
	s, newest, err := l.db.Subject(ctx, subject)
	if err != nil {
		return e, err
	}
	if s.Version == 0 {
		revision, err := l.revision(ctx, l.db.Queries, newest)
		if err != nil {
			return e, err
		}
		e = revision.Resolve(nil)
		e.Subject = subject
		return e, nil
	}
	if now := l.db.Now(); s.Revision != newest || !s.ExpiresAt.IsZero() && !now.Before(s.ExpiresAt) || billing.Ahead(s.ResolvedAt, now) {
		refreshed, err := l.refresh(ctx, []string{subject})
		if err != nil {
			return e, err
		}
		s = refreshed[0]
	}
	return store.Change{Subject: subject, Version: s.Version, Entitlements: s.Entitlements}.Decode()
}

// MaxBatch is how many subjects one batch may name.
const MaxBatch = 500

// Batch returns the entitlements of many subjects, in the order asked.
func (l *Ledger) Batch(ctx context.Context, subjects []string) ([]entitlement.Entitlements, error) {
	if len(subjects) > MaxBatch {
		return nil, fault.New(fault.Invalid, "invalid_request", "subjects: name at most %d at a time", MaxBatch)
	}
	all := make([]entitlement.Entitlements, len(subjects))
	for i, subject := range subjects {
		var err error
		if all[i], err = l.Entitlements(ctx, subject); errors.Is(err, billing.ErrInvalidSubject) {
			return nil, fault.New(fault.Invalid, "invalid_subject", "subjects[%d]: %w", i, billing.ErrInvalidSubject)
		} else if err != nil {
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
