package alert

import (
	"context"
	"errors"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// Standing is one alert as it is now.
type Standing struct {
	Alert
	Open bool
	// Digest changes with what the alert says, and when its cause happens again.
	Digest string
}

// Get returns one alert, open or not.
func (s Alerts) Get(ctx context.Context, id string) (Standing, error) {
	a, err := find(ctx, s.DB.Queries, id)
	return Standing{Alert: show(a), Open: a.Open(s.DB.Now()), Digest: Digest(a)}, err
}

func find(ctx context.Context, q store.Queries, id string) (store.Alert, error) {
	row, _ := ids.Alert.Parse(id)
	a, err := q.Alert(ctx, row)
	if errors.Is(err, store.ErrNotFound) {
		err = fault.New(fault.NotFound, "unknown_alert", "there is no alert %.80q; list the alerts to see their ids", id)
	}
	return a, err
}

// Dismiss ends an alert about a past fact. It returns only if the fact happens again.
func (s Alerts) Dismiss(ctx context.Context, id, actor, reason string) (Alert, error) {
	return s.DismissShown(ctx, id, "", actor, reason)
}

// DismissShown is Dismiss, unless the alert has closed or changed since it had a digest.
func (s Alerts) DismissShown(ctx context.Context, id, digest, actor, reason string) (Alert, error) {
	if err := fault.CheckReason(reason); err != nil {
		return Alert{}, err
	}
	var a store.Alert
	err := s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		a, err = find(ctx, tx.Queries, id)
		switch {
		case err == nil && digest != "" && (digest != Digest(a) || !a.Open(tx.Now)):
			return fault.New(fault.Conflict, "alert_changed", "nothing was dismissed, since the alert has changed; read it again")
		case err != nil || !a.Open(tx.Now):
			return err
		case !kinds[a.Code].dismissible:
			return fault.New(fault.Conflict, "not_dismissible", "%s clears only with its cause. %s", id, show(a).Remedy)
		}
		a.ClosedAt, a.DismissedBy, a.Reason = tx.Now, actor, reason
		if err := tx.DismissAlert(ctx, a.AlertKey, actor, reason); err != nil {
			return err
		}
		return tx.SaveEntry(ctx, store.Entry{
			ObjectID: a.ObjectID, Source: store.FromOperator, Action: "dismiss " + a.Code, Subject: a.Subject, Actor: actor, Reason: reason,
		})
	})
	return show(a), err
}
