package diff_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ops/diff"
	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// newShop has a subject of each kind, ten days on. "late" has been past due since the first day.
func newShop(t *testing.T, database string) *apptest.World {
	w := apptest.New(t, database)
	w.Buy("team", apptest.Monthly, 5)
	w.Buy("solo", apptest.Solo, 0)
	w.Buy("both", apptest.Solo, 0)
	w.Buy("both", apptest.Lifetime, 1200)
	w.Buy("extra", apptest.Unmapped, 0)
	w.Buy("", apptest.Yearly, 2)
	gone, late := w.Buy("gone", apptest.Monthly, 3), w.Buy("late", apptest.Monthly, 4)
	w.Flush()
	w.Pass(apptest.Day)
	w.Must(w.Polar.Act(books.Revoke, gone))
	w.Must(w.Polar.Act(books.FailRenewal, late))
	w.Flush()
	give(w, grant.Request{Subject: "comped", Plan: "solo"})
	give(w, grant.Request{Subject: "expired", Plan: "solo", Until: w.Clock.Now().Add(apptest.Day)})
	_, err := w.App.Grants.Revoke(t.Context(), give(w, grant.Request{Subject: "revoked", Plan: "solo"}), "test", "")
	w.Must(err)
	w.Clock.Advance(10 * apptest.Day)
	return w
}

func give(w *apptest.World, r grant.Request) (id string) {
	r.Reason = "a test"
	g, err := w.App.Grants.Add(w.T.Context(), r, "test", "")
	w.Must(err)
	return g.ID
}

type outcome struct {
	diff.Summary
	differences []diff.Difference
	err         error
}

// compare runs a comparison with an edit, a table or both.
func compare(w *apptest.World, edit apptest.Option, table string) (o outcome) {
	ctx := w.T.Context()
	o.err = store.Inspect(ctx, w.Config.Database, func(view *store.View) error {
		view.Now = w.Clock.Now()
		c, err := diff.New(ctx, view)
		w.Must(err)
		if edit != nil {
			edited := *w
			edited.Config, err = config.Check(w.Config)
			w.Must(err)
			edit(&edited)
			c.Edited = new(config.Catalog(edited.Config))
		}
		if table != "" {
			if c.Table, err = diff.ReadTable(strings.NewReader(table), c.After()); err != nil {
				return err
			}
		}
		o.Summary, err = c.Run(ctx, view, func(d diff.Difference) error {
			o.differences = append(o.differences, d)
			return nil
		})
		return err
	})
	return o
}

// want checks the differences, each written as "subject effect: feature before>after, … (notes)".
func (o outcome) want(t *testing.T, want ...string) {
	t.Helper()
	if o.err != nil {
		t.Fatal(o.err)
	}
	var got []string
	for _, d := range o.differences {
		var items []string
		for _, item := range d.Items {
			items = append(items, strings.TrimPrefix(item.Name()+" ", "plan ")+item.Before+">"+item.After)
		}
		line := fmt.Sprintf("%s %s: %s (%s)", d.Subject, d.Effect, strings.Join(items, ", "), strings.Join(d.Notes, "; "))
		got = append(got, purchaseID.ReplaceAllString(strings.TrimSuffix(line, " ()"), "pur"))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the differences are\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

var purchaseID = regexp.MustCompile(`pur_\d+`)
