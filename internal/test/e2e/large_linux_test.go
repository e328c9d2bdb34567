package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/diff"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/largetest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// BenchmarkLarge runs diff and explain on 100,000 purchases and a million events.
// Building each database takes minutes:
//
//	go test ./internal/test/e2e -run '^$' -bench Large -benchtime 3x -timeout 1h
func BenchmarkLarge(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkLarge(b, storetest.SQLite) })
	b.Run("postgres", func(b *testing.B) { benchmarkLarge(b, storetest.Postgres) })
}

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

func benchmarkLarge(b *testing.B, newDatabase storetest.Kind) {
	d := largetest.New(b, newDatabase(b), 100_000)
	d.Must(d.App.DB.Snapshot(b.Context(), func(s *store.Snapshot) error {
		b.Log(s.Counts)
		return nil
	}))

	var table strings.Builder
	table.WriteString("subject,email,plan,seats,projects\n")
	for n := range d.Copies * largetest.Lives {
		copyNumber, life := n%d.Copies, n/d.Copies
		fmt.Fprintf(&table, "%s,%s,team,5,7\n", largetest.Subject(copyNumber, life), largetest.Email(copyNumber, life))
	}
	catalog, against := filepath.Join(b.TempDir(), "new.toml"), filepath.Join(b.TempDir(), "customers.csv")
	d.Must(os.WriteFile(catalog, []byte(editedCatalog), 0o600))
	d.Must(os.WriteFile(against, []byte(table.String()), 0o600))
	b.Run("diff-catalog", func(b *testing.B) { benchmarkDiff(b, d, "--catalog", catalog) })
	b.Run("diff-against", func(b *testing.B) { benchmarkDiff(b, d, "--against", against) })
	b.Run("diff-both", func(b *testing.B) { benchmarkDiff(b, d, "--catalog", catalog, "--against", against) })

	past := "?at=" + d.Clock.Now().Add(-largetest.Span/3).Format(time.RFC3339)
	b.Run("explain-subject", func(b *testing.B) { benchmarkExplain(b, d, 0, largetest.Subject, "") })
	b.Run("explain-email", func(b *testing.B) { benchmarkExplain(b, d, 1, largetest.Email, "") })
	b.Run("explain-past", func(b *testing.B) { benchmarkExplain(b, d, 2, largetest.Subject, past) })
}

func benchmarkDiff(b *testing.B, d *largetest.Database, flags ...string) {
	var peak int64
	var cpu time.Duration
	for b.Loop() {
		p := newSite(b, d.Config.Database).start(append([]string{"diff", "--json", "--csv", "differences.csv"}, flags...)...)
		peak = max(peak, peakMemory(p))
		b.StopTimer()
		s := decode[struct{ Summary diff.Summary }](b, p.wantExit(1)).Summary
		if s.Differing != s.Subjects || s.Subjects < d.Copies*(largetest.Lives-1) {
			b.Fatalf("every subject should differ: %+v", s)
		}
		cpu += p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
		b.StartTimer()
	}
	reportRuns(b, cpu, peak)
}

// benchmarkExplain asks about the older half of the lives, who have the most
// history. Each turn takes other copies, so that it finds nothing warmed by the last.
func benchmarkExplain(b *testing.B, d *largetest.Database, turn int, who func(copyNumber, life int) string, query string) {
	w := d.In(b)
	var took []time.Duration
	for b.Loop() {
		for life := range largetest.Lives / 2 {
			copyNumber := (3*len(took) + turn) % d.Copies
			began := time.Now()
			e := apptest.Get[explain.Explanation](w, "/v1/subjects/"+who(copyNumber, life)+"/explanation"+query)
			took = append(took, time.Since(began))
			if e.Subject != largetest.Subject(copyNumber, life) || len(e.Purchases) != 1 || len(e.Timeline) == 0 {
				b.Fatalf("%s is explained as %+v", who(copyNumber, life), e)
			}
		}
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(took[len(took)-1].Seconds()*1000, "worst-ms")
}
