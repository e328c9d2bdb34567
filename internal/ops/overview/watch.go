package overview

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/jobs"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	watchEvery = time.Second
	// Only the process that is stalled knows it. So that one renews its alert, which
	// expires if it stops or dies.
	renewEvery    = 10 * time.Second
	alertLifetime = 30 * time.Second
)

// Watch keeps an alert open while this process's background work is stalled. It is no
// worker, since it must go on when they do not.
type Watch struct {
	Jobs *jobs.Runner
	DB   *store.DB
	Log  *slog.Logger
}

// Run watches until ctx ends.
func (w Watch) Run(ctx context.Context) {
	var logged, stored []string
	var storedAt time.Time
	for tick := time.Tick(watchEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		stalled := w.Jobs.Stalled()
		switch {
		case slices.Equal(stalled, logged):
		case stalled == nil:
			w.Log.InfoContext(ctx, "background work is no longer stalled")
		default:
			w.Log.ErrorContext(ctx, "background work is stalled; check the database and the network to it", "workers", strings.Join(stalled, ", "))
		}
		logged = stalled
		due := !slices.Equal(stalled, stored) || stalled != nil && w.DB.Now().Sub(storedAt).Abs() > renewEvery
		// Where the database is the cause this fails too, and is tried again.
		if due && w.store(ctx, stalled, stored == nil) == nil {
			stored, storedAt = stalled, w.DB.Now()
		}
	}
}

func (w Watch) store(ctx context.Context, stalled []string, isNew bool) error {
	return w.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		a := alert.About("", alert.WorkStalled, "Background work has failed or waited for over a minute: "+strings.Join(stalled, ", ")+".")
		a.ExpiresAt = tx.Now.Add(alertLifetime)
		var u alert.Update
		if isNew {
			// One that has expired would keep its old date.
			u.Set(false, a)
		}
		u.Set(stalled != nil, a)
		return u.Apply(ctx, tx)
	})
}
