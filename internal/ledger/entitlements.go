package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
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
// catalog was edited since the last change, it records the new one first. If the
// database cannot take that, as on a full disk, the answer is the same with version 0.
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
	return l.UpToDate(ctx, s, newest)
}

// UpToDate is Current for a caller that has the subject's row.
func (l *Ledger) UpToDate(ctx context.Context, s store.Subject, newest int64) (store.Change, error) {
	subjects := []store.Subject{s}
	if err := l.bringUpToDate(ctx, subjects, newest); err != nil {
		return store.Change{}, err
	}
	return lastChange(subjects[0]), nil
}

func lastChange(s store.Subject) store.Change {
	return store.Change{Subject: s.Subject, Version: s.Version, Entitlements: s.Entitlements}
}

// bringUpToDate gives subjects, in place, the entitlements that they have now.
func (l *Ledger) bringUpToDate(ctx context.Context, subjects []store.Subject, newest int64) error {
	var stale []string
	now := l.db.Now()
	for _, s := range subjects {
		if s.Version != 0 && overtaken(s, newest, now) {
			stale = append(stale, s.Subject)
		}
	}
	var refreshed []store.Subject
	var unwritable error
	if len(stale) > 0 {
		refreshed, unwritable = l.refresh(ctx, stale)
	}
	for i := range subjects {
		s := &subjects[i]
		switch {
		case s.Version != 0 && !slices.Contains(stale, s.Subject):
		case s.Version != 0 && unwritable == nil:
			*s = refreshed[slices.IndexFunc(refreshed, func(r store.Subject) bool { return r.Subject == s.Subject })]
		default:
			if err := l.resolveUnrecorded(ctx, s, newest, now); err != nil {
				return errors.Join(unwritable, err)
			}
		}
	}
	return nil
}

// resolveUnrecorded resolves a subject without a write. What differs from its last
// change gets version 0: a later change could take any other for different contents.
func (l *Ledger) resolveUnrecorded(ctx context.Context, s *store.Subject, newest int64, now time.Time) error {
	revision, err := l.revision(ctx, l.db.Queries, newest)
	if err != nil {
		return err
	}
	var totals entitlement.Totals
	// A subject never seen holds nothing.
	if s.Version != 0 {
		totals, err = count(ctx, l.db.Queries, *s, revision, resolveAt(*s, now))
		if err != nil {
			return err
		}
	}
	recorded := s.Entitlements
	s.Entitlements, err = encode(revision.Entitle(totals))
	if s.Entitlements != recorded {
		s.Version = 0
	}
	return err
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
	if err == nil {
		err = l.bringUpToDate(ctx, stored, newest)
	}
	if err != nil {
		return nil, err
	}
	all := make([]entitlement.Entitlements, len(stored))
	for i, s := range stored {
		all[i], err = lastChange(s).Decode()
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
		return f, UnknownFeature(feature)
	}
	return f, nil
}

// UnknownFeature refuses a feature that the catalog does not declare.
func UnknownFeature(name string) error {
	return fault.New(fault.NotFound, "unknown_feature", "the catalog has no feature %.80q; declare it under [features]", name)
}
