package reconcile

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// Replicas that start within startTogether of each other share one run.
	startTogether = time.Minute
	// An incomplete run is repeated after firstRepeat, then at doubling intervals.
	firstRepeat = 5 * time.Minute
)

// AtStart begins a run for every connection that has a schedule, since webhooks
// may have been given up on while Paidup was down.
func (r *Reconciler) AtStart(ctx context.Context) error {
	for name, c := range r.Connections {
		if c.Lister == nil || c.Every == 0 {
			continue
		}
		_, err := r.start(ctx, store.RunScope{Connection: name}, func(last run, now time.Time) bool {
			return last.State == store.Incomplete || now.Sub(last.StartedAt) >= startTogether
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Worker steps one connection's runs, and starts the scheduled ones.
type Worker struct {
	*Reconciler
	Connection string
}

// Due reports whether a run can take a step, or the schedule calls for a new one.
func (l Worker) Due(ctx context.Context) (bool, error) {
	current, err := decode(l.DB.RunToStep(ctx, l.Connection, l.DB.Now()))
	if err != nil {
		return false, err
	}
	if current.ID != 0 {
		opens, err := l.opensAt(ctx, current)
		return err == nil && !opens.After(l.DB.Now()), err
	}
	if l.Connections[l.Connection].Every == 0 {
		return false, nil
	}
	last, err := decode(l.DB.LastRun(ctx, store.RunScope{Connection: l.Connection}))
	return err == nil && l.scheduled(last, l.DB.Now()), err
}

// Step takes that step, or starts that run.
func (l Worker) Step(ctx context.Context) error {
	current, err := decode(l.DB.RunToStep(ctx, l.Connection, l.DB.Now()))
	switch {
	case err != nil:
	case current.ID != 0:
		err = l.step(ctx, current)
	case l.Connections[l.Connection].Every != 0:
		_, err = l.start(ctx, store.RunScope{Connection: l.Connection}, l.scheduled)
	}
	return err
}

func (l Worker) scheduled(last run, now time.Time) bool {
	pause := l.Connections[l.Connection].Every
	if last.State == store.Incomplete {
		pause = min(pause, firstRepeat<<min(last.IncompleteBefore, 16))
	}
	return last.State != store.Running && !now.Before(last.FinishedAt.Add(pause))
}
