package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/diff"
	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func tempFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// differs checks for exit code 1, and phrases of stdout.
func (r result) differs(phrases ...string) result {
	r.t.Helper()
	r.want(1, "there are differences")
	r.code = 0
	return r.want(0, phrases...)
}

func TestDiffTakesAWholeConfigurationOrOnlyItsCatalog(t *testing.T) {
	s := newSite(t, "[features]", "past_due_grace = '7d'\n[features]")
	s.run("test-webhook", "--subject", "org_42", "--quantity", "5").want(0)
	s.run("diff", "--catalog", s.path).want(0, "Subjects that differ: none of 1.")

	whole := "database = 'env:PAIDUP_UNSET'\n" + strings.NewReplacer(webhookSecret, "env:PAIDUP_UNSET", `"unlimited"`, "50", "= 3", "= 1").Replace(baseConfig)
	_, catalog, _ := strings.Cut(whole, "[features]")
	for _, edited := range []string{whole, "[features]" + catalog} {
		s.run("diff", "--catalog", tempFile(t, edited)).differs("org_42 loses projects unlimited 50",
			"Everyone else, through the default plan: projects goes from 3 to 1.", "Subjects that differ: 1 of 1 (loses 1).")
	}
	s.run("diff", "--catalog", tempFile(t, "[features]\n[plans.team]\nproducts.stripe = { monthly = 'x' }")).want(1, "file:3", "is not one of the connections")
	s.run("diff", "--catalog", tempFile(t, "")).want(1, "is empty")
}

func TestDiffRefusesAnEditThatServeWould(t *testing.T) {
	s := newSite(t)
	live := tempFile(t, strings.Replace(baseConfig, `"sandbox"`, `"live"`, 1))
	stripe := tempFile(t, strings.Replace(baseConfig, `provider = "polar"`, `provider = "stripe"`, 1))
	s.run("test-webhook", "--subject", "org_42").want(0)
	s.run("diff", "--catalog", live).want(1, "serve would refuse", "use a new database")
	s.run("diff", "--catalog", stripe).want(1, "serve would refuse", "a connection of its own")
}

func TestDiffKeepsBuyersTextAsText(t *testing.T) {
	s := newSite(t)
	const formula, reversed = "=1+1;@A1", "org\u202e42"
	s.run("test-webhook", "--subject", formula).want(0)
	table := tempFile(t, "subject,plan\n"+reversed+",+gold\x1b[2J\n")
	written := filepath.Join(t.TempDir(), "differences.csv")

	shown := s.run("diff", "--against", table, "--csv", written).differs(`org\u202e42 loses plan +gold\x1b[2j free`, "only Paidup has: 1")
	saved, _ := os.ReadFile(written)
	want := "subject,effect,what,before,after,notes\n'=1+1;'@A1,gains,plan,free,team,not in the file\n" + `org\u202e42,loses,plan,'+gold\x1b[2j,free,`
	if !strings.HasPrefix(string(saved), want) || s.run("diff", "--against", table, "--csv", "-").stdout != string(saved) {
		t.Errorf("the CSV is\n%s", saved)
	}
	asJSON := s.run("diff", "--against", table, "--json").differs()
	got := decode[struct {
		Differences []diff.Difference
		Summary     diff.Summary
	}](t, asJSON.stdout)
	if len(got.Differences) != 2 || got.Differences[0].Subject != formula || got.Differences[1].Subject != reversed || got.Summary.Differing != 2 {
		t.Errorf("the JSON is %s", asJSON.stdout)
	}
	if all := shown.stdout + asJSON.stdout; strings.ContainsAny(all, "\x1b\u202e") {
		t.Errorf("the terminal got %q", all)
	}
	s.run("diff", "--against", table, "--csv", table).want(1, "never overwritten")
}

func TestDiffShowsALossAmongManyGains(t *testing.T) {
	s := newSite(t)
	table := []byte("subject,plan,projects\nzeta,team,\n")
	for i := range 100 {
		table = fmt.Appendf(table, "org_%d,free,1\n", i)
	}
	s.run("diff", "--against", tempFile(t, string(table))).differs("NOTES zeta loses plan team free", "Subjects not shown: 75.", "(loses 1, gains 100)")
}

func TestDiffRefusesWrongUsage(t *testing.T) {
	s := newSite(t)
	s.run("diff").want(2, "say what to compare with")
	s.run("diff", "--catalog", s.path, "--against", "").want(2, "name is empty")
	s.run("diff", "--catalog", s.path, "--json", "--csv", "-").want(2, "share standard output")
	s.run("diff", "--against", "-").want(1, "the file is empty")
	s.run("diff", "--against", "missing.csv").want(1, "name a CSV file")
}

func TestDiffChangesNothingAndSendsNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		// The grant has ended unnoticed, and the subscription's read and receipt are due.
		w := apptest.New(t, newDatabase(t), apptest.WithToken, apptest.WithReceipts)
		w.Buy("org_42", apptest.Monthly, 5)
		w.Flush()
		w.Clock.Advance(time.Since(w.Clock.Now()) - 2*time.Hour)
		_, err := w.App.Grants.Add(t.Context(), grant.Request{Subject: "ended", Plan: "team", Until: w.Clock.Now().Add(time.Hour), Reason: "trial"}, "test", "")
		w.Must(err)
		access := fmt.Sprintf("api_token = %q\napi_url = %q\n[features]", w.Polar.Setup().Token, w.Config.Connections["polar"].APIURL)
		path := tempFile(t, fmt.Sprintf("database = %q\n", w.Config.Database)+strings.Replace(baseConfig, "[features]", access, 1))

		before := allRows(w.T, w.App.DB)
		run(t, "--config", path, "diff", "--catalog", path, "--against", tempFile(t, "subject,plan\nended,team\n")).
			differs("ended loses plan team free", "org_42 gains plan free team")
		if after := allRows(w.T, w.App.DB); after != before {
			t.Errorf("the database went from\n%s\nto\n%s", before, after)
		}
		if calls := w.API.Calls(); len(calls) > 0 {
			t.Errorf("the provider was asked: %v", calls)
		}
		w.WantReceipts(0)
	})
}

func TestDiffNeitherCreatesNorMigratesNorStoresAFirstCatalog(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		database := newDatabase(t)
		path := tempFile(t, fmt.Sprintf("database = %q\n", database)+baseConfig)
		twice := func(want string) {
			for range 2 {
				run(t, "--config", path, "diff", "--catalog", path).want(1, want)
			}
		}
		twice("check the database setting")
		db, err := store.Open(t.Context(), database, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		twice("no catalog yet")
		storetest.Exec(t, database, `DELETE FROM paidup_migrations WHERE version_id > 1`)
		twice("schema version 1")
	})
}

func allRows(t testing.TB, db *store.DB) string {
	var text strings.Builder
	err := db.Snapshot(t.Context(), func(s *store.Snapshot) error {
		for _, table := range s.Tables {
			for row, err := range s.Rows(t.Context(), table) {
				if err != nil {
					return err
				}
				fmt.Fprintln(&text, table.Name, row)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}
