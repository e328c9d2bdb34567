package store

import "context"

// HasUnplacedChanges reports whether any change has yet to get its place in the feed.
func (q Queries) HasUnplacedChanges(ctx context.Context) (bool, error) {
	id, err := optional(ctx, q, value[int64], `SELECT id FROM changes WHERE position IS NULL ORDER BY id LIMIT 1`)
	return id != 0, err
}

// PlaceChanges gives committed changes the next places in the feed. One caller at
// a time does so, so places have no gaps and become visible in order. A subject's
// changes keep their order, since each commits before the next gets its id.
func (tx *Tx) PlaceChanges(ctx context.Context, atMost int) error {
	if err := tx.Lock(ctx, ":feed"); err != nil {
		return err
	}
	last, err := one(ctx, tx.Queries, value[int64], `SELECT max(position) FROM changes WHERE position IS NOT NULL`)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `
		UPDATE changes SET position = $1 + placed.n
		FROM (SELECT id, row_number() OVER (ORDER BY id) AS n
			FROM (SELECT id FROM changes WHERE position IS NULL ORDER BY id LIMIT $2) AS unplaced) AS placed
		WHERE changes.id = placed.id`, last, atMost)
}

// Feed returns the changes from a place on, in order.
func (q Queries) Feed(ctx context.Context, from int64, atMost int) ([]Change, error) {
	return many(ctx, q, changeFields, selectChanges+`WHERE position >= $1 ORDER BY position LIMIT $2`, from, atMost)
}
