package store

import "context"

// Process is a server or a program that has the database open.
type Process struct {
	ID string
	// Revision is the first that had the catalog of the process's file.
	Revision int64
	// Beats rises while the process lives.
	Beats int64
}

// Processes returns those that have neither stopped nor been found dead.
func (q Queries) Processes(ctx context.Context) ([]Process, error) {
	return many(ctx, q, func(p *Process) []any { return []any{&p.ID, &p.Revision, &p.Beats} }, `SELECT id, revision, beats FROM processes`)
}

// Beat records that a process lives.
func (tx *Tx) Beat(ctx context.Context, id string, revision int64) error {
	return tx.exec(ctx, `
		INSERT INTO processes (id, revision, beats) VALUES ($1, $2, 1)
		ON CONFLICT (id) DO UPDATE SET revision = $2, beats = processes.beats + 1`, id, revision)
}

// DeleteProcess forgets a process.
func (tx *Tx) DeleteProcess(ctx context.Context, id string) error {
	return tx.exec(ctx, `DELETE FROM processes WHERE id = $1`, id)
}
