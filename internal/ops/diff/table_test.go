package diff_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ops/diff"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// agreeing is what newShop's application would have on record.
const agreeing = `subject,plan,seats,projects
both,"solo,team",1200,unlimited
comped,solo,0,10
gone,free,0,3
late,team,4,unlimited
solo,solo,0,10
team,team,5,unlimited
visitor,free,0,3
`

func TestNamesEachKindOfDisagreement(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := newShop(t, newDatabase(t))
		for _, tt := range []struct{ old, new, want string }{
			{"", "", ""},
			{"team,team,5", "team,team,", ""},
			{"team,team,5", "team,team,7", "team loses: seats 7>5"},
			{"gone,free,0,3", "gone,team,3,unlimited", "gone loses: team>free, projects unlimited>3, seats 3>0"},
			{"late,team", "late,solo", "late gains: solo>team"},
			{"solo,solo", "solo,team", "solo loses: team>solo"},
			{"solo,solo", "solo,Solo+", `solo changes: solo+>solo (the catalog has no plan "solo+")`},
			{"gone,free", "gone,Legacy", `gone loses: legacy>free (the catalog has no plan "legacy")`},
			{"comped,solo,0,10\n", "", "comped gains: free>solo, projects 3>10 (not in the file)"},
			{"visitor,free", "visitor,solo", "visitor loses: solo>free (Paidup has no record of this subject)"},
			{"gone,free", "Team,team", "Team loses: team>free (Paidup has no record of this subject)"},
		} {
			o := compare(w, nil, strings.Replace(agreeing, tt.old, tt.new, 1))
			if o.want(t, slices.DeleteFunc([]string{tt.want}, func(s string) bool { return s == "" })...); o.Differs() != (tt.want != "") {
				t.Errorf("with %q, Differs = %t", tt.new, o.Differs())
			}
		}

		table := agreeing + "extra,solo,0,10\n"
		compare(w, nil, table).want(t, "extra loses: solo>free, projects 10>3")
		o := compare(w, sellAddOn, table)
		if o.want(t); o.Differs() {
			t.Error("an edit that makes Paidup agree with the table leaves no difference")
		}
	})
}

func TestATableAsItIsReallySavedGivesTheSameDiff(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := newShop(t, newDatabase(t))
		clean := strings.NewReplacer("1200", "1500", "visitor,free", "visitör,solo").Replace(agreeing)
		excel := "\ufeffCustomers, December;;;;\r\n;;;;\r\nEmail;Projects;Plan ;SUBJECT;Seats\r\n" +
			"a@example.com;Unlimited;TEAM;team;5,00\r\n;∞;\"Team; Solo\";both;1\u00a0500\r\n;10;Solo;comped\u00a0;0\r\n;;;;\r\n" +
			";3;;gone;0\r\n;unlimited;team;late;4\r\n\"two\r\nlines\";10;solo;solo;0\r\n;3;solo;visitör;0\r\n;;;;\r\n"
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
			strings.ReplaceAll(strings.Replace(clean, "solo,team", "solo|team", 1), ",", "\t"))
		w.Must(err)
		for name, table := range map[string]string{
			"clean": clean, "European Excel": excel, "Unicode text": utf16,
			"a row for each purchase": strings.Replace(clean, `both,"solo,team",`, "both,solo,0,10\nboth,team,", 1),
			"two exports joined":      clean + clean,
			"a database's own words":  strings.NewReplacer(`"solo,team"`, `"{team,free,solo}"`, "gone,free,0", `gone,NULL,\N`).Replace(clean),
			"a JSON array":            strings.Replace(clean, `"solo,team"`, `"[""solo"", ""team""]"`, 1),
			"a number format":         strings.Replace(clean, "1500", `"1,500.00"`, 1),
		} {
			t.Run(name, func(t *testing.T) {
				compare(w.In(t), nil, table).want(t, "both loses: seats 1500>1200", "visitör loses: solo>free (Paidup has no record of this subject)")
			})
		}
		if got := compare(w, nil, excel).Table; !slices.Equal(got.Ignored, []string{"Email"}) || got.OnlyInFile != 1 {
			t.Errorf("the summary is %+v", got)
		}
	})
}

func TestRowsForSeveralPlansAddUpWhereTheFeatureDoes(t *testing.T) {
	w := newShop(t, storetest.SQLite(t))
	summed := func(w *apptest.World) { w.Config.Features["seats"] = config.Feature{Type: "limit", Combine: "sum"} }
	table := strings.Replace(agreeing, `both,"solo,team",1200`, "both,solo,200,10\nboth,team,1000", 1)
	compare(w, summed, table).want(t)
	compare(w, nil, table).want(t, "both gains: seats 1000>1200")
}

func catalog() *entitlement.Catalog { return new(config.Catalog(apptest.Config("", "", ""))) }

func TestRefusesWhatCouldMeanTwoThings(t *testing.T) {
	for rows, want := range map[string]string{
		"a,team,5\nb,team,1\na,Team,6": `line 4: subject "a": line 2 gives this subject the same plan with other seats`,
		"a,team,5\na,,":                `line 2: subject "a": line 3 gives this subject no paid plan`,
		`a,team,"1,500"`:               `line 2: seats "1,500": the mark could be for thousands or for decimals`,
		"a,team,-1":                    `line 2: seats "-1": a limit is not negative`,
		"a,team,lots\n,team,1":         "2 bad rows",
		"1.23457E+11,team,1":           "dropped digits",
		"a,team,5\nTotal,,5":           "a row of totals",
		"a,solo,team,1":                "the row has 4 cells",
		"":                             "a header and no rows",
	} {
		if _, err := diff.ReadTable(strings.NewReader("subject,plan,seats\n"+rows), catalog()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", rows, err, want)
		}
	}
}

func TestRefusesALargeFileUnread(t *testing.T) {
	// Were it read, the complaint would be that it is not text.
	path := filepath.Join(t.TempDir(), "large.csv")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, diff.MaxBytes+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := diff.OpenTable(path, catalog()); err == nil || !strings.Contains(err.Error(), "larger than 256 MiB") {
		t.Errorf("OpenTable = %v", err)
	}
}

func FuzzATableIsReadOrRefusedInPrintableWords(f *testing.F) {
	for _, seed := range []string{
		"subject,plan,seats\na,\"{team,solo}\",1 000\na,pro + team,∞\nTotal,,5", "subject;plan;projects\na;NULL;-1\n\x1b;team;1e3", "subject,plan\na,team\na,free",
	} {
		f.Add(seed)
	}
	known := catalog()
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := diff.ReadTable(strings.NewReader(text), known); err != nil {
			if said := strings.ReplaceAll(err.Error(), "\n", ""); !utf8.ValidString(said) || strings.ContainsFunc(said, func(r rune) bool { return r < ' ' }) {
				t.Errorf("refused with %q", err)
			}
		}
	})
}
