package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/provider"
)

// recoverEvents hands the deliveries among some rows to the inbox, and returns the events that it
// lacked. They are old, so they must not be merged as reads, which can overrule what is newer.
func (r *Reconciler) recoverEvents(ctx context.Context, current run, rows []provider.Row) (recovered []inbox.Recovered, err error) {
	for i, row := range rows {
		if row.Delivery == nil {
			continue
		}
		missing, err := r.Inbox.Recover(ctx, current.Connection, *row.Delivery, current.HistoryBefore, current.DryRun)
		switch _, unverified := errors.AsType[*provider.Unverified](err); {
		case unverified:
			rows[i].Err = err
		case err != nil:
			return nil, err
		case missing != nil:
			recovered = append(recovered, *missing)
		}
	}
	return recovered, nil
}

// countEvents adds recovered events to the report.
func (r *run) countEvents(recovered []inbox.Recovered, overdue time.Time) {
	for _, e := range recovered {
		r.tally(provider.Events).New++
		r.Changes += int64(e.Changes)
		if copies := e.Observation.Copies; len(copies) > 0 && copies[0].State != nil && len(r.Findings) < maxFindings {
			r.Findings = append(r.Findings, Finding{Kind: copies[0].Kind, ProviderID: copies[0].ID, Status: copies[0].State.Status, Changed: "by the lost event " + e.Type})
		}
		if e.Note == "" && !e.Sent.Before(r.HistoryBefore) && e.Sent.Before(overdue) {
			r.Missed++
		}
	}
}
