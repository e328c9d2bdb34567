package app

import (
	"context"
	"errors"
	"sync"

	"github.com/paidup-dev/paidup/internal/app/rollout"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/intake/clock"
	"github.com/paidup-dev/paidup/internal/ledger"
)

func (a *App) adoptCatalog(ctx context.Context, opts Options) error {
	catalog := config.Catalog(a.Config)
	if err := ledger.CheckRealTime(a.DB.Ahead(), catalog); err != nil {
		return err
	}
	if opts.Publish {
		a.Process = &rollout.Process{Catalog: catalog, InForce: a.takeCharge, DB: a.DB, Ledger: a.Ledger, Log: a.Log}
		return a.join(ctx, opts)
	}
	first, err := a.Ledger.PublishFirst(ctx, catalog)
	if first {
		// Otherwise a mistyped path would look like a shop with no buyers and no alerts.
		a.Log.WarnContext(ctx, "the database is new and empty; if you expected data, check the database setting")
	}
	if err != nil || !config.HasSecrets(a.Config) {
		return err
	}
	return a.Ledger.CheckAccounts(ctx, catalog)
}

// join makes this one of the database's living processes. It is one from Open to
// Close, and not only in Run, since a program that never calls that still sells.
func (a *App) join(ctx context.Context, opts Options) error {
	lasting := context.WithoutCancel(ctx)
	open, stop := context.WithCancel(lasting)
	var beating sync.WaitGroup
	a.leave = sync.OnceFunc(func() {
		stop()
		beating.Wait()
		a.Process.Stop(lasting)
	})
	if err := a.Process.Start(ctx, opts.AcceptAccessLoss); err != nil {
		return err
	}
	if a.DB.Ahead() > 0 {
		a.Log.WarnContext(ctx, clock.Notice(a.DB.Ahead()), "now", a.DB.Now())
	}
	if opts.Now == nil {
		beating.Go(func() { a.Process.Run(open) })
	}
	// Reads must work on a full disk, and the schedule brings a run later.
	if err := a.Reconciler.AtStart(ctx); err != nil {
		a.Log.WarnContext(ctx, "could not start a reconciliation; check the database and its disk", "error", err)
	}
	return nil
}

// takeCharge retires what this configuration lacks, and resumes what it may have mended.
// An older file must do neither to the work of a newer one.
func (a *App) takeCharge(ctx context.Context) error {
	return errors.Join(a.Inbox.Resume(ctx), a.Ledger.ReviewRefunded(ctx), a.Reconciler.Retire(ctx), a.Alerts.Retire(ctx, a.hasToken),
		a.Pushes.Resume(ctx), a.Pushes.ResumeNotices(ctx), a.Receipts.Resume(ctx), a.Sessions.Retire(ctx), a.Channels.Resume(ctx))
}
