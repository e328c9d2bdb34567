package push

import (
	"context"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/core/notice"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

// NoticeBody is what a target is sent as a notice.
type NoticeBody struct {
	Type      notice.Type `json:"type" enum:"subscription.past_due,subscription.recovered,subscription.cancel_scheduled,subscription.ended,trial.ending,alert.opened,alert.closed"`
	Timestamp time.Time   `json:"timestamp"`
	Data      NoticeData  `json:"data"`
}

// NoticeData says what a notice is about.
type NoticeData struct {
	Sequence   int64     `json:"sequence" doc:"Rises with each notice to a target, with gaps. A retry keeps it."`
	Subject    string    `json:"subject,omitempty" doc:"Absent only for an alert that is about no subject."`
	Purchase   string    `json:"purchase,omitempty" doc:"Absent for a trial that needs no provider, and for an alert that is about no purchase."`
	Plan       string    `json:"plan,omitempty" doc:"Absent for an alert, and where no plan names the product."`
	Connection string    `json:"connection,omitempty"`
	EndsAt     time.Time `json:"ends_at,omitzero" doc:"When the trial or the subscription ends, or ended."`
	Alert      string    `json:"alert,omitempty" doc:"The alert's id."`
	Code       string    `json:"code,omitempty" doc:"The alert's code."`
	Remedy     string    `json:"remedy,omitempty" doc:"What to do about the alert."`
}

// describe returns what a notice says as things stand, and whether that is still true.
func describe(ctx context.Context, tx *store.Tx, revision *store.Revision, n store.Notice) (d NoticeData, holds bool, err error) {
	if n.Withdrawn || !slices.Contains(revision.Notices[n.Type], n.Target) {
		return d, false, nil
	}
	if id, ok := ids.Purchase.Parse(n.About); ok {
		o, err := tx.ObjectByID(ctx, id)
		states := notice.OfSubscription(&o.Object, tx.Now)
		d = NoticeData{Subject: o.Subject, Purchase: n.About, Plan: revision.MainPlan(o.Connection, &o.Object), Connection: o.Connection, EndsAt: states[n.Type].EndsAt}
		return d, o.Subject != "" && states.Holds(n.Type, tx.Now), err
	}
	if id, ok := ids.Grant.Parse(n.About); ok {
		g, err := tx.Grant(ctx, id)
		if err != nil {
			return d, false, err
		}
		objects, err := tx.ObjectsOfSubject(ctx, g.Subject)
		gives := g.RevokedAt.IsZero() && revision.Counts(g.Grant, store.Purchases(objects), tx.Now)
		return NoticeData{Subject: g.Subject, Plan: g.Plan, EndsAt: g.Until}, gives && notice.OfTrial(g.Until, tx.Now).Holds(n.Type, tx.Now), err
	}
	id, _ := ids.Alert.Parse(n.About)
	a, err := tx.Alert(ctx, id)
	// The message is left out, since it may hold a buyer's address.
	shown := alert.Outline(a)
	d = NoticeData{Subject: a.Subject, Purchase: shown.Purchase, Connection: a.Connection, Alert: n.About, Code: a.Code, Remedy: shown.Remedy}
	return d, a.Open(tx.Now) == (n.Type == notice.AlertOpened), err
}
