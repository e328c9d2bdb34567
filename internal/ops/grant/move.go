package grant

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// MoveEnd gives a grant or a trial another end, or none where until is zero. One that
// has expired then runs again. Moving it to where it is changes nothing.
func (s Grants) MoveEnd(ctx context.Context, id string, until time.Time, actor, reason string) (shown ledger.Grant, err error) {
	if err := fault.CheckReason(reason); err != nil {
		return shown, err
	}
	found, err := s.find(ctx, id)
	if err != nil {
		return shown, err
	}
	until = until.UTC().Truncate(time.Microsecond)
	err = s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return s.Ledger.Amend(ctx, tx, []string{found.Subject}, func(_ []store.Subject, revision *store.Revision) error {
			g, err := tx.Grant(ctx, found.ID)
			switch {
			case err != nil || until.Equal(g.Until) && g.RevokedAt.IsZero():
			case !g.RevokedAt.IsZero():
				err = fault.New(fault.Conflict, "grant_revoked", "%s was revoked, so it has no end to move; make a new grant", id)
			case until.Year() > 9998:
				err = invalid("the end is too far ahead; ask for no end")
			case until.IsZero() && g.Trial:
				err = invalid("a trial needs an end; give a date, or grant the plan")
			case !until.IsZero() && !until.After(tx.Now):
				err = invalid("that end has passed; give a later one, or revoke the grant to end it now")
			default:
				err = tx.MoveGrantEnd(ctx, &g, until)
				if err == nil {
					err = record(ctx, tx, "move", g, actor, reason)
				}
			}
			shown = ledger.ShowGrant(g, &revision.Catalog, tx.Now)
			return err
		})
	})
	return shown, err
}
