package reconcile

import (
	"context"
	"slices"

	"github.com/paidup-dev/paidup/internal/store"
)

// noteEmptySubject keeps a run that tied nothing to its subject from passing for proof that
// they never paid.
func (r *run) noteEmptySubject(ctx context.Context, tx *store.Tx) error {
	if r.Subject == "" || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Subject == r.Subject }) {
		return nil
	}
	owned, err := tx.ObjectsOfSubject(ctx, r.Subject)
	if len(owned) == 0 {
		r.Notes = append(r.Notes, "No purchase of this subject was found. A subject's run does not search by email, "+
			"and misses a purchase that names no subject. To find those, reconcile everything.")
	}
	return err
}
