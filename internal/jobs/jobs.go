// Package jobs runs background work on River.
//
// Paidup's own tables are the truth about what is due, written in the
// transaction that made it so. A job only points at a lane: one kind of work for
// one connection or target. So intake never pays for a job, a lost job loses
// nothing, and a lane that is stuck holds up no other. River's unique jobs keep a
// lane on one replica at a time, and its rescuer frees the lanes of a dead one.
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

const (
	pollEvery = 250 * time.Millisecond
	// A job takes steps for one slice and then makes way for a new one, so that
	// River can tell a long backlog from a dead replica.
	slice      = 10 * time.Second
	jobTimeout = 40 * time.Second
	// River looks for stuck jobs every 30 seconds, so with this a crashed
	// replica's lanes are free well within two minutes.
	rescueAfter = 45 * time.Second
	// failurePause keeps a lane whose database fails from spinning.
	failurePause = 2 * time.Second
	stopTimeout  = 5 * time.Second
	// An eager lane's job stays for linger after its last step, looking for more
	// every lingerPoll, since queuing a new job takes longer than a push does.
	linger     = 2 * time.Second
	lingerPoll = 25 * time.Millisecond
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

type lane struct {
	Work
	name  string
	eager bool
	// running is set while this process works the lane.
	running atomic.Bool
	// pausedUntil is in Unix nanoseconds.
	pausedUntil atomic.Int64
	// queuedAt is when dispatch last queued a job, or found one there.
	queuedAt time.Time
}

// Runner runs lanes.
type Runner struct {
	db    *store.DB
	log   *slog.Logger
	lanes []*lane
}

// New returns a runner with no lanes.
func New(db *store.DB, log *slog.Logger) *Runner { return &Runner{db: db, log: log} }

// Add adds a lane. Its name is the same on every replica.
func (r *Runner) Add(name string, work Work) {
	r.lanes = append(r.lanes, &lane{Work: work, name: name})
}

// AddEager adds a lane that starts as soon as this process commits work for it,
// and not at the next poll.
func (r *Runner) AddEager(name string, work Work) {
	r.lanes = append(r.lanes, &lane{Work: work, name: name, eager: true})
}

// Drain takes every step that is due, here and now, until none is. It is how
// work runs on a clock other than the real one, which River cannot follow.
func (r *Runner) Drain(ctx context.Context) error {
	for worked := true; worked; {
		worked = false
		for _, l := range r.lanes {
			stepped, err := l.step(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", l.name, err)
			}
			worked = worked || stepped
		}
	}
	return nil
}

func (l *lane) step(ctx context.Context) (stepped bool, err error) {
	if due, err := l.Due(ctx); err != nil || !due {
		return false, err
	}
	return true, l.Step(ctx)
}

// Run works the lanes until ctx ends, and then lets the steps in progress finish.
func (r *Runner) Run(ctx context.Context) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, &worker{runner: r, stopping: ctx.Done()})
	client, err := river.NewClient(r.db.River(), &river.Config{
		Workers:                     workers,
		Queues:                      map[string]river.QueueConfig{queue: {MaxWorkers: len(r.lanes)}},
		FetchCooldown:               10 * time.Millisecond,
		JobTimeout:                  jobTimeout,
		RescueStuckJobsAfter:        rescueAfter,
		SoftStopTimeout:             stopTimeout,
		CompletedJobRetentionPeriod: time.Minute,
		DiscardedJobRetentionPeriod: time.Hour,
		Logger:                      slog.New(warningsOnly{r.log.Handler()}),
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("start the job queue: %w", err)
	}
	r.dispatch(ctx, client)
	return client.Stop(context.WithoutCancel(ctx))
}

// dispatch queues a job for each lane that has work, until ctx ends.
func (r *Runner) dispatch(ctx context.Context, client *river.Client[*sql.Tx]) {
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	anyEager := slices.ContainsFunc(r.lanes, func(l *lane) bool { return l.eager })
	for polled := true; ctx.Err() == nil; {
		var news <-chan struct{}
		if anyEager {
			news = r.db.News()
		}
		for _, l := range r.lanes {
			if !polled && !l.eager || l.running.Load() || time.Now().UnixNano() < l.pausedUntil.Load() {
				continue
			}
			due, err := l.Due(ctx)
			if due && (polled || time.Since(l.queuedAt) > pollEvery) {
				l.queuedAt = time.Now()
				_, err = client.Insert(ctx, laneArgs{Lane: l.name}, nil)
			}
			r.pauseIfFailed(ctx, l, err)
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

func (r *Runner) pauseIfFailed(ctx context.Context, l *lane, err error) {
	if err == nil || errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	l.pausedUntil.Store(time.Now().Add(failurePause).UnixNano())
	r.log.ErrorContext(ctx, "background work failed, and will be tried again", "lane", l.name, "error", err)
}

const queue = "paidup"

type laneArgs struct {
	Lane string `json:"lane"`
}

func (laneArgs) Kind() string { return "paidup_lane" }

// InsertOpts gives a job one attempt: whatever is still due gets a new job.
func (laneArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: queue, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{
		ByArgs: true,
		ByState: []rivertype.JobState{
			rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
		},
	}}
}

type worker struct {
	river.WorkerDefaults[laneArgs]
	runner   *Runner
	stopping <-chan struct{}
}

// Work ignores a lane that only another replica's configuration has; that
// replica queues it again.
func (w *worker) Work(ctx context.Context, job *river.Job[laneArgs]) error {
	for _, l := range w.runner.lanes {
		if l.name == job.Args.Lane && l.running.CompareAndSwap(false, true) {
			w.runner.pauseIfFailed(ctx, l, w.work(ctx, l))
		}
	}
	return nil
}

func (w *worker) work(ctx context.Context, l *lane) error {
	defer l.running.Store(false)
	began := time.Now()
	for lastStep := began; time.Since(began) < slice; {
		news := w.runner.db.News()
		stepped, err := l.step(ctx)
		if stepped {
			lastStep = time.Now()
		} else if err == nil && l.eager && time.Since(lastStep) < linger {
			time.Sleep(newsGap)
			select {
			case <-news:
			case <-time.After(lingerPoll):
			}
			stepped = true
		}
		select {
		case <-w.stopping:
			return err
		default:
			if err != nil || !stepped {
				return err
			}
		}
	}
	return nil
}

// warningsOnly keeps River's routine reports out of the seller's log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
