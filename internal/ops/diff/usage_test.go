package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ops/diff"
	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// newMeteredShop has two subjects, "holding" and "spending", that never bought or were granted anything.
func newMeteredShop(t *testing.T, database string) *apptest.World {
	w := apptest.New(t, database, apptest.WithCredits)
	w.Buy("team", apptest.Monthly, 5)
	w.Flush()
	give(w, grant.Request{Subject: "packed", Plan: "pack"})
	w.SpendCredits("spending", "last month", 90)
	w.Clock.Advance(30 * apptest.Day)
	w.Hold("team", "seats", "a", "b", "c", "d")
	w.Hold("holding", "projects", "a", "b", "c")
	w.SpendCredits("team", "job", 700)
	w.SpendCredits("spending", "job", 60)
	w.SpendCredits("packed", "job", 300)
	return w
}

func setType(name string, f config.Feature) apptest.Option {
	return func(w *apptest.World) { w.Config.Features[name] = f }
}

func TestAnEditShowsWhoWouldFallOverALimit(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := newMeteredShop(t, newDatabase(t))
		for _, tt := range []struct {
			name     string
			edit     apptest.Option
			inactive int64
			types    string
			want     []string
		}{
			{"nothing", func(*apptest.World) {}, 0, "", nil},
			{"just enough seats", setFeature("team", "seats", config.Limit(4)), 0, "", []string{"team loses: seats 5>4"}},
			{"too few seats", setFeature("team", "seats", config.Limit(1)), 3, "", []string{"team loses: seats 5>1, seats (active holders) 4>1"}},
			{"the default plan's limit", setFeature("free", "projects", config.Limit(2)), 1, "", []string{
				"holding loses: projects 3>2, projects (active holders) 3>2", "packed loses: projects 3>2", "spending loses: projects 3>2",
				" loses: projects 3>2 (everyone else, through the default plan)",
			}},
			{"just enough credits", setFeature("team", "credits", config.Limit(700)), 0, "", []string{"team loses: credits 1000>700"}},
			{"too few credits", setFeature("team", "credits", config.Limit(500)), 0, "", []string{"team loses: credits 1000>500, credits (overspent) 0>200"}},
			{"a smaller pack", setFeature("pack", "credits", config.Limit(250)), 0, "", []string{"packed loses: credits (left in packs) 300>50"}},
			{"a larger pack", setFeature("pack", "credits", config.Limit(600)), 0, "", []string{"packed gains: credits (left in packs) 300>400"}},
			{"a dropped pack", func(w *apptest.World) { delete(w.Config.Plans, "pack") }, 0, "", []string{
				"packed loses: free, pack>free, credits (left in packs) 300>0 (the grant of pack would give nothing)",
			}},
			{"a longer window", setType("credits", config.Feature{Type: "meter", Resets: "year"}), 0,
				"meter that resets each month>meter that resets each year", []string{"spending loses: credits (overspent) 0>50"}},
			{"a shorter window", setType("credits", config.Feature{Type: "meter", Resets: "day"}), 0, "meter that resets each month>meter that resets each day", nil},
			{"a limit becomes a meter", setType("seats", config.Feature{Type: "meter", Resets: "never"}), 4,
				"limit>meter that never resets", []string{"team loses: seats (active holders) 4>0"}},
		} {
			t.Run(tt.name, func(t *testing.T) {
				o := compare(w.In(t), tt.edit, "")
				o.want(t, tt.want...)
				var types []string
				for _, item := range o.Catalog.Types {
					types = append(types, item.Before+">"+item.After)
				}
				apptest.Want(t, "types", strings.Join(types, ", "), tt.types)
				apptest.Want(t, "inactive holders", o.Catalog.InactiveHolders, tt.inactive)
				apptest.Want(t, "subjects", o.Subjects, 4)
				apptest.Want(t, "differs", o.Differs(), tt.name != "nothing")
			})
		}
	})
}

func TestSubjectsThatOnlyHoldOrSpendAreEachComparedOnceOverManyPages(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := newMeteredShop(t, newDatabase(t))
		var counts, windows []string
		for i := range 700 {
			counts = append(counts, fmt.Sprintf("('S%d', 'projects', 3), ('S%[1]d', 'seats', 1)", i))
			windows = append(windows, fmt.Sprintf("('S%d', 'credits', 0, 1)", i+400))
		}
		storetest.Exec(t, w.Config.Database, `INSERT INTO holder_counts VALUES `+strings.Join(counts, ", "))
		storetest.Exec(t, w.Config.Database, `INSERT INTO windows (subject, feature, used, spent_at) VALUES `+strings.Join(windows, ", "))
		o := compare(w, setFeature("free", "projects", config.Limit(1)), "")
		w.Must(o.err)
		apptest.Want(t, "subjects", o.Subjects, 1104)
		apptest.Want(t, "inactive holders", o.Catalog.InactiveHolders, 2*701)
	})
}

func TestATablesMeterIsItsAllowance(t *testing.T) {
	w := newMeteredShop(t, storetest.SQLite(t))
	const table = "subject,plan,credits\npacked,pack,100\nspending,free,100\nteam,team,1000\n"
	compare(w, nil, table).want(t)
	compare(w, nil, strings.Replace(table, "1000", "300", 1)).want(t, "team gains: credits 300>1000")
}

func TestEditsNameAMetersWindow(t *testing.T) {
	catalog := func(p entitlement.Period) entitlement.Catalog {
		return entitlement.Catalog{Features: map[string]entitlement.Feature{"credits": {Limit: true, Resets: p}}}
	}
	apptest.Want(t, "edits", strings.Join(diff.Edits(catalog(""), catalog(entitlement.Week)), "; "), "features.credits: limit -> meter that resets each week")
}
