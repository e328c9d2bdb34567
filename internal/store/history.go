package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Source says what caused an entry in history, or a change.
type Source string

// The sources.
const (
	FromEvent           Source = "event"
	FromRead            Source = "read"
	FromReconciliation  Source = "reconciliation"
	FromReturn          Source = "return"
	FromApp             Source = "app"
	FromChange          Source = "change"
	FromAcknowledgement Source = "acknowledgement"
	FromOperator        Source = "operator"
	FromClock           Source = "clock"
	FromCatalog         Source = "catalog"
)

// Entry is one line of history. It holds ids and no personal details.
type Entry struct {
	ID       int64     `json:"-"`
	At       time.Time `json:"-"`
	ObjectID int64     `json:"-"`
	EventID  int64     `json:"-"`

	Source Source         `json:"source"`
	Copy   *billing.Copy  `json:"copy,omitempty"`
	Trust  billing.Trust  `json:"trust,omitempty"`
	Effect billing.Effect `json:"effect,omitempty"`
	// CustomerID and ExternalID are what the observation said of the customer.
	CustomerID string           `json:"customer_id,omitempty"`
	ExternalID billing.Evidence `json:"external_id,omitzero"`
	// Misdated is a version too far ahead that the observation claimed.
	Misdated time.Time `json:"misdated,omitzero"`
	// Subject owned the purchase after this entry, for the reason in Attribution.
	Subject     string              `json:"subject,omitempty"`
	Attribution billing.Attribution `json:"attribution,omitempty"`
	// Former owned it before, where that was another subject.
	Former string `json:"former,omitempty"`
	// Replaced holds what the event was taken to say before it was replayed, oldest first.
	Replaced []Replaced `json:"replaced,omitempty"`
	// Action is what an operator did. Actor and Reason say who, and why.
	Action string `json:"action,omitempty"`
	Actor  string `json:"actor,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Replaced is a copy that stood for its event until a replay corrected it.
type Replaced struct {
	Copy  billing.Copy `json:"copy"`
	Until time.Time    `json:"until"`
}

// CopyAt returns the entry's copy as it was at a moment, or nil where it has none.
func (e Entry) CopyAt(t time.Time) *billing.Copy {
	for _, r := range e.Replaced {
		if t.Before(r.Until) {
			return &r.Copy
		}
	}
	return e.Copy
}

const selectHistory = `SELECT id, at, object_id, event_id, data FROM history `

func entryFields(e *Entry) []any {
	return []any{&e.ID, timeOf(&e.At), orZero(&e.ObjectID), orZero(&e.EventID), jsonOf(e)}
}

// SaveEntry adds an entry to history or, where it has an ID, replaces that one.
func (tx *Tx) SaveEntry(ctx context.Context, e Entry) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if e.ID != 0 {
		return tx.exec(ctx, `UPDATE history SET data = $2 WHERE id = $1`, e.ID, string(data))
	}
	subject := e.Former
	if e.ObjectID == 0 {
		subject = e.Subject
	}
	return tx.exec(ctx, `INSERT INTO history (at, object_id, event_id, subject, data) VALUES ($1, $2, $3, $4, $5)`,
		micros(tx.Now), null(e.ObjectID), null(e.EventID), null(subject), string(data))
}

// History returns an object's entries, oldest first.
func (q Queries) History(ctx context.Context, objectID int64) ([]Entry, error) {
	return many(ctx, q, entryFields, selectHistory+`WHERE object_id = $1 ORDER BY id`, objectID)
}

// HistoryOfSubject returns the actions about a subject itself, and the entries that
// took a purchase from it.
func (q Queries) HistoryOfSubject(ctx context.Context, subject string) ([]Entry, error) {
	return many(ctx, q, entryFields, selectHistory+`WHERE subject = $1 ORDER BY id`, subject)
}

// HistoryOfEvent returns what an event wrote, and what operators did to it.
func (q Queries) HistoryOfEvent(ctx context.Context, eventID int64) ([]Entry, error) {
	return many(ctx, q, entryFields, selectHistory+`WHERE event_id = $1 ORDER BY id`, eventID)
}
