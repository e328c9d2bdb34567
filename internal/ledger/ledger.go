// Package ledger is the one write path. Whatever its source, a copy is merged,
// attributed to a subject, resolved and recorded here, in one transaction.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// defaultSettleAfter serves for a connection that only another replica knows.
const defaultSettleAfter = 2 * time.Minute

// Connection is what this process knows of a connection beyond the catalog.
type Connection struct {
	SettleAfter time.Duration
	// Readable lists the kinds that the provider can be asked about. It is empty
	// without an API token.
	Readable []billing.Kind
	// MetadataKey is the seller's key for a subject, or "".
	MetadataKey string
	// Strip is the provider's.
	Strip func(payload []byte) []byte
}

func (c Connection) canRead(ref billing.Ref) bool {
	return slices.Contains(c.Readable, ref.Kind) && !billing.MadeUp(ref.ID)
}

// Ledger keeps purchases and entitlements.
type Ledger struct {
	db          *store.DB
	connections map[string]Connection
	// cached is the revision last used. Revisions never change.
	cached atomic.Pointer[store.Revision]
	// references is set at its first use.
	references atomic.Pointer[References]
	turns      turns
}

// New returns the ledger in a database.
func New(db *store.DB, connections map[string]Connection) *Ledger {
	return &Ledger{db: db, connections: connections, turns: turns{lines: map[string]*line{}}}
}

func (l *Ledger) connection(name string) Connection {
	if c, ok := l.connections[name]; ok {
		return c
	}
	return Connection{SettleAfter: defaultSettleAfter}
}

func (l *Ledger) revision(ctx context.Context, q store.Queries, id int64) (*store.Revision, error) {
	if r := l.cached.Load(); r != nil && r.ID == id {
		return r, nil
	}
	r, err := q.Revision(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("load catalog revision %d: %w", id, err)
	}
	l.cached.Store(&r)
	return &r, nil
}

func (l *Ledger) newest(ctx context.Context, q store.Queries) (*store.Revision, error) {
	id, err := q.NewestRevision(ctx)
	if err != nil {
		return nil, err
	}
	return l.revision(ctx, q, id)
}

// Catalog returns the newest stored revision, which may be newer than this
// process's own configuration.
func (l *Ledger) Catalog(ctx context.Context) (*store.Revision, error) {
	return l.newest(ctx, l.db.Queries)
}

// together does the work for all items at once and, if that fails, for each
// alone, so that one bad row holds up no other.
func together[T any](items []T, work func([]T) error) error {
	err := work(items)
	if err == nil || len(items) == 1 {
		return err
	}
	var errs []error
	for i := range items {
		errs = append(errs, work(items[i:i+1]))
	}
	return errors.Join(errs...)
}
