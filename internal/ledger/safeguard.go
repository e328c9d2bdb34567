package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// ErrAccessLoss reports a catalog under which subjects would lose what they hold.
var ErrAccessLoss = errors.New("this configuration would take access away")

// Refusal says why a catalog cannot take the place of the one in force.
type Refusal struct {
	Cause  error
	remedy string
}

func (r *Refusal) Error() string { return strings.TrimSpace(r.Cause.Error() + "\n" + r.remedy) }
func (r *Refusal) Unwrap() error { return r.Cause }

func accessLoss(s stake, remedy string) error {
	return &Refusal{fmt.Errorf("%w from %s", ErrAccessLoss, s), remedy + ", or start once with --accept-access-loss\n" + seeWhoLoses}
}

const seeWhoLoses = "To see everyone who would gain or lose, run paidup diff --catalog with this configuration"

// namedAtMost bounds the purchases that a refusal lists.
const namedAtMost = 10

// CheckAccounts refuses a configuration that would mix a different provider or
// mode into the stored purchases.
func (l *Ledger) CheckAccounts(ctx context.Context, catalog entitlement.Catalog) error {
	revisions, err := l.db.Revisions(ctx)
	if err != nil {
		return err
	}
	// Dropped connections count too, or renaming one would be a way to turn test
	// purchases into real access.
	known := map[string]entitlement.Connection{}
	for _, r := range revisions {
		maps.Copy(known, r.Connections)
	}
	for _, name := range slices.Sorted(maps.Keys(known)) {
		conflict := AccountConflict(name, known[name], catalog)
		if conflict == "" {
			continue
		}
		stored, err := l.db.HasPurchases(ctx, name)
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
		return &Refusal{Cause: errors.New(conflict)}
	}
	return nil
}

// AccountConflict says why a catalog cannot follow a connection that has purchases, or is empty.
func AccountConflict(name string, was entitlement.Connection, catalog entitlement.Catalog) string {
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

// CheckLoss refuses a catalog that would unmap a purchase or a grant that gives access now.
func (l *Ledger) CheckLoss(ctx context.Context, current, next entitlement.Catalog) error {
	return errors.Join(l.checkPurchases(ctx, current, next), l.checkGrants(ctx, current, next), l.checkOwners(ctx, current, next))
}

func (l *Ledger) checkPurchases(ctx context.Context, current, next entitlement.Catalog) error {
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
		return accessLoss(stake, remedy)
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

// stake is the purchases or the grants that would stop giving access.
type stake struct {
	noun  string
	count int
	named []string
}

func (s *stake) add(format string, args ...any) {
	s.count++
	if s.count <= namedAtMost {
		s.named = append(s.named, fmt.Sprintf(format, args...))
	}
}

func (s stake) String() string {
	text := fmt.Sprintf("%d %ss:", s.count, s.noun)
	if s.count == 1 {
		text = "1 " + s.noun + ":"
	}
	text += "\n  " + strings.Join(s.named, "\n  ")
	if more := s.count - len(s.named); more > 0 {
		text += fmt.Sprintf("\n  and %d more", more)
	}
	return text
}

func (l *Ledger) atStake(ctx context.Context, connection string, was, next entitlement.Connection) (s stake, err error) {
	s.noun = "purchase"
	now := l.db.Now()
	for o, err := range l.db.AllObjects(ctx, connection) {
		if err != nil {
			return s, err
		}
		if o.Subject == "" || !was.Runs(&o.Object, now) {
			continue
		}
		for _, item := range o.Held() {
			offer, mapped := was.OfferOf(o.Kind, item)
			if _, stays := next.OfferOf(o.Kind, item); !mapped || stays && next.IsPurchase(&o.Object) {
				continue
			}
			s.add("subject %q has plan %s through product %q (%s)", o.Subject, offer.Plan, item.ID(), o.Ref)
			break
		}
	}
	return s, nil
}

// checkOwners refuses a catalog whose licences would take a purchase that gives access from its subject.
func (l *Ledger) checkOwners(ctx context.Context, current, next entitlement.Catalog) error {
	s, now := stake{noun: "purchase"}, l.db.Now()
	err := Moves(ctx, l.db.Queries, &current, &next, func(m Move) {
		was := current.Connections[m.Connection]
		if plans := was.Plans(&m.Object.Object); m.Subject != "" && m.Subject != m.To && m.Access(was.Rules, now).Granted && len(plans) > 0 {
			s.add("subject %q has plan %s through %s, which would be another's", m.Subject, strings.Join(plans, " and "), m.Ref)
		}
	})
	if err != nil || s.count == 0 {
		return err
	}
	return accessLoss(s, "Leave license as it was for these plans, keep each purchase where it is with paidup assign")
}

// checkGrants refuses a catalog that drops a plan or a feature that is granted now.
func (l *Ledger) checkGrants(ctx context.Context, current, next entitlement.Catalog) error {
	s, now := stake{noun: "grant"}, l.db.Now()
	for after := int64(0); ; {
		grants, err := l.db.Grants(ctx, after, 1000)
		if err != nil {
			return err
		}
		if len(grants) == 0 {
			break
		}
		for _, g := range grants {
			after = g.ID
			if shown := ShowGrant(g, &current, now); shown.State == "active" && current.Declares(g.Grant) && !next.Declares(g.Grant) {
				s.add("subject %q has %s through %s", g.Subject, cmp.Or(g.Plan, g.Feature), shown.ID)
			}
		}
	}
	if s.count == 0 {
		return nil
	}
	return accessLoss(s, "Keep what they give in the catalog, revoke them first")
}
