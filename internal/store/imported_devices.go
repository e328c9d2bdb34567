package store

import "context"

// NoteImportedDevice records that an import has brought a key's device, and reports false where one had before.
func (tx *Tx) NoteImportedDevice(ctx context.Context, keyID int64, device string) (first bool, err error) {
	n, err := tx.count(ctx, `INSERT INTO imported_devices (key_id, device) VALUES ($1, $2) ON CONFLICT DO NOTHING`, keyID, device)
	return n > 0, err
}
