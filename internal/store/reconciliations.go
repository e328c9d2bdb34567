package store

import (
	"cmp"
	"context"
	"math"
	"time"
)

// RunState says how a reconciliation stands.
type RunState string

// The states of a reconciliation.
const (
	Running    RunState = "running"
	Complete   RunState = "complete"
	Incomplete RunState = "incomplete"
)

// RunScope is what a reconciliation covers. Only one runs for each at a time.
type RunScope struct {
	Connection string
	// Subject is empty for the whole account.
	Subject string
	DryRun  bool
}

func (s RunScope) values() []any {
	dryRun := 0
	if s.DryRun {
		dryRun = 1
	}
	return []any{s.Connection, s.Subject, dryRun}
}

// Run is a reconciliation as stored.
type Run struct {
	ID int64
	RunScope
	State                 RunState
	StartedAt, FinishedAt time.Time
	// Step counts the steps recorded.
	Step int64
	// NextAt holds back the next step, after a failure.
	NextAt time.Time
	// HeldUntil keeps the workers off a run that a command is stepping.
	HeldUntil time.Time
	// Data is the JSON of the run's progress and report.
	Data string
}

const selectRuns = `SELECT id, connection, subject, dry_run, state, started_at, finished_at, step, next_at, held_until, data
	FROM reconciliations `

func runFields(r *Run) []any {
	return []any{
		&r.ID, &r.Connection, &r.Subject, orZero(&r.DryRun), &r.State, timeOf(&r.StartedAt), timeOf(&r.FinishedAt),
		&r.Step, timeOf(&r.NextAt), timeOf(&r.HeldUntil), &r.Data,
	}
}

// InsertRun stores a new reconciliation and sets its ID.
func (tx *Tx) InsertRun(ctx context.Context, r *Run) (err error) {
	r.ID, err = tx.writer.insert(ctx, `
		INSERT INTO reconciliations (connection, subject, dry_run, state, started_at, held_until, step, data)
		VALUES ($1, $2, $3, $4, $5, $6, 0, $7)`,
		append(r.values(), string(r.State), micros(r.StartedAt), micros(r.HeldUntil), r.Data)...)
	return err
}

// UpdateRun stores a reconciliation's progress.
func (tx *Tx) UpdateRun(ctx context.Context, r Run) error {
	return tx.exec(ctx, `
		UPDATE reconciliations SET state = $2, finished_at = $3, step = $4, next_at = $5, held_until = $6, data = $7
		WHERE id = $1`, r.ID, string(r.State), micros(r.FinishedAt), r.Step, micros(r.NextAt), micros(r.HeldUntil), r.Data)
}

// Run returns one reconciliation.
func (q Queries) Run(ctx context.Context, id int64) (Run, error) {
	return one(ctx, q, runFields, selectRuns+`WHERE id = $1`, id)
}

// LastRun returns the newest reconciliation of a scope, or one with no ID.
func (q Queries) LastRun(ctx context.Context, s RunScope) (Run, error) {
	return optional(ctx, q, runFields,
		selectRuns+`WHERE connection = $1 AND subject = $2 AND dry_run = $3 ORDER BY id DESC LIMIT 1`, s.values()...)
}

// RunToStep returns a connection's reconciliation that a worker may step now, or
// one with no ID. A subject's comes first, since somebody is waiting for it.
func (q Queries) RunToStep(ctx context.Context, connection string, now time.Time) (Run, error) {
	return optional(ctx, q, runFields, selectRuns+`
		WHERE connection = $1 AND finished_at IS NULL AND coalesce(next_at, 0) <= $2 AND coalesce(held_until, 0) <= $2
		ORDER BY subject DESC, dry_run LIMIT 1`, connection, micros(now))
}

// RunningRuns returns the unfinished reconciliations of all connections.
func (q Queries) RunningRuns(ctx context.Context) ([]Run, error) {
	return many(ctx, q, runFields, selectRuns+`WHERE finished_at IS NULL`)
}

// Runs lists reconciliations, newest first.
func (q Queries) Runs(ctx context.Context, before int64, atMost int) ([]Run, error) {
	return many(ctx, q, runFields, selectRuns+`WHERE id < $1 ORDER BY id DESC LIMIT $2`, cmp.Or(before, math.MaxInt64), atMost)
}

// CountCompleteRuns counts by connection the complete reconciliations of the
// whole account, with the end of the latest.
func (q Queries) CountCompleteRuns(ctx context.Context) ([]Tally, error) {
	return many(ctx, q, tallyFields, `
		SELECT connection, count(*), max(finished_at) FROM reconciliations
		WHERE subject = '' AND dry_run = 0 AND state = 'complete' GROUP BY connection`)
}

// SeeRow notes an id in the listing that a run is walking, and reports whether
// it is the first time.
func (tx *Tx) SeeRow(ctx context.Context, run int64, providerID string) (bool, error) {
	n, err := tx.count(ctx,
		`INSERT INTO reconciliation_rows (reconciliation_id, provider_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, run, providerID)
	return n == 1, err
}

// ForgetRows drops the ids of a listing that has been walked.
func (tx *Tx) ForgetRows(ctx context.Context, run int64) error {
	return tx.exec(ctx, `DELETE FROM reconciliation_rows WHERE reconciliation_id = $1`, run)
}

// KeepLoss stores a row that a run merges last.
func (tx *Tx) KeepLoss(ctx context.Context, run int64, data string) error {
	return tx.exec(ctx, `INSERT INTO reconciliation_losses (reconciliation_id, data) VALUES ($1, $2)`, run, data)
}

// TakeLosses removes and returns a run's oldest.
func (tx *Tx) TakeLosses(ctx context.Context, run int64, atMost int) ([]string, error) {
	const oldest = ` FROM reconciliation_losses WHERE reconciliation_id = $1 ORDER BY id LIMIT $2`
	losses, err := many(ctx, tx.Queries, value[string], `SELECT data`+oldest, run, atMost)
	if err != nil {
		return nil, err
	}
	return losses, tx.exec(ctx, `DELETE FROM reconciliation_losses WHERE id IN (SELECT id`+oldest+`)`, run, atMost)
}
