package ledger

import (
	"cmp"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/notice"
	"github.com/paidup-dev/paidup/internal/store"
)

// noticeVerdict is what a write does to one type of notice, of one subscription or trial.
type noticeVerdict struct {
	notice.Type
	notice.State
	// withdraw takes back the earlier ones, and to names the targets of the new one.
	withdraw bool
	to       []string
}

// notices compares a subscription's states before and after a write. What the clock will
// bring is planned whatever the source, and again under each revision, which may have new targets.
func (j judge) notices(r *row) (verdicts []noticeVerdict) {
	if len(j.revision.Notices) == 0 || r.Kind != billing.Subscription || !r.Counts(j.revision.Connections[r.Connection].Rules) {
		return nil
	}
	before, after := notice.OfSubscription(&r.stored.Object, j.now), notice.OfSubscription(&r.Object.Object, j.now)
	for _, t := range notice.Types {
		was, had := before[t]
		state, has := after[t]
		same := had == has && was.From.Equal(state.From)
		replan := state.Ahead(j.now) && r.stored.Revision != j.revision.ID
		if len(j.revision.Notices[t]) == 0 || same && !replan {
			continue
		}
		v := noticeVerdict{Type: t, State: state, withdraw: r.stored.Known()}
		if has && (state.Ahead(j.now) || j.isNews(r, t, before, after)) {
			v.to = j.revision.Notices[t]
			// An end that comes early is still the one that was planned, which may be on its way.
			v.withdraw = v.withdraw && (t != notice.Ended || state.Ahead(j.now))
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// isNews reports whether a state that a write has brought about is worth a notice now.
func (j judge) isNews(r *row, t notice.Type, before, after notice.States) bool {
	switch {
	case j.replay || j.Source == store.FromCatalog || j.importsEvent():
		return false
	case r.Facts.Store && j.longOver(after[t]):
		// A store's past comes event by event, and a read may be the first to tell how it ended.
		return false
	case t == notice.Recovered && j.Import && r.State.Equal(r.stored.State):
		// An import may list a payment after the subscription that it paid for.
		return before.Holds(notice.PastDue, j.now) && r.Facts.LastPaid.After(j.HistoryBefore)
	case t == notice.Recovered:
		// Some providers show a cancelled subscription as active, paid or not.
		cancelled := after.Holds(notice.CancelScheduled, j.now) && !before.Holds(notice.CancelScheduled, j.now)
		return before.Holds(notice.PastDue, j.now) && (!cancelled || r.Facts.LastPaid.After(r.stored.Facts.LastPaid))
	case r.stored.Known():
		// What never began does not end.
		return t != notice.Ended || before != nil
	}
	// With nothing to compare, only dates tell news from history.
	happened := cmp.Or(r.happened, r.StateVersion)
	switch {
	case j.longOver(after[t]):
		return false
	case j.Source == store.FromReconciliation:
		return !j.Import && happened.After(j.HistoryBefore)
	}
	return j.realNow.Sub(happened) <= notice.Life
}

func (j judge) longOver(s notice.State) bool {
	return !s.EndsAt.IsZero() && j.now.Sub(s.EndsAt) > notice.Life
}

// trialNotice decides on the reminder of a trial that needs no provider. It is the
// same for the same end, so planning it again sends no second one.
func (j judge) trialNotice(g store.Grant, totals entitlement.Totals) noticeVerdict {
	v := noticeVerdict{Type: notice.TrialEnding, withdraw: true}
	state, runs := notice.OfTrial(g.Until, j.now)[notice.TrialEnding]
	// One that was bought is no part of the totals.
	held := slices.ContainsFunc(totals.Held, func(h entitlement.Total) bool { return h.Trial && h.Plan == g.Plan })
	if !runs || !held || !g.RevokedAt.IsZero() {
		return v
	}
	v.State = state
	if state.Ahead(j.now) || j.Source == store.FromOperator {
		v.to = j.revision.Notices[notice.TrialEnding]
	}
	return v
}

func (v noticeVerdict) key(about string) store.NoticeKey {
	k := store.NoticeKey{Type: v.Type, About: about}
	if v.Type == notice.TrialEnding && !v.EndsAt.IsZero() {
		k.Mark = v.EndsAt.UnixMicro()
	}
	return k
}
