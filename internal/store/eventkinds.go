package store

import (
	"cmp"
	"context"
	"slices"
)

// EventKind is what the list of events can be filtered by.
type EventKind struct {
	Type, Connection string
	State            EventState
}

// EventKinds returns each kind that some event has, ordered by type. It hops
// through the index from one kind to the next, so the number of events does not matter.
func (q Queries) EventKinds(ctx context.Context) ([]EventKind, error) {
	// With ">", SQLite would step through all the rows that are equal.
	return many(ctx, q, func(k *EventKind) []any { return []any{&k.Type, &k.Connection, &k.State} }, `
		WITH RECURSIVE firsts (id) AS (
			SELECT (SELECT id FROM events ORDER BY type, connection, state LIMIT 1)
			UNION ALL
			SELECT (
				SELECT n.id FROM events AS n WHERE (n.type, n.connection, n.state) >= (e.type || '', e.connection || '', e.state || 'z')
				ORDER BY n.type, n.connection, n.state LIMIT 1)
			FROM firsts JOIN events AS e ON e.id = firsts.id)
		SELECT type, connection, state FROM firsts CROSS JOIN events WHERE events.id = firsts.id ORDER BY 1, 2, 3`)
}

// newestOfKinds merges the newest events of each kind that a filter selects.
func (q Queries) newestOfKinds(ctx context.Context, f EventFilter) (newest []Event, err error) {
	kinds, err := q.EventKinds(ctx)
	if err != nil {
		return nil, err
	}
	var floor int64
	for _, k := range kinds {
		if k != (EventKind{cmp.Or(f.Type, k.Type), cmp.Or(f.Connection, k.Connection), cmp.Or(f.State, k.State)}) {
			continue
		}
		events, err := many(ctx, q, eventFields, `SELECT `+eventColumns+` FROM events
			WHERE type = $1 AND connection = $2 AND state = $3 AND id + 0 < $4 AND id + 0 > $5 AND received_at >= $6
			ORDER BY id + 0 DESC LIMIT $7`, k.Type, k.Connection, string(k.State), f.After, floor, f.Since.UnixMicro(), f.Limit)
		if err != nil {
			return nil, err
		}
		newest = append(newest, events...)
		slices.SortFunc(newest, func(a, b Event) int { return cmp.Compare(b.ID, a.ID) })
		// An event that changed its state meanwhile may have come twice.
		newest = slices.CompactFunc(newest, func(a, b Event) bool { return a.ID == b.ID })
		if len(newest) >= f.Limit && f.Limit > 0 {
			newest, floor = newest[:f.Limit], newest[f.Limit-1].ID
		}
	}
	return newest, nil
}
