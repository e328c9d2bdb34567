package store

import (
	"context"
	"fmt"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// Change is a subject's entitlements from one version on.
type Change struct {
	Subject  string
	Version  int64
	Revision int64
	At       time.Time
	Source   Source
	EventID  int64
	// Entitlements is the JSON of the plans and features.
	Entitlements string
	// Position is the place in the feed, or zero before it has one.
	Position int64
}

// Decode returns the change's entitlements.
func (c Change) Decode() (entitlement.Entitlements, error) {
	e := entitlement.Entitlements{Subject: c.Subject, Version: c.Version}
	err := json.Unmarshal([]byte(c.Entitlements), &e)
	return e, err
}

// JSON returns the JSON of what Decode does, without taking the stored text apart.
func (c Change) JSON() []byte {
	// A string cannot fail to encode.
	subject, _ := json.Marshal(c.Subject)
	return fmt.Appendf(nil, `{"subject":%s,"version":%d,%s`+"\n", subject, c.Version, c.Entitlements[1:])
}

const selectChanges = `SELECT subject, version, revision, at, source, event_id, entitlements, position FROM changes `

func changeFields(c *Change) []any {
	return []any{
		&c.Subject, &c.Version, &c.Revision, timeOf(&c.At), &c.Source, orZero(&c.EventID), &c.Entitlements, orZero(&c.Position),
	}
}

// InsertChange records a change. A version can be recorded only once.
func (tx *Tx) InsertChange(ctx context.Context, c Change) error {
	tx.news = true
	return tx.exec(ctx, `
		INSERT INTO changes (subject, version, revision, at, source, event_id, entitlements)
		VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		c.Subject, c.Version, c.Revision, micros(c.At), string(c.Source), null(c.EventID), c.Entitlements)
}

// Changes returns a subject's changes in the order they were recorded.
func (q Queries) Changes(ctx context.Context, subject string) ([]Change, error) {
	return many(ctx, q, changeFields, selectChanges+`WHERE subject = $1 ORDER BY id`, subject)
}

// ChangeFrom returns a subject's first change that has a version or a later one.
func (q Queries) ChangeFrom(ctx context.Context, subject string, version int64) (Change, error) {
	return one(ctx, q, changeFields, selectChanges+`WHERE subject = $1 AND version >= $2 ORDER BY version LIMIT 1`, subject, version)
}
