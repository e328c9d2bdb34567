package alert

import (
	"context"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/core/notice"
	"github.com/paidup-dev/paidup/internal/store"
)

// queueNotices tells the targets that ask of alerts that have opened or ended.
func queueNotices(ctx context.Context, tx *store.Tx, opened, ended []store.Alert) error {
	newest, err := tx.NewestRevision(ctx)
	if err != nil || newest == 0 {
		return err
	}
	revision, err := tx.Revision(ctx, newest)
	targets := revision.Notices
	if err != nil || len(targets[notice.AlertOpened])+len(targets[notice.AlertClosed]) == 0 {
		return err
	}
	for _, a := range opened {
		// What opened before a target asked, as before an upgrade, is no news to it.
		then, err := tx.RevisionAt(ctx, a.OpenedAt)
		if err != nil {
			return err
		}
		to := slices.DeleteFunc(then.Notices[notice.AlertOpened], func(t string) bool { return !slices.Contains(targets[notice.AlertOpened], t) })
		if err := tell(ctx, tx, a, notice.AlertClosed, notice.AlertOpened, to); err != nil {
			return err
		}
	}
	for i := 0; i < len(ended) && err == nil; i++ {
		err = tell(ctx, tx, ended[i], notice.AlertOpened, notice.AlertClosed, targets[notice.AlertClosed])
	}
	return err
}

func tell(ctx context.Context, tx *store.Tx, a store.Alert, was, is notice.Type, targets []string) error {
	about := ids.Alert.Format(a.ID)
	err := tx.WithdrawNotices(ctx, store.NoticeKey{Type: was, About: about})
	for i := 0; i < len(targets) && err == nil; i++ {
		// A target could hear that its notices fail only when that is over.
		if a.Code != NoticesFailing || a.About != targets[i] {
			err = tx.QueueNotice(ctx, store.Notice{NoticeKey: store.NoticeKey{Type: is, About: about}, Target: targets[i], Subject: a.Subject}, false)
		}
	}
	return err
}
