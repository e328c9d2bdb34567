package ledger

import (
	"context"
	"errors"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// sweepBatch is how many rows one transaction of a sweep takes. It keeps the
// wait of a delivery behind it short.
const sweepBatch = 100

// Expiry records the changes that the clock brings about, for subjects whom
// nobody happens to ask about.
type Expiry struct{ *Ledger }

// Due reports whether the clock has passed any subject's deadline, or was set back behind it.
func (e Expiry) Due(ctx context.Context) (bool, error) {
	subjects, err := e.due(ctx, 1)
	return len(subjects) > 0, err
}

// Step resolves some of those subjects.
func (e Expiry) Step(ctx context.Context) error {
	subjects, err := e.due(ctx, sweepBatch)
	return errors.Join(err, e.refreshAll(ctx, subjects))
}

func (e Expiry) due(ctx context.Context, atMost int) ([]string, error) {
	now := e.db.Now()
	subjects, err := e.db.SubjectsExpired(ctx, now, atMost)
	if err != nil || len(subjects) > 0 {
		return subjects, err
	}
	latest, err := e.db.SubjectsResolvedAfter(ctx, now, atMost)
	for _, s := range latest {
		if billing.Ahead(s.ResolvedAt, now) {
			subjects = append(subjects, s.Subject)
		}
	}
	return subjects, err
}

// Sweep takes every subject and purchase to the newest revision.
type Sweep struct{ *Ledger }

// Due reports whether anything was last judged by an older revision.
func (s Sweep) Due(ctx context.Context) (bool, error) {
	subjects, objects, err := s.behind(ctx, 1)
	return len(subjects)+len(objects) > 0, err
}

// Step judges some of it again.
func (s Sweep) Step(ctx context.Context) error {
	subjects, objects, err := s.behind(ctx, sweepBatch)
	return errors.Join(err, s.refreshAll(ctx, subjects), s.reviewAll(ctx, store.FromCatalog, objects))
}

func (l *Ledger) reviewAll(ctx context.Context, source store.Source, objects []store.Object) error {
	var errs []error
	byConnection := map[string][]store.Object{}
	for _, o := range objects {
		byConnection[o.Connection] = append(byConnection[o.Connection], o)
	}
	for connection, objects := range byConnection {
		errs = append(errs, together(objects, func(some []store.Object) error {
			return l.transact(ctx, connection, Origin{Source: source}, func(ctx context.Context, w *write) error {
				return w.review(ctx, some)
			})
		}))
	}
	return errors.Join(errs...)
}

func (s Sweep) behind(ctx context.Context, atMost int) ([]string, []store.Object, error) {
	subjects, err := s.db.SubjectsBehind(ctx, atMost)
	if err != nil {
		return nil, nil, err
	}
	objects, err := s.db.ObjectsBehind(ctx, atMost)
	return subjects, objects, err
}

// CatchUp does one step of both kinds of work on subjects, for a report that no server may be
// running for. A failure is left to the workers, so that a report works on a full disk.
func (l *Ledger) CatchUp(ctx context.Context) {
	expired, _ := l.db.SubjectsExpired(ctx, l.db.Now(), sweepBatch)
	behind, _ := l.db.SubjectsBehind(ctx, sweepBatch)
	if len(expired)+len(behind) > 0 {
		_, _ = l.refresh(ctx, append(expired, behind...))
	}
}

func (l *Ledger) refreshAll(ctx context.Context, subjects []string) error {
	if len(subjects) == 0 {
		return nil
	}
	return together(subjects, func(some []string) error {
		_, err := l.refresh(ctx, some)
		return err
	})
}

// review takes objects into the write as they are, so that finish judges them. Each
// is stored even if it seems unchanged, or it could stay behind, and due, for ever.
func (w *write) review(ctx context.Context, objects []store.Object) error {
	if err := w.lockStored(ctx, objects...); err != nil {
		return err
	}
	for _, o := range objects {
		r, err := w.row(ctx, o.Ref)
		if err != nil {
			return err
		}
		r.stored.Revision = -1
		// Times from a wrong clock ask for a read, which may never come.
		if !w.settings.canRead(r.Ref) && !r.stored.Reads.Outstanding() {
			r.Reads.Abandon()
		}
	}
	return nil
}
