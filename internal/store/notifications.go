package store

import (
	"context"
	"time"
)

// NotificationsLock is held by whoever changes the notifications or the set of channels.
const NotificationsLock = "notifications"

// Channel is how the notifications to one channel stand.
type Channel struct {
	Name      string
	HeldUntil time.Time
	SentAt    time.Time
	// Error is that of the last try, if it failed.
	Error string
}

const selectChannels = `SELECT name, held_until, sent_at, error FROM channels `

func channelFields(c *Channel) []any {
	return []any{&c.Name, timeOf(&c.HeldUntil), timeOf(&c.SentAt), orZero(&c.Error)}
}

// Channel returns a channel, or the zero Channel for one that is new.
func (q Queries) Channel(ctx context.Context, name string) (Channel, error) {
	return optional(ctx, q, channelFields, selectChannels+`WHERE name = $1`, name)
}

// Channels returns all that get notifications.
func (q Queries) Channels(ctx context.Context) ([]Channel, error) {
	return many(ctx, q, channelFields, selectChannels)
}

// SaveChannel stores how a channel stands, unless it has been removed.
func (tx *Tx) SaveChannel(ctx context.Context, c Channel) error {
	return tx.exec(ctx, `UPDATE channels SET held_until = $2, sent_at = $3, error = $4 WHERE name = $1`,
		c.Name, micros(c.HeldUntil), micros(c.SentAt), prose(c.Error))
}

// InsertChannel adds a channel, which has yet to hear of the alerts that are open.
func (tx *Tx) InsertChannel(ctx context.Context, name string) error {
	if err := tx.exec(ctx, `INSERT INTO channels (name) VALUES ($1)`, name); err != nil {
		return err
	}
	return tx.exec(ctx, `
		INSERT INTO notifications (alert_id, channel, state, told, changed_at)
		SELECT id, name, 1, 0, $2 FROM alerts, channels WHERE logged = 'open' AND name = $1`, name, micros(tx.Now))
}

// DeleteChannel forgets a channel, and what it was told.
func (tx *Tx) DeleteChannel(ctx context.Context, name string) error {
	if err := tx.exec(ctx, `DELETE FROM notifications WHERE channel = $1`, name); err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM channels WHERE name = $1`, name)
}

// NotifyOpened has every channel but one hear that an alert is open.
func (tx *Tx) NotifyOpened(ctx context.Context, alert int64, except string) error {
	return tx.exec(ctx, `
		INSERT INTO notifications (alert_id, channel, state, told, changed_at)
		SELECT $1, name, 1, 0, $2 FROM channels WHERE name <> $3
		ON CONFLICT (alert_id, channel) DO UPDATE SET state = 1, changed_at = $2`, alert, micros(tx.Now), except)
}

// NotifyEnded has the channels that heard of an alert hear of its end.
func (tx *Tx) NotifyEnded(ctx context.Context, alert int64) error {
	if err := tx.exec(ctx, `DELETE FROM notifications WHERE alert_id = $1 AND told = 0 AND telling IS NULL`, alert); err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE notifications SET state = 0, changed_at = $2 WHERE alert_id = $1`, alert, micros(tx.Now))
}

const untold = `channel = $1 AND state <> told`

// AnyUntold reports whether a channel has yet to hear of a change that came by a time.
func (q Queries) AnyUntold(ctx context.Context, channel string, by time.Time) (bool, error) {
	return one(ctx, q, value[bool], `SELECT EXISTS (SELECT 1 FROM notifications WHERE `+untold+` AND changed_at <= $2)`, channel, micros(by))
}

// CountUntold counts the alerts whose opening or end a channel has yet to hear of.
func (q Queries) CountUntold(ctx context.Context, channel string) (int64, error) {
	return one(ctx, q, value[int64], `SELECT count(*) FROM notifications WHERE `+untold, channel)
}

// AlertGroup is the alerts of one code and connection that have opened, or those that have ended.
type AlertGroup struct {
	Open  bool
	Count int64
	// First is the lowest of their ids.
	First int64
}

// BeginTelling marks the changes that came by a time as those of the next message, and
// returns them: what has opened first, and the oldest first.
func (tx *Tx) BeginTelling(ctx context.Context, channel string, by time.Time) ([]AlertGroup, error) {
	err := tx.exec(ctx, `
		UPDATE notifications SET telling = CASE WHEN state <> told AND changed_at <= $2 THEN state END
		WHERE channel = $1 AND (state <> told OR telling IS NOT NULL)`, channel, micros(by))
	if err != nil {
		return nil, err
	}
	return many(ctx, tx.Queries, func(g *AlertGroup) []any { return []any{&g.Open, &g.Count, &g.First} }, `
		SELECT telling = 1, count(*), min(id) FROM notifications JOIN alerts ON id = alert_id
		WHERE channel = $1 AND telling IS NOT NULL GROUP BY telling, code, connection ORDER BY telling DESC, min(id)`, channel)
}

// FinishTelling records that a channel has taken its message.
func (tx *Tx) FinishTelling(ctx context.Context, channel string) error {
	if err := tx.exec(ctx, `UPDATE notifications SET told = telling, telling = NULL WHERE channel = $1 AND telling IS NOT NULL`, channel); err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM notifications WHERE channel = $1 AND state = 0 AND told = 0`, channel)
}
