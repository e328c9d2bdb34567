package store

import (
	"context"
	"time"
)

// NoteSeen stores when a device last asked, unless a later time than before is there.
func (tx *Tx) NoteSeen(ctx context.Context, row int64, before time.Time) error {
	return tx.exec(ctx, `UPDATE holders SET seen_at = $2 WHERE id = $1 AND coalesce(seen_at, 0) <= $3`, row, micros(tx.Now), before.UnixMicro())
}

// MoveDevices gives the devices that a purchase's keys activated to its new owner. Both subjects
// are locked. A device keeps its age, unless the new owner has it already.
func (tx *Tx) MoveDevices(ctx context.Context, objectID int64, to string) error {
	const count = `
		INSERT INTO holder_counts (subject, feature, used) SELECT subject, feature, $2 * count(*) FROM holders WHERE object_id = $1 GROUP BY subject, feature
		ON CONFLICT (subject, feature) DO UPDATE SET used = holder_counts.used + excluded.used`
	err := tx.exec(ctx, count, objectID, -1)
	if err == nil {
		err = tx.exec(ctx, `
			DELETE FROM holders WHERE object_id = $1 AND subject <> $2
			AND EXISTS (SELECT 1 FROM holders AS h WHERE h.subject = $2 AND h.feature = holders.feature AND h.holder = holders.holder)`, objectID, to)
	}
	if err == nil {
		err = tx.exec(ctx, `
			UPDATE holders SET subject = $2, label = CASE WHEN (SELECT erased_at FROM subjects WHERE subject = $2) IS NULL THEN label END
			WHERE object_id = $1`, objectID, to)
	}
	if err != nil {
		return err
	}
	return tx.exec(ctx, count, objectID, 1)
}

// EraseDeviceLabels removes the labels of the devices that a purchase's keys activated, and returns how many there were.
func (tx *Tx) EraseDeviceLabels(ctx context.Context, objectID int64) (int64, error) {
	return tx.count(ctx, `UPDATE holders SET label = NULL WHERE object_id = $1 AND label IS NOT NULL`, objectID)
}

// NoteImportedDevice records that an import has brought a key's device, and reports false where one had before.
func (tx *Tx) NoteImportedDevice(ctx context.Context, keyID int64, device string) (first bool, err error) {
	n, err := tx.count(ctx, `INSERT INTO imported_devices (key_id, device) VALUES ($1, $2) ON CONFLICT DO NOTHING`, keyID, device)
	return n > 0, err
}
