package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"github.com/paidup-dev/paidup/internal/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// Publish stores a catalog as the newest revision, unless it is that already.
//
// It refuses one that would unmap a purchase that now gives access, unless
// acceptLoss is set. It always refuses to change the provider or the mode of
// stored purchases.
func (l *Ledger) Publish(ctx context.Context, catalog entitlement.Catalog, acceptLoss bool) error {
	for {
		revisions, err := l.db.Revisions(ctx)
		if err != nil {
			return err
		}
		var current store.Revision
		if len(revisions) > 0 {
			current = revisions[len(revisions)-1]
		}
		if catalog = l.dateReceipts(catalog, current.Catalog); current.ID != 0 && sameJSON(current.Catalog, catalog) {
			return nil
		}
		if err := l.checkAccounts(ctx, revisions, catalog); err != nil {
			return err
		}
		if !acceptLoss {
			if err := errors.Join(l.checkLoss(ctx, current.Catalog, catalog), l.checkGrants(ctx, current.Catalog, catalog)); err != nil {
				return err
			}
		}
		// If another replica got there first, judge again against what it stored.
		if stored, err := l.insertRevision(ctx, current.ID+1, catalog); err != nil || stored {
			return err
		}
	}
}

// PublishFirst stores a catalog only in a database that has none.
func (l *Ledger) PublishFirst(ctx context.Context, catalog entitlement.Catalog) (stored bool, err error) {
	if newest, err := l.db.NewestRevision(ctx); err != nil || newest > 0 {
		return false, err
	}
	return l.insertRevision(ctx, 1, l.dateReceipts(catalog, entitlement.Catalog{}))
}

// dateReceipts says since when each connection has had receipts turned on. It
// counts from the start of the second, which is all that some providers date.
func (l *Ledger) dateReceipts(catalog, current entitlement.Catalog) entitlement.Catalog {
	catalog.Connections = maps.Clone(catalog.Connections)
	for name, conn := range catalog.Connections {
		if conn.Receipts {
			conn.ReceiptsSince = cmp.Or(current.Connections[name].ReceiptsSince, l.db.Now().Truncate(time.Second))
			catalog.Connections[name] = conn
		}
	}
	return catalog
}

func (l *Ledger) insertRevision(ctx context.Context, id int64, catalog entitlement.Catalog) (stored bool, err error) {
	err = l.db.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		stored, err = tx.InsertRevision(ctx, store.Revision{ID: id, Catalog: catalog})
		return err
	})
	return stored, err
}

func sameJSON(a, b any) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && string(x) == string(y)
}
