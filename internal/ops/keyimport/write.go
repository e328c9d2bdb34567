package keyimport

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// A rest after each batch lets a server that waits for SQLite's one writer have its turn.
const (
	batchKeys = 50
	rest      = 100 * time.Millisecond
)

// write stores keys in one transaction. First it marks their purchases as having keys, each in a write of
// its own, since PostgreSQL has no room for the locks of thousands. The mark alone gives nobody anything.
func (im Importer) write(ctx context.Context, keys []usage.OldKey, actor string, dryRun bool, done *usage.Imported) error {
	u, marked := im.Licenses.Usage, 0
	for _, k := range keys {
		if dryRun || !k.Follows {
			continue
		}
		o, err := u.DB.ObjectByID(ctx, k.Purchase)
		if err == nil && (!o.Keyed || o.Subject != k.Subject) {
			marked++
			err = u.Ledger.KeyPurchase(ctx, o.ID, func(context.Context, *store.Tx, string) error { return nil })
			if err == nil && marked%batchKeys == 0 {
				err = im.Sleep(ctx, rest)
			}
		}
		if err != nil {
			return err
		}
	}
	return im.Licenses.Import(ctx, keys, actor, dryRun, done)
}
