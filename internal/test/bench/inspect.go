package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/diff"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/largetest"
)

// editedCatalog changes a limit in every plan, so that every subject differs.
const editedCatalog = `[features]
pro = { type = "switch" }
projects = { type = "limit" }
seats = { type = "limit" }

[plans.free]
default = true
features = { projects = 2 }

[plans.solo]
features = { pro = true, projects = 20 }
products.polar = { monthly = "` + apptest.Solo + `" }

[plans.team]
features = { pro = true, projects = 100, seats = "quantity" }
products.polar = { monthly = "` + apptest.Monthly + `", yearly = "` + apptest.Yearly + `", once = "` + apptest.Lifetime + `" }
`

// inspect times diff and explain on a large database, with all its events.
func (r *run) inspect(e engine) {
	s := newStock(r.Subjects)
	d := largetest.Live(r, e.empty(r), s.lives)
	d.Multiply(s.copies)
	r.printf("\nDiff and explain, %s, %d purchases", e.name, s.purchases())

	var table strings.Builder
	table.WriteString("subject,email,plan,seats,projects\n")
	for n := range s.purchases() {
		copyNumber, life := n%s.copies, s.firstLife()+n/s.copies
		fmt.Fprintf(&table, "%s,%s,team,5,7\n", largetest.Subject(copyNumber, life), largetest.Email(copyNumber, life))
	}
	catalog := []string{"--catalog", r.writeFile("new.toml", []byte(editedCatalog))}
	against := []string{"--against", r.writeFile("customers.csv", []byte(table.String()))}
	r.diff("diff --catalog", d, s, catalog)
	r.diff("diff --against", d, s, against)
	r.diff("diff with both", d, s, slices.Concat(catalog, against))

	past := d.Clock.Now().Add(-largetest.Span / largetest.Lives * time.Duration(s.lives) / 3)
	r.explain("explain by subject", d, s, 0, largetest.Subject, "")
	r.explain("explain by email", d, s, 1, largetest.Email, "")
	r.explain("explain the past", d, s, 2, largetest.Subject, "?at="+past.Format(time.RFC3339))
}

func (r *run) diff(title string, d *largetest.Database, s stock, flags []string) {
	r.repeat(title, func() cost {
		// The command overwrites no file, so each round needs its own.
		args := append([]string{"diff", "--csv", filepath.Join(r.TempDir(), "differences.csv")}, flags...)
		var got struct{ Summary diff.Summary }
		u := r.runPaidup(d.Config.Database, "", 1, &got, args...)
		// One life in each copy may have no subject.
		if got.Summary.Differing != got.Summary.Subjects || got.Summary.Subjects < s.purchases()-s.copies {
			r.Fatalf("every subject should differ: %+v", got.Summary)
		}
		return u
	})
}

// explain asks about the older half of the lives, who have the most history. Each
// turn takes other copies, so that it finds nothing warmed by the last.
func (r *run) explain(title string, d *largetest.Database, s stock, turn int, who func(copyNumber, life int) string, query string) {
	var milliseconds spread
	for range r.Rounds {
		for n := range s.lives / 2 {
			copyNumber, life := (3*len(milliseconds)+turn)%s.copies, s.firstLife()+n
			if life == largetest.Unowned {
				continue
			}
			start := time.Now()
			e := apptest.Get[explain.Explanation](d.World, "/v1/subjects/"+who(copyNumber, life)+"/explanation"+query)
			milliseconds = append(milliseconds, time.Since(start).Seconds()*1000)
			if e.Subject != largetest.Subject(copyNumber, life) || len(e.Purchases) != 1 || len(e.Timeline) == 0 {
				r.Fatalf("%s is explained as %+v", who(copyNumber, life), e)
			}
		}
	}
	slices.Sort(milliseconds)
	r.judge(title+", ms", milliseconds, target{})
}
