package jobs

import (
	"context"
	"database/sql"
	"encoding/json"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

const (
	queue = "paidup"
	// A job takes steps for one slice and then makes way for a new one, so that
	// a long backlog never meets jobTimeout.
	slice      = 10 * time.Second
	jobTimeout = 40 * time.Second
	// An eager worker's job stays for linger after its last step, looking for more
	// every lingerPoll, since queuing a new job takes longer than a push does.
	linger     = 2 * time.Second
	lingerPoll = 25 * time.Millisecond
	// A job that has had no heartbeat for deadAfter is taken over. That can be so soon
	// because a mistake only makes steps overlap.
	heartbeatEvery = time.Second
	deadAfter      = 3 * time.Second
)

type workerArgs struct {
	// The key is that of the jobs that earlier releases stored.
	Worker string `json:"lane"`
}

func (workerArgs) Kind() string { return "paidup_lane" }

// InsertOpts gives a job one attempt: whatever is still due gets a new job.
func (workerArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: queue, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{
		ByArgs: true,
		ByState: []rivertype.JobState{
			rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
		},
	}}
}

// A heartbeat is the output of a job while it runs, which other processes read.
type heartbeat struct {
	At     time.Time `json:"at"`
	WellAt time.Time `json:"well_at"`
}

// lastHeartbeat takes the start of a running job for its first.
func lastHeartbeat(job *rivertype.JobRow) (last heartbeat) {
	if json.Unmarshal(job.Output(), &last) != nil && job.AttemptedAt != nil {
		last.At = *job.AttemptedAt
	}
	return last
}

type riverWorker struct {
	river.WorkerDefaults[workerArgs]
	runner   *Runner
	stopping <-chan struct{}
}

// Work ignores a worker that only another replica's configuration has; that
// replica queues it again.
func (rw *riverWorker) Work(ctx context.Context, job *river.Job[workerArgs]) error {
	for _, w := range rw.runner.workers {
		if w.name == job.Args.Worker && w.running.CompareAndSwap(false, true) {
			rw.runner.pauseIfFailed(ctx, w, rw.hold(ctx, job.ID, w))
		}
	}
	return nil
}

// hold runs a worker, with a heartbeat.
func (rw *riverWorker) hold(ctx context.Context, job int64, w *worker) error {
	defer w.running.Store(false)
	var beating sync.WaitGroup
	defer beating.Wait()
	done := make(chan struct{})
	defer close(done)
	beating.Go(func() {
		for tick := time.Tick(heartbeatEvery); ; {
			select {
			case <-done:
				return
			case <-tick:
				beat := heartbeat{At: rw.runner.db.RealNow(), WellAt: w.wellAt()}
				// A failure costs at most a takeover, and the steps report a failing database.
				_, _ = river.ClientFromContext[*sql.Tx](ctx).JobUpdate(ctx, job, &river.JobUpdateParams{Output: beat})
			}
		}
	})
	return rw.work(ctx, w)
}

func (rw *riverWorker) work(ctx context.Context, w *worker) error {
	began := time.Now()
	for lastStep := began; time.Since(began) < slice; {
		news := rw.runner.db.News()
		stepped, err := w.step(ctx)
		if err != nil {
			return err
		}
		w.wasWell(rw.runner.db.RealNow())
		switch {
		case stepped:
			lastStep = time.Now()
		case w.eager && time.Since(lastStep) < linger:
			time.Sleep(newsGap)
			select {
			case <-news:
			case <-time.After(lingerPoll):
			}
		default:
			return nil
		}
		select {
		case <-rw.stopping:
			return nil
		default:
		}
	}
	return nil
}
