package ledger

import (
	"context"
	"log/slog"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// noteClockEvery is how far the clock moves on before that is stored.
	noteClockEvery = 5 * time.Minute
	// Replicas learn of a corrected clock up to a minute apart, and until then each
	// would undo what the other notes.
	rewindGap = 2 * time.Minute
)

// Clock notices that the clock was set back, and frees the work that it had put off.
type Clock struct {
	*Ledger
	Log *slog.Logger
}

// Due reports whether the real clock has moved on, or back. In passing, this process
// learns of a move by the emulator.
func (c Clock) Due(ctx context.Context) (bool, error) {
	stored, err := c.db.ReadClock(ctx)
	now := c.db.RealNow()
	return err == nil && (movedOn(stored, now) || setBack(stored, now)), err
}

func movedOn(c store.Clock, now time.Time) bool { return now.Sub(c.ReachedAt) >= noteClockEvery }

func setBack(c store.Clock, now time.Time) bool {
	return billing.Ahead(c.ReachedAt, now) && now.Sub(c.RewoundAt).Abs() >= rewindGap
}

// Step notes the time, or rewinds.
func (c Clock) Step(ctx context.Context) error {
	var ahead time.Duration
	err := c.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		ahead = 0
		stored, err := tx.Clock(ctx)
		switch {
		case err != nil:
			return err
		case setBack(stored, tx.RealNow):
			ahead, stored.RewoundAt = stored.ReachedAt.Sub(tx.RealNow), tx.RealNow
			if err := c.rewind(ctx, tx); err != nil {
				return err
			}
		case !movedOn(stored, tx.RealNow):
			return nil
		}
		stored.ReachedAt = tx.RealNow
		return tx.SaveClock(ctx, stored)
	})
	if err == nil && ahead > 0 {
		c.Log.WarnContext(ctx, "the clock was set back, so all that waits is tried again and every purchase is judged again", "by", ahead.Round(time.Minute))
	}
	return err
}

// rewind stores the catalog again. The sweep then visits every purchase, which
// forgets the reads that were dated ahead.
func (c Clock) rewind(ctx context.Context, tx *store.Tx) error {
	revisions, err := tx.Revisions(ctx)
	if err != nil {
		return err
	}
	// If another revision takes the number first, that one brings the sweep.
	if _, err := Publish(ctx, tx, revisions, revisions[len(revisions)-1].Catalog); err != nil {
		return err
	}
	return tx.Rewind(ctx)
}
