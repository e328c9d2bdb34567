// Package alert lists what needs a person, each with its remedy. An alert is
// raised where its cause is found, in the same transaction, and clears with it.
package alert

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// Alert is an alert as operators see it.
type Alert struct {
	ID          string    `json:"id"`
	Code        string    `json:"code" doc:"Stable; programs should branch on this."`
	Connection  string    `json:"connection,omitempty"`
	Subject     string    `json:"subject,omitempty"`
	Purchase    string    `json:"purchase,omitempty" doc:"The purchase or payment that the alert is about."`
	Receipt     string    `json:"receipt,omitempty"`
	Target      string    `json:"target,omitempty"`
	Message     string    `json:"message"`
	Remedy      string    `json:"remedy"`
	Dismissible bool      `json:"dismissible" doc:"Whether it can be dismissed; otherwise it clears only with its cause."`
	OpenedAt    time.Time `json:"opened_at"`
	ClosedAt    time.Time `json:"closed_at,omitzero"`
	DismissedBy string    `json:"dismissed_by,omitempty"`
	Reason      string    `json:"reason,omitempty"`
}

func show(a store.Alert) Alert {
	k := kinds[a.Code]
	shown := Alert{
		ID: ids.Alert.Format(a.ID), Code: a.Code, Connection: a.Connection, Subject: a.Subject,
		Purchase: ids.Purchase.Format(a.ObjectID), Message: a.Message, Dismissible: k.dismissible,
		OpenedAt: a.OpenedAt, ClosedAt: a.ClosedAt, DismissedBy: a.DismissedBy, Reason: a.Reason,
	}
	switch a.Code {
	case ReceiptUnknown:
		shown.Receipt = a.About
	case TargetFailing, NoticesFailing:
		shown.Target = a.About
	}
	shown.Remedy = k.remedyFor(shown, a.About)
	return shown
}

// Alerts are the alerts in a database.
type Alerts struct{ DB *store.DB }

// List returns a page of the open alerts, oldest first.
func (s Alerts) List(ctx context.Context, cursor string, atMost int) (ids.Page[Alert], error) {
	return ids.List(ids.Alert, cursor, atMost,
		func(after int64, atMost int) ([]store.Alert, error) {
			if err := s.review(ctx); err != nil {
				return nil, err
			}
			return s.DB.OpenAlerts(ctx, s.DB.Now(), after, atMost)
		},
		func(a store.Alert) (int64, Alert) { return a.ID, show(a) })
}

// Count counts the open alerts by code.
func (s Alerts) Count(ctx context.Context) ([]store.Tally, error) {
	if err := s.review(ctx); err != nil {
		return nil, err
	}
	return s.DB.CountOpenAlerts(ctx, s.DB.Now())
}
