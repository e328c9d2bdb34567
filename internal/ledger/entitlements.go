package ledger

import (
	"context"
	"encoding/json"

	"github.com/paidup-dev/paidup/internal/billing"
	"github.com/paidup-dev/paidup/internal/entitlement"
	"github.com/paidup-dev/paidup/internal/fault"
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
	if s.Revision != newest || !s.ExpiresAt.IsZero() && !l.db.Now().Before(s.ExpiresAt) {
		refreshed, err := l.refresh(ctx, []string{subject})
		if err != nil {
			return e, err
		}
		s = refreshed[0]
	}
	e.Subject, e.Version = subject, s.Version
	err = json.Unmarshal([]byte(s.Entitlements), &e)
	return e, err
}

// Feature returns a subject's entitlement to one declared feature.
func Feature(e entitlement.Entitlements, feature string) (entitlement.Entitlement, error) {
	f, declared := e.Features[feature]
	if !declared {
		return f, fault.New(fault.NotFound, "unknown_feature", "the catalog has no feature %q; declare it under [features]", feature)
	}
	return f, nil
}
