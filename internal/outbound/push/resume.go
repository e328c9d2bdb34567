package push

import (
	"context"
	"errors"
	"slices"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// Resume drops what is queued for targets that the catalog in force lacks, and
// has the others tried at once, since a restart may have mended their settings.
func (s Pushes) Resume(ctx context.Context) error {
	queued, err := s.DB.CountPushes(ctx)
	if err != nil || len(queued) == 0 {
		return err
	}
	return s.underCatalog(ctx, func(ctx context.Context, tx *store.Tx, revision store.Revision) (err error) {
		for i := 0; i < len(queued) && err == nil; i++ {
			target := queued[i].Name
			err = breaker(target).Reset(ctx, tx)
			if slices.Contains(revision.Targets, target) {
				err = errors.Join(err, tx.HurryPushes(ctx, target))
			} else {
				err = errors.Join(err, tx.DropPushes(ctx, target), tx.ClearAlert(ctx, alertKey(target)))
			}
		}
		return err
	})
}

// ResumeNotices is Resume for notices, which a target may also stop asking for type by type.
func (s Pushes) ResumeNotices(ctx context.Context) error {
	kinds, err := s.DB.NoticeKinds(ctx)
	if err != nil || len(kinds) == 0 {
		return err
	}
	return s.underCatalog(ctx, func(ctx context.Context, tx *store.Tx, revision store.Revision) (err error) {
		for i := 0; i < len(kinds) && err == nil; i++ {
			target := kinds[i].Target
			if !slices.Contains(revision.Notices[kinds[i].Type], target) {
				err = tx.RetireNotices(ctx, target, kinds[i].Type)
			}
			err = errors.Join(err, noticeBreaker(target).Reset(ctx, tx), tx.HurryNotices(ctx, target), judgeNotices(ctx, tx, target, false))
		}
		return err
	})
}

// underCatalog runs work while the catalog in force cannot change.
func (s Pushes) underCatalog(ctx context.Context, work func(context.Context, *store.Tx, store.Revision) error) error {
	return s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.LockRevisions(ctx); err != nil {
			return err
		}
		revisions, err := tx.Revisions(ctx)
		if err != nil {
			return err
		}
		return work(ctx, tx, ledger.Newest(revisions))
	})
}
