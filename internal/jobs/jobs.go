// Package jobs runs background work on River.
//
// Paidup's own tables are the truth about what is due, written in the
// transaction that made it so. A job only points at a worker: one kind of work for
// one connection or target. So intake never pays for a job, a lost job loses
// nothing, and a worker that is stuck holds up no other. River's unique jobs keep a
// worker on one replica at a time, and a job's heartbeat tells when that one is dead.
package jobs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/paidup-dev/paidup/internal/store"
)

// CallTimeout bounds each call that background work makes to the database, and each look for work.
const CallTimeout = 10 * time.Second

const (
	pollEvery = 250 * time.Millisecond
	// rescueAfter is when River ends a dead job that no process has taken over.
	rescueAfter = jobTimeout + 5*time.Second
	// failurePause keeps a worker whose database fails from spinning.
	failurePause = 2 * time.Second
	stopTimeout  = 5 * time.Second
	// newsGap bounds how often a stream of commits makes anyone look for work.
	newsGap = 5 * time.Millisecond
)

// Work is one kind of background work.
type Work interface {
	// Due reports, cheaply, whether Step has anything to do now.
	Due(ctx context.Context) (bool, error)
	// Step does a bounded part of it. Steps must be safe to repeat and to overlap.
	Step(ctx context.Context) error
}

type worker struct {
	Work
	name  string
	eager bool
	// running is set while this process runs the worker.
	running atomic.Bool
	// pausedUntil is in Unix nanoseconds.
	pausedUntil atomic.Int64
	// well is when the worker was last known to be well, in Unix microseconds.
	well atomic.Int64
	// queuedAt is when dispatch last queued a job, or found one there.
	queuedAt time.Time
}

// Runner runs workers.
type Runner struct {
	db      *store.DB
	log     *slog.Logger
	workers []*worker
	// running is set during Run.
	running atomic.Bool
}

// New returns a runner with no workers.
func New(db *store.DB, log *slog.Logger) *Runner { return &Runner{db: db, log: log} }

// Add adds a worker. Its name is the same on every replica.
func (r *Runner) Add(name string, work Work) {
	r.workers = append(r.workers, &worker{Work: work, name: name})
}

// AddEager adds a worker that starts as soon as this process commits work for it,
// and not at the next poll.
func (r *Runner) AddEager(name string, work Work) {
	r.workers = append(r.workers, &worker{Work: work, name: name, eager: true})
}

// Drain takes every step that is due, here and now, until none is. It is how
// work runs on a clock other than the real one, which River cannot follow.
func (r *Runner) Drain(ctx context.Context) error {
	for worked := true; worked; {
		worked = false
		for _, w := range r.workers {
			stepped, err := w.step(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			worked = worked || stepped
		}
	}
	return nil
}

func (w *worker) step(ctx context.Context) (stepped bool, err error) {
	if due, err := w.Due(ctx); err != nil || !due {
		return false, err
	}
	return true, w.Step(ctx)
}

// Run runs the workers until ctx ends, and then lets the steps in progress finish.
// It outlasts any failure of the database, at its start too.
func (r *Runner) Run(ctx context.Context) error {
	for _, w := range r.workers {
		w.wasWell(r.db.RealNow())
	}
	r.running.Store(true)
	defer r.running.Store(false)
	for ctx.Err() == nil {
		client, err := r.newClient(ctx)
		if err != nil {
			return err
		}
		err = client.Start(ctx)
		if err == nil || ctx.Err() != nil {
			r.dispatch(ctx, client)
			return client.Stop(context.WithoutCancel(ctx))
		}
		r.log.ErrorContext(ctx, "the job queue could not start, and will be tried again", "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(failurePause):
		}
	}
	return nil
}

func (r *Runner) newClient(ctx context.Context) (*river.Client[*sql.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, &riverWorker{runner: r, stopping: ctx.Done()})
	return river.NewClient(r.db.River(), &river.Config{
		Workers:                     workers,
		Queues:                      map[string]river.QueueConfig{queue: {MaxWorkers: len(r.workers)}},
		FetchCooldown:               10 * time.Millisecond,
		JobTimeout:                  jobTimeout,
		RescueStuckJobsAfter:        rescueAfter,
		SoftStopTimeout:             stopTimeout,
		CompletedJobRetentionPeriod: time.Minute,
		DiscardedJobRetentionPeriod: time.Hour,
		Logger:                      slog.New(warningsOnly{r.log.Handler()}),
	})
}

// dispatch queues a job for each worker that has work, until ctx ends.
func (r *Runner) dispatch(ctx context.Context, client *river.Client[*sql.Tx]) {
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	anyEager := slices.ContainsFunc(r.workers, func(w *worker) bool { return w.eager })
	for polled := true; ctx.Err() == nil; {
		var news <-chan struct{}
		if anyEager {
			news = r.db.News()
		}
		for _, w := range r.workers {
			if !polled && !w.eager || w.running.Load() || time.Now().UnixNano() < w.pausedUntil.Load() {
				continue
			}
			r.pauseIfFailed(ctx, w, r.queueIfDue(ctx, client, w, polled))
		}
		time.Sleep(newsGap)
		select {
		case <-ctx.Done():
		case <-poll.C:
			polled = true
		case <-news:
			polled = false
		}
	}
}

func (r *Runner) queueIfDue(ctx context.Context, client *river.Client[*sql.Tx], w *worker, polled bool) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	switch due, err := w.Due(ctx); {
	case err != nil:
		return err
	case !due:
		w.wasWell(r.db.RealNow())
		return nil
	case !polled && time.Since(w.queuedAt) < pollEvery:
		return nil
	}
	w.queuedAt = time.Now()
	queued, err := client.Insert(ctx, workerArgs{Worker: w.name}, nil)
	if err != nil || !r.dead(queued.Job, w) {
		return err
	}
	r.log.InfoContext(ctx, "taking over background work whose job has no heartbeat", "worker", w.name)
	return r.db.DropJob(ctx, queued.Job.ID, queued.Job.State)
}

// dead reports whether the job that holds a worker will never run it. One that a wrong
// clock has dated ahead is no more alive for that.
func (r *Runner) dead(job *rivertype.JobRow, w *worker) bool {
	now := r.db.RealNow()
	if job.State != rivertype.JobStateRunning {
		// River goes by this host's clock or by the database's.
		return time.Until(job.ScheduledAt) > stallAfter && job.ScheduledAt.Sub(now) > stallAfter
	}
	last := lastHeartbeat(job)
	if now.Sub(last.At).Abs() >= deadAfter {
		return true
	}
	if last.WellAt.After(w.wellAt()) {
		w.wasWell(last.WellAt)
	}
	return false
}

func (r *Runner) pauseIfFailed(ctx context.Context, w *worker, err error) {
	if err == nil || errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	w.pausedUntil.Store(time.Now().Add(failurePause).UnixNano())
	r.log.ErrorContext(ctx, "background work failed, and will be tried again", "worker", w.name, "error", err)
}

// warningsOnly keeps River's routine reports out of the seller's log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// Handle drops the report of a call that a stop cut short, which is no fault.
func (h warningsOnly) Handle(ctx context.Context, r slog.Record) error {
	for attr := range r.Attrs {
		if ctx.Err() != nil && attr.Value.String() == context.Canceled.Error() {
			return nil
		}
	}
	return h.Handler.Handle(ctx, r)
}
