// Package grant gives plans and features that nobody paid a provider for: a comp,
// a trial, a raised limit, an invoiced deal.
package grant

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// Grants are the grants in a database.
type Grants struct {
	DB     *store.DB
	Ledger *ledger.Ledger
}

// Request asks for a plan or for one feature.
type Request struct {
	Subject   string    `json:"subject"`
	Plan      string    `json:"plan,omitempty"`
	Quantity  *int64    `json:"quantity,omitempty" doc:"The seats or units of a plan; the default is 1."`
	Feature   string    `json:"feature,omitempty"`
	Limit     *int64    `json:"limit,omitempty" doc:"For a limit, or for a meter's allowance."`
	Amount    *int64    `json:"amount,omitempty" doc:"For a meter: a pack of this amount, which is spent once."`
	Unlimited bool      `json:"unlimited,omitempty"`
	Until     time.Time `json:"until,omitzero" required:"false" doc:"The first instant without it; the default is no end."`
	Reason    string    `json:"reason"`
}

func invalid(format string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_grant", format, args...)
}

func names[T any](m map[string]T) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(m)), ", "), "none; add one to the configuration")
}

// grant returns what a request gives under a catalog.
func (r Request) grant(c *entitlement.Catalog) (entitlement.Grant, error) {
	g := entitlement.Grant{Holding: entitlement.Holding{Plan: r.Plan, Feature: r.Feature}, Until: r.Until.UTC().Truncate(time.Microsecond)}
	isLimit, hasValue := c.Features[r.Feature].Limit, r.Limit != nil || r.Unlimited
	switch {
	case (r.Plan == "") == (r.Feature == ""):
		return g, invalid("name either a plan or a feature")
	case r.Plan != "" && !c.Declares(g):
		return g, invalid("the catalog has no plan %.80q; it has %s", r.Plan, names(c.Plans))
	case !c.Declares(g):
		return g, invalid("the catalog has no feature %.80q; it has %s", r.Feature, names(c.Features))
	case g.Until.Year() > 9998:
		return g, invalid("the end is too far ahead; leave it out for no end")
	case r.Feature != "" && r.Quantity != nil:
		return g, invalid("only a plan has a quantity; a feature takes a limit")
	case r.Amount != nil && (hasValue || !c.Features[r.Feature].IsMeter()):
		return g, invalid("an amount is a pack of a meter; name a feature that is a meter, and give no limit")
	case !isLimit && hasValue:
		return g, invalid("%q is not a limit, so it takes no value", cmp.Or(r.Plan, r.Feature))
	case isLimit && r.Amount == nil && (r.Limit != nil) == r.Unlimited:
		return g, invalid("%q is a %s, so give either a number or unlimited", r.Feature, c.Features[r.Feature].Type())
	}
	count := *cmp.Or(r.Quantity, r.Limit, r.Amount, new(int64(1)))
	switch {
	case count < 1:
		return g, invalid("seats, a limit or an amount must be 1 or more; a grant can only add")
	case r.Plan != "":
		g.Quantity = count
	case r.Unlimited:
		g.Value.Unlimited = true
	default:
		g.Value.Count, g.Pack = count, r.Amount != nil
	}
	return g, nil
}

// Add makes a grant. A repeat with the same idempotency key, where one is given,
// returns the first grant and adds nothing.
func (s Grants) Add(ctx context.Context, r Request, actor, idempotencyKey string) (shown ledger.Grant, err error) {
	if err := errors.Join(ledger.CheckSubject(r.Subject), fault.CheckReason(r.Reason)); err != nil {
		return shown, err
	}
	err = s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return s.Ledger.Amend(ctx, tx, []string{r.Subject}, func(subjects []store.Subject, revision *store.Revision) (err error) {
			g := store.Grant{Subject: r.Subject, CreatedBy: actor, Reason: r.Reason}
			g.Grant, err = r.grant(&revision.Catalog)
			if err != nil {
				return err
			}
			if idempotencyKey != "" {
				g.RequestKey = requestKey("request", idempotencyKey)
			}
			added, err := insert(ctx, tx, &g, &subjects[0])
			switch {
			case err == nil && !added:
				g, err = repeatOf(ctx, tx, g)
			case err == nil && !g.Runs(tx.Now):
				err = invalid("the end has passed, on %s; give a later one, or leave it out for no end", g.Until.Format("2 January 2006 at 15:04 UTC"))
			}
			shown = ledger.ShowGrant(g, &revision.Catalog, tx.Now)
			return err
		})
	})
	return shown, err
}

func repeatOf(ctx context.Context, tx *store.Tx, g store.Grant) (store.Grant, error) {
	first, err := tx.GrantByKey(ctx, g.RequestKey)
	if err == nil && (first.Subject != g.Subject || first.Holding != g.Holding || !first.UntilAt(time.Time{}).Equal(g.Until)) {
		err = fault.New(fault.Invalid, "idempotency_key_reused", "this Idempotency-Key was used for another grant; use a new key for each")
	}
	return first, err
}

func requestKey(kind string, parts ...any) string {
	return fmt.Sprintf("%s:%x", kind, sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}

// insert stores a grant of a locked subject, unless its request key is taken.
func insert(ctx context.Context, tx *store.Tx, g *store.Grant, subject *store.Subject) (bool, error) {
	added, err := tx.InsertGrant(ctx, g)
	if err != nil || !added {
		return false, err
	}
	subject.GrantedAt = tx.Now
	if g.Trial {
		return true, record(ctx, tx, "trial", *g, g.CreatedBy, "")
	}
	return true, record(ctx, tx, "grant", *g, g.CreatedBy, g.Reason)
}

func record(ctx context.Context, tx *store.Tx, action string, g store.Grant, actor, reason string) error {
	return tx.SaveEntry(ctx, store.Entry{
		Source: store.FromOperator, Action: action + " " + ids.Grant.Format(g.ID), Subject: g.Subject, Actor: actor, Reason: reason,
	})
}

// List returns a page of one subject's grants, or of all for "", oldest first.
func (s Grants) List(ctx context.Context, subject, cursor string, atMost int) (ids.Page[ledger.Grant], error) {
	revision, err := s.Ledger.Catalog(ctx)
	if err == nil && subject != "" {
		err = ledger.CheckSubject(subject)
	}
	if err != nil {
		return ids.Page[ledger.Grant]{}, err
	}
	return ids.List(ids.Grant, cursor, atMost,
		func(after int64, atMost int) ([]store.Grant, error) {
			if subject == "" {
				return s.DB.Grants(ctx, after, atMost)
			}
			return s.DB.GrantsOfSubject(ctx, subject, after, atMost)
		},
		func(g store.Grant) (int64, ledger.Grant) {
			return g.ID, ledger.ShowGrant(g, &revision.Catalog, s.DB.Now())
		})
}
