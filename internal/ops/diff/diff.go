// Package diff shows who would gain or lose what: under an edited catalog, or on
// a switch from the application's own table to Paidup.
//
// It reads a view that cannot write, and resolves purchases and grants itself.
// Asking the ledger would record the changes that have fallen due.
package diff

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// Comparison has two sides. Before is the Table or, without one, Paidup as it is.
// After is Paidup under the Edited catalog or, without one, as it is.
type Comparison struct {
	Current, Edited *entitlement.Catalog
	Table           *Table
}

// New returns a comparison of the stored catalog with itself, to be filled in.
func New(ctx context.Context, view *store.View) (*Comparison, error) {
	newest, err := view.NewestRevision(ctx)
	if err != nil {
		return nil, err
	}
	if newest == 0 {
		return nil, errors.New("the database has no catalog yet; start paidup serve, or run paidup reconcile")
	}
	revision, err := view.Revision(ctx, newest)
	return &Comparison{Current: &revision.Catalog}, err
}

// Edit sets the Edited catalog, unless no server could start with it on this database.
func (c *Comparison) Edit(ctx context.Context, view *store.View, edited entitlement.Catalog) error {
	revisions, err := view.Revisions(ctx)
	if err != nil {
		return err
	}
	// A dropped connection counts too, as it does at a start.
	known := map[string]entitlement.Connection{}
	for _, r := range revisions {
		maps.Copy(known, r.Connections)
	}
	for _, name := range slices.Sorted(maps.Keys(known)) {
		conflict := ledger.AccountConflict(name, known[name], edited)
		if conflict == "" {
			continue
		}
		if stored, err := view.HasPurchases(ctx, name); err != nil || stored {
			return cmp.Or(err, errors.New("paidup serve would refuse this edit: "+conflict))
		}
	}
	c.Edited = &edited
	return nil
}

// After returns the catalog of the second side, for which a Table must be read.
func (c *Comparison) After() *entitlement.Catalog { return cmp.Or(c.Edited, c.Current) }

// Run passes each difference to found, in the order of the subjects' bytes, and
// keeps none.
func (c *Comparison) Run(ctx context.Context, view *store.View, found func(Difference) error) (Summary, error) {
	r := &run{Comparison: c, now: view.Now, found: found, summary: newSummary(c, view.Now)}
	var err error
	r.moves, err = findMoves(ctx, view, c.Current, c.After())
	if err != nil {
		return r.summary, err
	}
	r.countMoves()
	subjects := r.edit
	if c.Table != nil {
		subjects = r.against
	}
	if err := subjects(ctx, view); err != nil {
		return r.summary, err
	}
	for o, err := range view.Unowned(ctx) {
		if err != nil {
			return r.summary, err
		}
		r.unowned(&o)
	}
	err = r.everyoneElse()
	r.summary.sort()
	return r.summary, err
}

type run struct {
	*Comparison
	now     time.Time
	found   func(Difference) error
	summary Summary
	moves   moves
	// rows is what the walk has not yet reached of the table.
	rows []row
}

// against compares each subject with its row of the table.
func (r *run) against(ctx context.Context, view *store.View) error {
	r.rows = r.Table.rows
	owners := withNewOwners(r.moves, view.Owners(ctx), func(h store.Owner) string { return h.Subject }, func(h store.Owner) store.Owner { return h })
	for owner, err := range owners {
		if err == nil {
			err = r.owner(owner)
		}
		if err != nil {
			return err
		}
	}
	return r.strangers(len(r.rows))
}

func (r *run) owner(h store.Owner) error {
	d := Difference{Subject: h.Subject, Notes: r.causes(h)}
	after := resolve(r.After(), r.moves.after(h), r.now)
	passed, listed := slices.BinarySearchFunc(r.rows, h.Subject, func(w row, subject string) int { return cmp.Compare(w.subject, subject) })
	if err := r.strangers(passed); err != nil {
		return err
	}
	if !listed {
		if r.Table.compare(&d, r.Table.absent, after); len(d.Items) > 0 {
			d.Notes = append(d.Notes, "not in the file")
			r.summary.Table.OnlyInPaidup++
		}
		return r.subject(d)
	}
	r.Table.compare(&d, r.rows[0], after)
	r.rows = r.rows[1:]
	return r.subject(d)
}

// strangers takes the next n rows, whose subjects Paidup does not know.
func (r *run) strangers(n int) error {
	for _, w := range r.rows[:n] {
		d := Difference{Subject: w.subject}
		if r.Table.compare(&d, w, r.After().Resolve(nil)); len(d.Items) > 0 {
			d.Notes = append(d.Notes, "Paidup has no record of this subject")
			r.summary.Table.OnlyInFile++
		}
		if err := r.subject(d); err != nil {
			return err
		}
	}
	r.rows = r.rows[n:]
	return nil
}

func (r *run) subject(d Difference) error {
	r.summary.Subjects++
	if len(d.Items) == 0 {
		return nil
	}
	d.Effect = effectOf(d.Items)
	r.summary.count(d)
	return r.found(d)
}

// everyoneElse reports an edit of the default plan, which reaches subjects that no table lists.
func (r *run) everyoneElse() error {
	items := compare(r.Current.Resolve(nil), r.After().Resolve(nil))
	if len(items) == 0 {
		return nil
	}
	r.summary.Catalog.EveryoneElse = items
	if r.Table != nil {
		return nil
	}
	return r.found(Difference{Effect: effectOf(items), Items: items, Notes: []string{"everyone else, through the default plan"}})
}

func resolve(c *entitlement.Catalog, h store.Owner, now time.Time) entitlement.Entitlements {
	return c.Entitle(tally(c, h, now).Totals)
}

func tally(c *entitlement.Catalog, h store.Owner, now time.Time) entitlement.Tally {
	return c.Tally(store.Purchases(h.Objects), h.Grants, now)
}
