package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/billing"
)

// Source says what caused an entry in history, or a change.
type Source string

// The sources.
const (
	FromEvent          Source = "event"
	FromRead           Source = "read"
	FromReconciliation Source = "reconciliation"
	FromReturn         Source = "return"
	FromChange         Source = "change"
	FromOperator       Source = "operator"
	FromClock          Source = "clock"
	FromCatalog        Source = "catalog"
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
	// CustomerID and ExternalID are what the sighting said of the customer.
	CustomerID string           `json:"customer_id,omitempty"`
	ExternalID billing.Evidence `json:"external_id,omitzero"`
	// Subject owned the purchase after this entry, for the reason in Attribution.
	Subject     string              `json:"subject,omitempty"`
	Attribution billing.Attribution `json:"attribution,omitempty"`
	// Action is what an operator did. Actor and Reason say who, and why.
	Action string `json:"action,omitempty"`
	Actor  string `json:"actor,omitempty"`
	Reason string `json:"reason,omitempty"`
}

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
	return tx.exec(ctx, `INSERT INTO history (at, object_id, event_id, data) VALUES ($1, $2, $3, $4)`,
		micros(tx.Now), null(e.ObjectID), null(e.EventID), string(data))
}

// History returns an object's entries, oldest first.
func (q Queries) History(ctx context.Context, objectID int64) ([]Entry, error) {
	return many(ctx, q, entryFields,
		`SELECT id, at, object_id, event_id, data FROM history WHERE object_id = $1 ORDER BY id`, objectID)
}
