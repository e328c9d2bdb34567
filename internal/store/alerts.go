package store

import (
	"context"
	"time"
)

// AlertKey names one cause.
type AlertKey struct {
	// Connection is empty for an alert about a subject.
	Connection string
	Code       string
	// About tells apart the causes of one code, such as two purchases.
	About string
}

// Alert is something that needs a person.
type Alert struct {
	ID int64
	AlertKey
	Subject  string
	ObjectID int64
	Message  string
	// Mark rises when the cause happens again, which ends a dismissal.
	Mark     int64
	OpenedAt time.Time
	// ExpiresAt is when the clock alone ends the cause, or zero.
	ExpiresAt time.Time
	ClosedAt  time.Time
	// DismissedBy and Reason are set where an alert was closed with its cause standing.
	DismissedBy, Reason string
}

// Open reports whether the alert still needs a person.
func (a Alert) Open(now time.Time) bool {
	return a.ID != 0 && a.ClosedAt.IsZero() && (a.ExpiresAt.IsZero() || a.ExpiresAt.After(now))
}

const (
	alertColumns = `id, connection, code, about, subject, object_id, message, mark, opened_at, expires_at, closed_at, dismissed_by, reason`
	selectAlerts = `SELECT ` + alertColumns + ` FROM alerts `
)

const openAlerts = `closed_at IS NULL AND (expires_at IS NULL OR expires_at > $1)`

func alertFields(a *Alert) []any {
	return []any{
		&a.ID, &a.Connection, &a.Code, &a.About, orZero(&a.Subject), orZero(&a.ObjectID), &a.Message, &a.Mark,
		timeOf(&a.OpenedAt), timeOf(&a.ExpiresAt), timeOf(&a.ClosedAt), orZero(&a.DismissedBy), orZero(&a.Reason),
	}
}

// RaiseAlert opens an alert, or brings an open one up to date. It leaves alone
// one that was dismissed at this mark or a higher one.
func (tx *Tx) RaiseAlert(ctx context.Context, a Alert) error {
	return tx.exec(ctx, `
		INSERT INTO alerts (connection, code, about, subject, object_id, message, mark, opened_at, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (connection, code, about) DO UPDATE
		SET subject = $4, object_id = $5, message = $6, expires_at = $9,
			mark = CASE WHEN alerts.closed_at IS NULL AND alerts.mark > $7 THEN alerts.mark ELSE $7 END,
			opened_at = CASE WHEN alerts.closed_at IS NULL THEN alerts.opened_at ELSE $8 END,
			logged = CASE WHEN alerts.logged = 'open' OR excluded.expires_at <= $8 THEN alerts.logged END,
			closed_at = NULL, dismissed_by = NULL, reason = NULL
		WHERE alerts.dismissed_by IS NULL OR alerts.mark < $7`,
		a.Connection, a.Code, a.About, null(a.Subject), null(a.ObjectID), prose(a.Message), a.Mark, micros(tx.Now), micros(a.ExpiresAt))
}

// ClearAlert closes an alert whose cause has gone, and forgets any dismissal.
func (tx *Tx) ClearAlert(ctx context.Context, key AlertKey) error {
	return tx.exec(ctx, `
		UPDATE alerts SET closed_at = $4, dismissed_by = NULL, reason = NULL
		WHERE connection = $1 AND code = $2 AND about = $3 AND (closed_at IS NULL OR dismissed_by IS NOT NULL)`,
		key.Connection, key.Code, key.About, micros(tx.Now))
}

// DismissAlert closes an open alert whose cause stands.
func (tx *Tx) DismissAlert(ctx context.Context, key AlertKey, by, reason string) error {
	return tx.exec(ctx, `
		UPDATE alerts SET closed_at = $4, dismissed_by = $5, reason = $6
		WHERE connection = $1 AND code = $2 AND about = $3 AND closed_at IS NULL`,
		key.Connection, key.Code, key.About, micros(tx.Now), prose(by), prose(reason))
}

// Alert returns one alert, open or not.
func (q Queries) Alert(ctx context.Context, id int64) (Alert, error) {
	return one(ctx, q, alertFields, selectAlerts+`WHERE id = $1`, id)
}

// AlertByKey returns the alert of a cause, or one with no ID.
func (q Queries) AlertByKey(ctx context.Context, key AlertKey) (Alert, error) {
	return optional(ctx, q, alertFields, selectAlerts+`WHERE connection = $1 AND code = $2 AND about = $3`, key.Connection, key.Code, key.About)
}

// OpenAlertsOfSubject returns the open alerts that name a subject.
func (q Queries) OpenAlertsOfSubject(ctx context.Context, now time.Time, subject string) ([]Alert, error) {
	return many(ctx, q, alertFields, selectAlerts+`WHERE `+openAlerts+` AND subject = $2`, micros(now), subject)
}

// OpenAlerts lists the open alerts, oldest first.
func (q Queries) OpenAlerts(ctx context.Context, now time.Time, after int64, atMost int) ([]Alert, error) {
	return many(ctx, q, alertFields, selectAlerts+`WHERE `+openAlerts+` AND id > $2 ORDER BY id LIMIT $3`, micros(now), after, atMost)
}

// ConnectionAlerts returns the alerts that are about neither a purchase nor a
// subject, and whose cause stood when it was last looked at.
func (q Queries) ConnectionAlerts(ctx context.Context) ([]Alert, error) {
	return many(ctx, q, alertFields, selectAlerts+`
		WHERE object_id IS NULL AND subject IS NULL AND (closed_at IS NULL OR dismissed_by IS NOT NULL)`)
}

// CountOpenAlerts counts the open alerts by code, with the earliest.
func (q Queries) CountOpenAlerts(ctx context.Context, now time.Time) ([]Tally, error) {
	return many(ctx, q, tallyFields,
		`SELECT code, count(*), min(opened_at) FROM alerts WHERE `+openAlerts+` GROUP BY code ORDER BY code`, micros(now))
}

// ObjectsAlerted returns the objects that have an open alert with a code.
func (q Queries) ObjectsAlerted(ctx context.Context, now time.Time, code string) ([]Object, error) {
	return many(ctx, q, objectFields,
		selectObjects+`WHERE id IN (SELECT object_id FROM alerts WHERE `+openAlerts+` AND code = $2)`, micros(now), code)
}
