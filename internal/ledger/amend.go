package ledger

import (
	"context"

	"github.com/paidup-dev/paidup/internal/store"
)

// Amend is the write path for what belongs to subjects and to no connection,
// such as grants. It locks the subjects, lets change alter their rows and
// whatever else they resolve from, and resolves them.
func (l *Ledger) Amend(ctx context.Context, tx *store.Tx, names []string, change func([]store.Subject, *store.Revision) error) error {
	subjects, revision, err := l.lockSubjects(ctx, tx, names)
	if err != nil {
		return err
	}
	if err := change(subjects, revision); err != nil {
		return err
	}
	for i := range subjects {
		// With no totals, all that it holds is counted anew.
		subjects[i].Totals = ""
	}
	_, err = resolveAll(ctx, tx, subjects, judge{Origin: Origin{Source: store.FromOperator}, revision: revision, now: tx.Now, realNow: tx.RealNow})
	return err
}

// Restate records subjects' entitlements as a change although nothing changed, so
// that they outrank any version given out before a restore.
func (l *Ledger) Restate(ctx context.Context, names []string) error {
	return l.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return l.Amend(ctx, tx, names, func(subjects []store.Subject, _ *store.Revision) error {
			for i := range subjects {
				subjects[i].Entitlements = ""
			}
			return nil
		})
	})
}
