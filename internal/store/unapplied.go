package store

import "context"

// PayloadsUnapplied pages back through the events that could not be applied, with their payloads.
func (q Queries) PayloadsUnapplied(ctx context.Context, before int64, atMost int) ([]Event, error) {
	return many(ctx, q, eventFieldsWithPayload,
		selectWithPayload+`WHERE processed_at IS NULL AND id < $1 AND awaits IS NULL ORDER BY id DESC LIMIT $2`, before, atMost)
}
