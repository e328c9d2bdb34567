package ledger

import (
	"context"
	"math"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/core/notice"
	"github.com/paidup-dev/paidup/internal/store"
)

func (v noticeVerdict) save(ctx context.Context, tx *store.Tx, about, subject string) (err error) {
	key := v.key(about)
	if v.withdraw {
		err = tx.WithdrawNotices(ctx, key)
	}
	for i := 0; i < len(v.to) && err == nil; i++ {
		err = tx.QueueNotice(ctx, store.Notice{NoticeKey: key, Target: v.to[i], Subject: subject, DueAt: v.From}, subject == "")
	}
	return err
}

// saveNotices stores what was decided about the notices of a row that has its id.
func (w *write) saveNotices(ctx context.Context, r *row, v objectVerdict) (err error) {
	if v.noticesMove {
		err = w.tx.GiveNotices(ctx, ids.Purchase.Format(r.ID), r.Subject)
	}
	for i := 0; i < len(v.notices) && err == nil; i++ {
		err = v.notices[i].save(ctx, w.tx, ids.Purchase.Format(r.ID), r.Subject)
	}
	return err
}

// planTrials keeps the reminders of a subject's trials in step with its new totals.
func planTrials(ctx context.Context, tx *store.Tx, j judge, s store.Subject, totals entitlement.Totals) error {
	if s.GrantedAt.IsZero() || len(j.revision.Notices[notice.TrialEnding]) == 0 {
		return nil
	}
	grants, err := tx.GrantsOfSubject(ctx, s.Subject, 0, math.MaxInt32)
	for i := 0; i < len(grants) && err == nil; i++ {
		if g := grants[i]; g.Trial {
			err = j.trialNotice(g, totals).save(ctx, tx, ids.Grant.Format(g.ID), s.Subject)
		}
	}
	return err
}
