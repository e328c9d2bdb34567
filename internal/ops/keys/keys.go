// Package keys records when each API key was last used, so that an operator can tell
// when nothing needs an old one any more.
package keys

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// FlushEvery is how often a running process calls Flush.
	FlushEvery   = time.Minute
	flushTimeout = 2 * time.Second
)

// Key is a key as operators see it.
type Key struct {
	Name       string    `json:"name"`
	Scope      string    `json:"scope"`
	LastUsedAt time.Time `json:"last_used_at,omitzero" doc:"In the API or the console. A use at another replica shows within a minute."`
}

// Uses notes uses in memory, so that a request pays for no write.
type Uses struct {
	db   *store.DB
	log  *slog.Logger
	keys map[string]*key
}

type key struct {
	scope string
	// used and stored are in Unix seconds.
	used, stored atomic.Int64
}

// New returns the uses of keys, given their scopes by name.
func New(db *store.DB, log *slog.Logger, scopes map[string]string) *Uses {
	u := &Uses{db: db, log: log, keys: map[string]*key{}}
	for name, scope := range scopes {
		u.keys[name] = &key{scope: scope}
	}
	return u
}

// Note notes that a key is being used.
func (u *Uses) Note(name string) {
	if k := u.keys[name]; k != nil {
		k.used.Store(u.db.Now().Unix())
	}
}

// Flush stores the uses since the last flush. Where that fails, they wait for the next.
func (u *Uses) Flush(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	for name, k := range u.keys {
		used := k.used.Load()
		if used == k.stored.Load() {
			continue
		}
		err := u.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.SaveKeyUse(ctx, name, time.Unix(used, 0)) })
		if err != nil {
			u.log.WarnContext(ctx, "could not store when keys were last used yet", "error", err)
			return
		}
		k.stored.Store(used)
	}
}

// List returns the keys of this process's configuration, by name.
func (u *Uses) List(ctx context.Context) (ids.Page[Key], error) {
	page := ids.Page[Key]{Items: []Key{}}
	for _, name := range slices.Sorted(maps.Keys(u.keys)) {
		last, err := u.db.LastKeyUse(ctx, name)
		if err != nil {
			return page, err
		}
		here := u.keys[name].used.Load()
		if here != 0 && here > last.Unix() {
			last = time.Unix(here, 0).UTC()
		}
		page.Items = append(page.Items, Key{Name: name, Scope: u.keys[name].scope, LastUsedAt: last})
	}
	return page, nil
}
