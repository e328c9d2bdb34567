// Package explain answers "I paid and I have no access". It tells in sentences why
// a subject has what it has, now or at a past moment, and how that came about. It
// only reads.
package explain

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

// longTurn is held while a long history is in memory, which bounds what a process needs.
var longTurn = semaphore.NewWeighted(1)

// Explainer explains the subjects in a database.
type Explainer struct {
	DB     *store.DB
	Ledger *ledger.Ledger
	// Devices names the limit whose holders are devices. It is empty where licences are off.
	Devices string
}

// Explain accounts for a subject at a moment; the zero time means now. who is a
// subject, or else anything that Search leads to just one.
func (x Explainer) Explain(ctx context.Context, who string, at time.Time) (Explanation, error) {
	now := x.DB.Now()
	// The end of today is a fair way to say now.
	if at.After(now.Add(24 * time.Hour)) {
		return Explanation{}, fault.New(fault.Invalid, "invalid_request", "%s has not come yet; give a past moment, or none for now", when(at))
	}
	f := file{Queries: x.DB.Queries, at: at.UTC(), past: !at.IsZero() && at.Before(now)}
	if !f.past {
		f.at = now
	}
	found, err := x.find(ctx, who)
	if err == nil {
		f.subject, err = found.one(who)
	}
	if err == nil {
		err = f.gather(ctx, found)
	}
	if err == nil {
		err = x.gatherUnapplied(ctx, &f)
	}
	if err == nil && max(len(f.events), len(f.objects.byID)) >= maxMoments {
		err = longTurn.Acquire(ctx, 1)
		if err == nil {
			defer longTurn.Release(1)
		}
	}
	if err == nil {
		err = f.gatherHistory(ctx)
	}
	if err != nil {
		return Explanation{}, err
	}
	timeline, standing, err := f.timeline(ctx)
	if err != nil {
		return Explanation{}, err
	}
	e := Explanation{Subject: f.subject, At: f.at, Timeline: timeline.moments, Omitted: timeline.omitted}
	held := f.account(&e, standing)
	x.accountForKeys(&f, &e, standing, found.key)
	if f.subject != "" {
		err = x.accountForUsage(ctx, &f, &e, held)
	}
	if err == nil {
		e.Devices, err = x.devices(ctx, &f, e.Holders)
	}
	if err == nil && !f.past {
		e.Alerts, err = alert.Alerts{DB: x.DB}.Concerning(ctx, f.subject, f.own())
	}
	if err == nil && !f.past {
		e.Notices, err = x.notices(ctx, f.subject)
	}
	if err == nil && !f.past {
		e.KeyMails, err = x.keyMails(ctx, f.subject)
	}
	return e, err
}
