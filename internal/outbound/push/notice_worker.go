package push

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/outbound/circuit"
	"github.com/paidup-dev/paidup/internal/store"
)

// NoticeWorker sends the notices to one target. It has its own job and its own
// circuit, so notices that hang or fail hold up none of that target's pushes.
type NoticeWorker struct {
	Endpoint
	Ledger *ledger.Ledger
}

func noticeBreaker(target string) circuit.Breaker {
	return circuit.Breaker{Name: "notices " + target, DownAfter: downAfter}
}

// Due reports whether a notice is due, and the target is not being left alone.
func (l *NoticeWorker) Due(ctx context.Context) (bool, error) {
	due, err := l.DB.NoticesDue(ctx, l.Target, l.DB.Now(), 1)
	if err != nil || len(due) == 0 {
		return false, err
	}
	_, paused, err := noticeBreaker(l.Target).State(ctx, l.DB)
	return !paused, err
}

type noticeAttempt struct {
	store.Notice
	data   NoticeData
	failed *failure
}

// id of a trial's reminder goes by the trial's end. One that failed may have been acted on,
// and is queued anew if a cancellation is undone.
func (a *noticeAttempt) id() string {
	if a.Mark != 0 {
		return fmt.Sprintf("%s %s %d", a.Type, a.About, a.Mark)
	}
	return fmt.Sprintf("%s %s %d %d", a.Type, a.About, a.ID, a.CreatedAt.UnixMicro())
}

// Step sends the notices that have waited longest, and drops those that are no longer true.
func (l *NoticeWorker) Step(ctx context.Context) error {
	b := noticeBreaker(l.Target)
	state, paused, err := b.State(ctx, l.DB)
	if err != nil || paused {
		return err
	}
	revision, err := l.Ledger.Catalog(ctx)
	if err != nil {
		return err
	}
	var attempts []noticeAttempt
	err = l.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		attempts, err = l.prepare(ctx, tx, revision, l.Serial || b.Down(state))
		if err == nil && len(attempts) == 0 {
			// What was dropped may have been all that failed.
			err = judgeNotices(ctx, tx, l.Target, b.Down(state))
		}
		return err
	})
	if err != nil || len(attempts) == 0 {
		return err
	}
	var all sync.WaitGroup
	for i := range attempts {
		a := &attempts[i]
		all.Go(func() { a.failed = l.post(ctx, a.id(), NoticeBody{Type: a.Type, Timestamp: a.DueAt, Data: a.data}) })
	}
	all.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if i := slices.IndexFunc(attempts, func(a noticeAttempt) bool { return a.failed != nil }); i >= 0 {
		l.Log.WarnContext(ctx, "notice failed", "target", l.Target, "error", attempts[i].failed)
	}
	return l.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return l.record(ctx, tx, attempts, state) })
}

// prepare returns the notices to send now, at most one of each subject. They get their
// sequence only here, since one that was planned weeks ago must outrank all sent meanwhile.
func (l *NoticeWorker) prepare(ctx context.Context, tx *store.Tx, revision *store.Revision, justOne bool) (attempts []noticeAttempt, err error) {
	if err := tx.LockNotices(ctx, l.Target); err != nil {
		return nil, err
	}
	due, err := tx.NoticesDue(ctx, l.Target, tx.Now, atOnce)
	if err != nil {
		return nil, err
	}
	for _, n := range due {
		if slices.ContainsFunc(attempts, func(a noticeAttempt) bool { return justOne || a.Subject != "" && a.Subject == n.Subject }) {
			continue
		}
		data, holds, err := describe(ctx, tx, revision, n)
		switch {
		case err != nil:
		case !holds:
			err = tx.DropNotice(ctx, n)
		case n.Sequence == 0:
			holds, err = tx.NumberNotice(ctx, &n)
		}
		if err != nil {
			return nil, err
		}
		if holds {
			n.Subject, data.Sequence = data.Subject, n.Sequence
			attempts = append(attempts, noticeAttempt{Notice: n, data: data})
		}
	}
	return attempts, nil
}

func (l *NoticeWorker) record(ctx context.Context, tx *store.Tx, attempts []noticeAttempt, before store.Circuit) (err error) {
	r := round{breaker: noticeBreaker(l.Target), before: before}
	if slices.ContainsFunc(attempts, func(a noticeAttempt) bool { return a.failed != nil }) {
		err = tx.ExpireNotices(ctx, l.Target)
	}
	for i := 0; i < len(attempts) && err == nil; i++ {
		a := attempts[i]
		wait := r.add(a.Attempts, a.failed)
		if a.failed == nil {
			err = tx.NoticeTaken(ctx, a.Notice)
		} else {
			err = tx.NoticeFailed(ctx, a.Notice, a.failed, tx.Now.Add(wait))
		}
	}
	if err == nil && r.recovered() {
		err = tx.HurryNotices(ctx, l.Target)
	}
	if err != nil {
		return err
	}
	urgent, err := r.record(ctx, tx)
	if err != nil {
		return err
	}
	return judgeNotices(ctx, tx, l.Target, urgent)
}

// judgeNotices raises the alert about a target's notices, or clears it. Notices of that very
// code do not count, or two dead targets would open each other's alerts for ever.
func judgeNotices(ctx context.Context, tx *store.Tx, target string, urgent bool) error {
	failing, err := tx.NoticesFailing(ctx, target, 1, alert.NoticesFailing, 1)
	a := store.Alert{AlertKey: store.AlertKey{Code: alert.NoticesFailing, About: target}}
	switch {
	case err != nil:
		return err
	case len(failing) == 0:
		return tx.ClearAlert(ctx, a.AlertKey)
	case !urgent && failing[0].Attempts < alertAfter:
		return nil
	}
	a.Message = fmt.Sprintf("Notices to target %s fail: %s.", target, failing[0].Error)
	return tx.RaiseAlert(ctx, a)
}
