package push

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/core/notice"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// Pushes are the queued pushes in a database.
type Pushes struct {
	DB     *store.DB
	Ledger *ledger.Ledger
}

// Target is how one target stands.
type Target struct {
	Name        string    `json:"name"`
	Queued      int64     `json:"queued" doc:"Subjects whose latest state it has yet to take."`
	OldestAt    time.Time `json:"oldest_at,omitzero"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	Failures    []Failure `json:"failures" nullable:"false" doc:"The 50 pushes that have failed most often."`

	OnlyNotices bool           `json:"only_notices,omitempty" doc:"Marks a target that gets no pushes."`
	Notices     *NoticeBacklog `json:"notices,omitempty" doc:"Absent for a target that asks for none."`
}

// Failing reports whether a push or a notice has failed, and waits for another try.
func (t Target) Failing() bool {
	return len(t.Failures) > 0 || t.Notices != nil && len(t.Notices.Failures) > 0
}

// Failure is a push that has failed, and will be tried again.
type Failure struct {
	Subject  string    `json:"subject"`
	Version  int64     `json:"version"`
	Attempts int64     `json:"attempts"`
	Error    string    `json:"error"`
	RetryAt  time.Time `json:"retry_at" doc:"The earliest time of the next try, which is never within the target's pause."`
}

// Targets returns every target with its failures.
func (s Pushes) Targets(ctx context.Context) (ids.Page[Target], error) {
	page := ids.Page[Target]{Items: []Target{}}
	revision, err := s.Ledger.Catalog(ctx)
	if err != nil {
		return page, err
	}
	pushes, errPushes := s.DB.CountPushes(ctx)
	notices, errNotices := s.DB.CountNotices(ctx, s.DB.Now())
	err = cmp.Or(errPushes, errNotices)
	noticed := revision.Notices.Names()
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(revision.Targets, noticed))))
	for i := 0; i < len(names) && err == nil; i++ {
		var t Target
		t, err = s.target(ctx, store.TallyOf(pushes, names[i]))
		t.OnlyNotices = !slices.Contains(revision.Targets, t.Name)
		if err == nil && slices.Contains(noticed, t.Name) {
			t.Notices, err = s.noticeBacklog(ctx, store.TallyOf(notices, t.Name))
		}
		page.Items = append(page.Items, t)
	}
	return page, err
}

func (s Pushes) target(ctx context.Context, queued store.Tally) (Target, error) {
	t := Target{Name: queued.Name, Queued: queued.Count, OldestAt: queued.Time, Failures: []Failure{}}
	state, paused, err := breaker(t.Name).State(ctx, s.DB)
	if err != nil {
		return t, err
	}
	if paused {
		t.PausedUntil = state.PausedUntil
	}
	failing, err := s.DB.PushesFailing(ctx, t.Name, 1, ids.DefaultPageSize)
	for _, p := range failing {
		f := Failure{Subject: p.Subject, Version: p.Version, Attempts: p.Attempts, Error: fault.Plain(p.Error), RetryAt: p.NextAt}
		if t.PausedUntil.After(f.RetryAt) {
			f.RetryAt = t.PausedUntil
		}
		t.Failures = append(t.Failures, f)
	}
	return t, err
}

// Request says what to push again.
type Request struct {
	Target  string `json:"target,omitempty" doc:"The default is every target."`
	Subject string `json:"subject,omitempty"`
	All     bool   `json:"all,omitempty" doc:"Every subject that Paidup has seen, in place of one."`
	// NewVersion is for after a restore, when a target holds later versions than Paidup.
	NewVersion bool `json:"new_version,omitempty" doc:"Records the state as a new change, for every target and the feed. Use it after a restore."`
}

// Queued says how many pushes were queued.
type Queued struct {
	Queued int64 `json:"queued"`
}

// againBatch keeps a delivery's wait behind one step of pushing all again short.
const againBatch = 500

// Again queues the latest state of one subject or of all, and ends any pause.
func (s Pushes) Again(ctx context.Context, r Request, actor string) (q Queued, err error) {
	targets, err := s.check(ctx, r)
	if err != nil {
		return q, err
	}
	err = s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		for _, target := range targets {
			if err := endPause(ctx, tx, target); err != nil {
				return err
			}
		}
		return tx.SaveEntry(ctx, store.Entry{Source: store.FromOperator, Action: "push again", Subject: r.Subject, Actor: actor})
	})
	if err == nil && !r.All {
		err = s.queue(ctx, r, targets, []string{r.Subject}, &q)
		return q, err
	}
	for after := ""; err == nil; {
		var subjects []string
		subjects, err = s.DB.SubjectsAfter(ctx, after, againBatch)
		if len(subjects) == 0 {
			break
		}
		after = subjects[len(subjects)-1]
		err = s.queue(ctx, r, targets, subjects, &q)
	}
	return q, err
}

// endPause lets a target be tried at once. If it takes a push, all that failed follow.
func endPause(ctx context.Context, tx *store.Tx, target string) error {
	failing, err := tx.PushesFailing(ctx, target, 1, 1)
	switch {
	case err != nil:
		return err
	case len(failing) == 0:
		return breaker(target).Reset(ctx, tx)
	}
	return breaker(target).Reopen(ctx, tx)
}

// queue takes subjects that are neighbours in the order of their ids.
func (s Pushes) queue(ctx context.Context, r Request, targets, subjects []string, total *Queued) error {
	if r.NewVersion {
		total.Queued += int64(len(subjects) * len(targets))
		return s.Ledger.Restate(ctx, subjects)
	}
	for _, target := range targets {
		var n int64
		err := s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
			n, err = tx.QueuePushesAgain(ctx, target, subjects[0], subjects[len(subjects)-1])
			return err
		})
		if err != nil {
			return err
		}
		total.Queued += n
	}
	return nil
}

func (s Pushes) check(ctx context.Context, r Request) (targets []string, err error) {
	revision, err := s.Ledger.Catalog(ctx)
	switch {
	case err != nil:
		return nil, err
	case r.All == (r.Subject != ""):
		return nil, fault.New(fault.Invalid, "invalid_request", "name one subject, or ask for all")
	case r.NewVersion && r.Target != "":
		return nil, fault.New(fault.Invalid, "invalid_request", "a new version goes to every target, so name none")
	case !slices.Contains(revision.Targets, r.Target) && slices.Contains(revision.Notices.Names(), r.Target),
		len(revision.Targets) == 0 && len(revision.Notices) > 0:
		return nil, fault.New(fault.NotFound, "unknown_target", "a target that asks only for notices gets no pushes; add %q to its events and restart", notice.Push)
	case len(revision.Targets) == 0:
		return nil, fault.New(fault.NotFound, "unknown_target", "there is no target; add one under [pushes.NAME] and restart")
	case r.Target != "" && !slices.Contains(revision.Targets, r.Target):
		return nil, fault.New(fault.NotFound, "unknown_target", "there is no target %.80q; there is %s", r.Target, strings.Join(revision.Targets, ", "))
	}
	if !r.All {
		// Reading also records any change that the clock has brought.
		var known store.Subject
		_, err = s.Ledger.Current(ctx, r.Subject)
		if err == nil {
			known, _, err = s.DB.Subject(ctx, r.Subject)
		}
		if err == nil && known.Version == 0 {
			err = fault.New(fault.NotFound, "unknown_subject", "subject %q has no entitlements on record, so there is nothing to push; check its spelling", r.Subject)
		}
		if err != nil {
			return nil, err
		}
	}
	if r.Target != "" {
		return []string{r.Target}, nil
	}
	return revision.Targets, nil
}
