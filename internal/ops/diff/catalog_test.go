package diff_test

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ops/diff"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func setFeature(plan, feature string, v config.Value) apptest.Option {
	return func(w *apptest.World) { w.Config.Plans[plan].Features[feature] = v }
}

func graceOf(days time.Duration) apptest.Option {
	return apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(days * apptest.Day) })
}

func sellAddOn(w *apptest.World) {
	w.Config.Plans["solo"].Products["polar"]["extra"] = []string{apptest.Unmapped}
}

func dropSolo(w *apptest.World) { delete(w.Config.Plans, "solo") }

var edits = []struct {
	name string
	edit apptest.Option
	want []string
}{
	{"nothing", func(*apptest.World) {}, nil},
	{"a feature that nobody holds", func(w *apptest.World) { w.Config.Features["sso"] = config.Feature{Type: "switch"} }, nil},
	{"a lower limit, for purchases and running grants", setFeature("solo", "projects", config.Limit(8)), []string{
		"comped loses: projects 10>8", "solo loses: projects 10>8",
	}},
	{"the default plan", setFeature("free", "projects", config.Limit(4)), []string{
		"expired gains: projects 3>4", "extra gains: projects 3>4", "gone gains: projects 3>4", "revoked gains: projects 3>4",
		" gains: projects 3>4 (everyone else, through the default plan)",
	}},
	{"one thing for another", func(w *apptest.World) {
		setFeature("solo", "seats", config.Limit(2))(w)
		delete(w.Config.Plans["solo"].Features, "pro")
	}, []string{"comped mixed: pro on>off, seats 0>2", "solo mixed: pro on>off, seats 0>2"}},
	{"a grace that is over", graceOf(7), []string{
		"late loses: team>free, pro on>off, projects unlimited>3, seats 4>0 (pur would have ended by past_due_grace)",
	}},
	{"a newly mapped product", sellAddOn, []string{
		"extra gains: free>solo, pro off>on, projects 3>10 (pur is for product add-on, which would give solo)",
	}},
	{"a dropped plan", dropSolo, []string{
		"both changes: solo, team>team (pur is for product solo-monthly, which would give no plan)",
		"comped loses: solo>free, pro on>off, projects 10>3 (the grant of solo would give nothing)",
		"solo loses: solo>free, pro on>off, projects 10>3 (pur is for product solo-monthly, which would give no plan)",
	}},
}

// Each edit is then really made, and must change exactly the subjects that were listed.
func TestAnEditDoesWhatItsDiffSaid(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		shop := newShop(t, newDatabase(t))
		for _, tt := range edits {
			t.Run(tt.name, func(t *testing.T) {
				w := shop.In(t)
				o := compare(w, tt.edit, "")
				if o.want(t, tt.want...); o.Differs() != (tt.want != nil) {
					t.Errorf("Differs = %t", o.Differs())
				}

				subjects := strings.Fields("both comped expired extra gone late revoked solo team stranger")
				before := heldBy(w, subjects)
				restart(w, tt.edit)
				defer restart(w, func(*apptest.World) {})
				for i, after := range heldBy(w, subjects) {
					listed := slices.ContainsFunc(o.differences, func(d diff.Difference) bool { return cmp.Or(d.Subject, "stranger") == subjects[i] })
					if listed == reflect.DeepEqual(before[i], after) {
						t.Errorf("%s went from %+v to %+v; listed: %t", subjects[i], before[i], after, listed)
					}
				}
			})
		}
	})
}

func restart(w *apptest.World, edit apptest.Option) {
	restarted, err := w.TryReplica(app.Options{Publish: true, AcceptAccessLoss: true}, edit)
	w.Must(err)
	restarted.Stop()
}

func heldBy(w *apptest.World, subjects []string) (all []entitlement.Entitlements) {
	for _, subject := range subjects {
		e := w.Entitlements(subject)
		e.Version = 0
		maps.DeleteFunc(e.Features, func(_ string, f entitlement.Entitlement) bool { return !f.Granted })
		all = append(all, e)
	}
	return all
}

func TestTheSummaryTellsWhatNoSubjectShows(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := newShop(t, newDatabase(t))
		o := compare(w, func(w *apptest.World) { delete(w.Config.Plans["team"].Products["polar"], "yearly") }, "")
		want := []diff.Mapping{{Connection: "polar", Product: apptest.Yearly, Before: "team", Purchases: 1}}
		if o.want(t); !o.Differs() || o.Unowned != 1 || !slices.Equal(o.Catalog.Mappings, want) {
			t.Errorf("unmapping a purchase with no subject gives %+v, %+v", o.Summary, o.Catalog)
		}

		o = compare(w, graceOf(14), "")
		if o.want(t); o.Catalog.EndSooner != 1 || o.Catalog.EndLater != 0 {
			t.Errorf("a grace that is not over yet gives %+v", o.Catalog)
		}
		o = compare(w.Replica(graceOf(14)), graceOf(20), "")
		if o.Catalog.EndSooner != 0 || o.Catalog.EndLater != 1 {
			t.Errorf("a longer grace gives %+v", o.Catalog)
		}
	})
}

func TestWalksMoreSubjectsThanAPageHolds(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		const subjects = 1100
		w := apptest.New(t, newDatabase(t))
		grants, table := "subject,plan,until,reason\n", "subject,plan\n"
		for i := range subjects {
			// Letter case and accents are where databases sort differently from Go.
			subject := fmt.Sprint([]string{"a", "B", "é", "_"}[i%4], i)
			grants, table = grants+subject+",solo,,a test\n", table+subject+",solo\n"
		}
		_, err := w.App.Grants.Import(t.Context(), strings.NewReader(grants), "test", false)
		w.Must(err)

		if o := compare(w, dropSolo, ""); o.Effects[diff.Loses] != subjects || o.Catalog.VoidGrants != subjects {
			t.Errorf("dropping their plan gives %+v, %v", o.Summary, o.err)
		}
		o := compare(w, nil, table)
		if o.want(t); o.Subjects != subjects {
			t.Errorf("%d subjects were compared", o.Subjects)
		}
	})
}

func TestAnEditOfTermsOrAddOnsShowsWhomItReaches(t *testing.T) {
	w := newShop(t, storetest.SQLite(t))
	edit := func(name string, change func(*config.Plan)) apptest.Option {
		return func(w *apptest.World) {
			p := w.Config.Plans[name]
			change(&p)
			w.Config.Plans[name] = p
		}
	}
	compare(w, edit("team", func(p *config.Plan) { p.Lasts = 5 * apptest.Day }), "").
		want(t, "both loses: solo, team>solo, projects unlimited>10, seats 1200>0")
	compare(w, edit("team", func(p *config.Plan) { p.FeaturesLast = map[string]time.Duration{"seats": 30 * apptest.Day} }), "").
		want(t, "both loses: seats 1200>1200 until 2026-12-02")
	compare(w, edit("solo", func(p *config.Plan) { p.AddOn = true }), "").
		want(t, "comped gains: solo>free, solo, projects 10>13", "solo gains: solo>free, solo, projects 10>13")
}
