// Package push tells the seller's own URLs of every change.
//
// The ledger queues a push in the transaction that records the change. A target
// that is well gets each subject's changes one at a time and in order. After a
// failure it gets only the latest, so a backlog never outgrows the number of
// subjects, and is never given up on.
//
// A target may also ask for notices, such as that a payment has failed. They have
// the same envelope, and a worker of their own.
package push

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/notice"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/outbound/circuit"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// atOnce is how many subjects a healthy target is sent at a time.
	atOnce = 16
	// alertAfter failures of one push raise an alert.
	alertAfter = 3
	// downAfter first failures in a row take a target for down.
	downAfter = 3
)

// Worker makes the pushes to one target.
type Worker struct{ Endpoint }

// Body is what a target is sent as a push.
type Body struct {
	Type      string                   `json:"type" enum:"entitlements.changed"`
	Timestamp time.Time                `json:"timestamp"`
	Data      entitlement.Entitlements `json:"data"`
}

// breaker takes a target for down once the pushes of three subjects have failed in a
// row. One subject that it chokes on is not enough to hold up the others.
func breaker(target string) circuit.Breaker {
	return circuit.Breaker{Name: "push " + target, DownAfter: downAfter}
}

// Due reports whether a push is due, and the target is not being left alone.
func (l *Worker) Due(ctx context.Context) (bool, error) {
	due, _, err := l.due(ctx, 1)
	return len(due) > 0, err
}

func (l *Worker) due(ctx context.Context, atMost int) ([]store.Push, store.Circuit, error) {
	state, paused, err := breaker(l.Target).State(ctx, l.DB)
	if err != nil || paused {
		return nil, state, err
	}
	down := breaker(l.Target).Down(state)
	if down {
		// The target may only be rejecting old subjects, so the newest is the best probe.
		if newest, err := l.DB.NewestUntriedPush(ctx, l.Target); err != nil || len(newest) > 0 {
			return newest, state, err
		}
	}
	if down || l.Serial {
		atMost = 1
	}
	due, err := l.DB.PushesDue(ctx, l.Target, l.DB.Now(), atMost)
	return due, state, err
}

// attempt is one push of a step.
type attempt struct {
	store.Push
	change store.Change
	failed *failure
}

// Step makes the pushes that have waited longest.
func (l *Worker) Step(ctx context.Context) error {
	due, state, err := l.due(ctx, atOnce)
	if err != nil || len(due) == 0 {
		return err
	}
	// Rows are written in the order in which the ledger writes them.
	slices.SortFunc(due, func(a, b store.Push) int { return strings.Compare(a.Subject, b.Subject) })
	attempts := make([]attempt, len(due))
	for i, p := range due {
		from := p.FromVersion
		// What has waited is old news: only the latest state matters then.
		if p.Attempts > 0 || l.DB.Now().Sub(p.QueuedAt) > attemptTimeout || breaker(l.Target).Down(state) {
			from = p.Version
		}
		attempts[i].Push = p
		attempts[i].change, err = l.DB.ChangeFrom(ctx, p.Subject, from)
		if err != nil {
			return err
		}
	}
	var all sync.WaitGroup
	for i := range attempts {
		all.Go(func() { attempts[i].failed = l.send(ctx, attempts[i].Push, attempts[i].change) })
	}
	all.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if i := slices.IndexFunc(attempts, func(a attempt) bool { return a.failed != nil }); i >= 0 {
		l.Log.WarnContext(ctx, "push failed, and will be tried again", "target", l.Target, "error", attempts[i].failed)
	}
	return l.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return l.record(ctx, tx, attempts, state) })
}

// send makes one attempt. Its id is the same on every retry of a version, and
// new when an operator pushes again, or the target would drop that as a repeat.
func (l *Worker) send(ctx context.Context, p store.Push, change store.Change) *failure {
	data, err := change.Decode()
	if err != nil {
		return &failure{cause: err.Error()}
	}
	id := fmt.Sprintf("%d %d %s", change.Version, p.AskedAt.UnixMicro(), change.Subject)
	return l.post(ctx, id, Body{Type: notice.Push, Timestamp: change.At, Data: data})
}

func (l *Worker) record(ctx context.Context, tx *store.Tx, attempts []attempt, before store.Circuit) (err error) {
	r, troubled := round{breaker: breaker(l.Target), before: before}, before != store.Circuit{}
	for _, a := range attempts {
		troubled = troubled || a.Attempts > 0 || a.failed != nil
		wait := r.add(a.Attempts, a.failed)
		if a.failed == nil {
			err = tx.PushTaken(ctx, a.Push, a.change.Version)
		} else {
			err = tx.PushFailed(ctx, a.Push, a.failed, tx.Now.Add(wait))
		}
		if err != nil {
			return err
		}
	}
	if !troubled {
		return nil
	}
	if r.recovered() {
		if err := tx.HurryPushes(ctx, l.Target); err != nil {
			return err
		}
	}
	urgent, err := r.record(ctx, tx)
	if err != nil {
		return err
	}
	return l.judge(ctx, tx, urgent)
}

// judge raises the target's alert or clears it.
func (l *Worker) judge(ctx context.Context, tx *store.Tx, urgent bool) error {
	attempts := alertAfter
	if urgent {
		attempts = 1
	}
	failing, err := tx.PushesFailing(ctx, l.Target, attempts, 1)
	if err != nil {
		return err
	}
	a := store.Alert{AlertKey: alertKey(l.Target)}
	if len(failing) == 0 {
		return tx.ClearAlert(ctx, a.AlertKey)
	}
	a.Message = fmt.Sprintf("Pushes to target %s fail: %s.", l.Target, failing[0].Error)
	return tx.RaiseAlert(ctx, a)
}

func alertKey(target string) store.AlertKey {
	return store.AlertKey{Code: alert.TargetFailing, About: target}
}
