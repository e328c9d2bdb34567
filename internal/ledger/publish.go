package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// ErrAccessLoss reports a catalog under which paying subjects would lose a plan.
var ErrAccessLoss = errors.New("this configuration would take access away")

// namedAtMost bounds the purchases that a refusal lists.
const namedAtMost = 10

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
			if sameJSON(current.Catalog, catalog) {
				return nil
			}
		}
		if err := l.checkAccounts(ctx, revisions, catalog); err != nil {
			return err
		}
		if !acceptLoss {
			if err := l.checkLoss(ctx, current.Catalog, catalog); err != nil {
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
func (l *Ledger) PublishFirst(ctx context.Context, catalog entitlement.Catalog) error {
	newest, err := l.db.NewestRevision(ctx)
	if err == nil && newest == 0 {
		_, err = l.insertRevision(ctx, 1, catalog)
	}
	return err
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

// CheckAccounts refuses a configuration that would mix a different provider or
// mode into the stored purchases. Commands that write without publishing need it.
func (l *Ledger) CheckAccounts(ctx context.Context, catalog entitlement.Catalog) error {
	revisions, err := l.db.Revisions(ctx)
	if err != nil {
		return err
	}
	return l.checkAccounts(ctx, revisions, catalog)
}

// checkAccounts looks at dropped connections too, or renaming one would be a
// way to turn test purchases into real access.
func (l *Ledger) checkAccounts(ctx context.Context, revisions []store.Revision, catalog entitlement.Catalog) error {
	known := map[string]entitlement.Connection{}
	for _, r := range revisions {
		maps.Copy(known, r.Connections)
	}
	for _, name := range slices.Sorted(maps.Keys(known)) {
		conflict := accountConflict(name, known[name], catalog)
		if conflict == "" {
			continue
		}
		stored, err := l.db.HasObjects(ctx, name)
		if err != nil {
			return err
		}
		if !stored {
			continue
		}
		stake, err := l.atStake(ctx, name, known[name], entitlement.Connection{})
		if err != nil {
			return err
		}
		if stake.count > 0 {
			conflict += "\nAt stake is the access from " + stake.String()
		}
		return errors.New(conflict)
	}
	return nil
}

func accountConflict(name string, was entitlement.Connection, catalog entitlement.Catalog) string {
	if now, ok := catalog.Connections[name]; ok && now.Provider != was.Provider {
		return fmt.Sprintf("connections.%s.provider is %q, but its stored purchases are from %q; give the new account a connection of its own",
			name, now.Provider, was.Provider)
	}
	for _, other := range slices.Sorted(maps.Keys(catalog.Connections)) {
		if mode := catalog.Connections[other].Mode; mode != was.Mode {
			return fmt.Sprintf("connections.%s.mode is %q, but this database holds %s purchases of connection %q; "+
				"use a new database, so that test purchases never give real access", other, mode, was.Mode, name)
		}
	}
	return ""
}

func (l *Ledger) checkLoss(ctx context.Context, current, next entitlement.Catalog) error {
	for _, name := range slices.Sorted(maps.Keys(current.Connections)) {
		was := current.Connections[name]
		now, kept := next.Connections[name]
		if !unmapsAny(was, now) {
			continue
		}
		stake, err := l.atStake(ctx, name, was, now)
		if err != nil {
			return err
		}
		if stake.count == 0 {
			continue
		}
		remedy := fmt.Sprintf("Name these products under a plan's products.%s again (a retired id can stay in an offer's list)", name)
		if !kept {
			remedy = fmt.Sprintf("Put [connections.%s] and its products back", name)
		}
		return fmt.Errorf("%w from %s\n%s, or start once with --accept-access-loss", ErrAccessLoss, stake, remedy)
	}
	return nil
}

// unmapsAny spares the usual edit, which only adds, a walk over all purchases.
func unmapsAny(was, now entitlement.Connection) bool {
	for product, offer := range was.Products {
		if next, ok := now.Products[product]; !ok || offer.Name == entitlement.OnceOffer && next.Name != offer.Name {
			return true
		}
	}
	return false
}

// stake is the purchases that would stop giving access.
type stake struct {
	count int
	named []string
}

func (s stake) String() string {
	text := fmt.Sprintf("%d purchases:", s.count)
	if s.count == 1 {
		text = "1 purchase:"
	}
	text += "\n  " + strings.Join(s.named, "\n  ")
	if more := s.count - len(s.named); more > 0 {
		text += fmt.Sprintf("\n  and %d more", more)
	}
	return text
}

func (l *Ledger) atStake(ctx context.Context, connection string, was, next entitlement.Connection) (s stake, err error) {
	now := l.db.Now()
	for o, err := range l.db.AllObjects(ctx, connection) {
		if err != nil {
			return s, err
		}
		if o.Subject == "" || !was.IsPurchase(&o.Object) || !o.Access(was.Rules, now).Granted {
			continue
		}
		for _, item := range o.State.Items {
			offer, mapped := was.Products[item.Product]
			if _, stays := next.Products[item.Product]; !mapped || stays && next.IsPurchase(&o.Object) {
				continue
			}
			if s.count++; s.count <= namedAtMost {
				s.named = append(s.named, fmt.Sprintf("subject %q has plan %s through product %q (%s)", o.Subject, offer.Plan, item.Product, o.Ref))
			}
			break
		}
	}
	return s, nil
}
