package sheet_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

const (
	header = "subject,plan,until,reason\n"
	saved  = "\ufeffComps 2027;;;;;\r\n;;;;;\r\nReason;Subject;Owner;Plan;Until;Quantity\r\n" +
		"\"Invoice 17; wire\r\nNet 30\"; Org_42 ;sales;TEAM;31.01.2027;25,00\r\n;;;;;\r\nFriend;00123;;Solo;never;\r\n"
)

var plans = []string{"solo", "team"}

func TestASavedSpreadsheetGivesItsGrants(t *testing.T) {
	got, err := sheet.ReadGrants(strings.NewReader(saved), plans)
	if err != nil {
		t.Fatal(err)
	}
	want := []sheet.Grant{
		{Line: 4, Subject: "Org_42", Plan: "team", Quantity: 25, Until: time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC), Reason: "Invoice 17; wire\nNet 30"},
		{Line: 7, Subject: "00123", Plan: "solo", Quantity: 1, Reason: "Friend"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// refusal returns the lines of the error for a file that must give no rows.
func refusal(t *testing.T, text string) []string {
	t.Helper()
	rows, err := sheet.ReadGrants(strings.NewReader(text), plans)
	if _, isFault := errors.AsType[*fault.Error](err); err == nil || isFault || rows != nil {
		t.Fatalf("got %d rows and %#v, want only a plain error", len(rows), err)
	}
	return strings.Split(err.Error(), "\n  ")
}

func TestOneBadRowStopsAllAndEveryBadCellIsNamed(t *testing.T) {
	got := refusal(t, `subject,plan,until,reason,quantity
good,team,,Comp
1.23457E+15,gold,01/02/2027,,0
good,team,,Comp, with a comma,2
good,team,,Comp`+"\x00\n")
	want := []string{
		"3 bad rows:",
		`line 3: subject "1.23457E+15": a spreadsheet took this id for a number`,
		`line 3: plan "gold": name one of the catalog's plans: solo, team`,
		`line 3: quantity "0": write 1 or more`,
		`line 3: until "01/02/2027": this is ambiguous`,
		`line 3: reason is empty: give a reason`,
		`line 4: the row has 6 cells`,
		`line 5: reason "Comp\x00": this holds a control character`,
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func TestAfterFiftyBadRowsTheRestAreCounted(t *testing.T) {
	got := refusal(t, header+strings.Repeat("a,gold,,Comp\n", 120))
	if len(got) != 52 || got[0] != "120 bad rows:" || !strings.HasPrefix(got[50], "line 51:") || got[51] != "and 70 more" {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func TestAFileIsRefusedWholeForItsShapeOrSize(t *testing.T) {
	full := header + strings.Repeat("a,team,,Comp\n,,,\n", sheet.MaxRows)
	if rows, err := sheet.ReadGrants(strings.NewReader(full), plans); len(rows) != sheet.MaxRows {
		t.Errorf("a full file gave %d rows, %v", len(rows), err)
	}
	for cause, text := range map[string]string{
		"more than 10000 rows; split it at line 20002": full + "a,team,,Comp\n",
		"larger than 10 MiB":                           header + strings.Repeat(",", sheet.MaxBytes),
		"no column named until":                        "subject,plan,expires,reason\na,team,2027-01-31,Comp\n",
		"no rows":                                      header,
	} {
		if got := refusal(t, text); len(got) != 1 || !strings.Contains(got[0], cause) {
			t.Errorf("got %q, want %q", got, cause)
		}
	}
}

// Whatever the bytes, the result is an error that is safe to print, or valid rows
// that read the same once written out again.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		saved, header + "a,team,\"Jan 31, 2027 5:30 PM +02:00\",Comp", header + "a,team,01/02/27,\"", "PK\x03\x04",
		"sep=|\rsubject|plan|until|reason\ra|solo|20270131|\x1b", "subject\tplan\tuntil\treason\n\xe9\tsolo\t\tx", "\xff\xfes\x00",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		rows, err := sheet.ReadGrants(bytes.NewReader(content), plans)
		if err != nil {
			if text := strings.ReplaceAll(err.Error(), "\n", ""); rows != nil || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
				t.Fatalf("got %d rows and %q", len(rows), err)
			}
			return
		}
		records := [][]string{{"subject", "plan", "until", "reason", "quantity"}}
		for i, row := range rows {
			if billing.CheckSubject(row.Subject) != nil || !slices.Contains(plans, row.Plan) || row.Quantity < 1 || i > 0 && row.Line <= rows[i-1].Line {
				t.Fatalf("invalid row %+v", row)
			}
			until := "never"
			if !row.Until.IsZero() {
				until = row.Until.Format(time.RFC3339Nano)
			}
			records = append(records, []string{row.Subject, row.Plan, until, row.Reason, strconv.FormatInt(row.Quantity, 10)})
		}
		var clean bytes.Buffer
		if err := csv.NewWriter(&clean).WriteAll(records); err != nil {
			t.Fatal(err)
		}
		again, err := sheet.ReadGrants(&clean, plans)
		if !slices.EqualFunc(rows, again, func(a, b sheet.Grant) bool { b.Line = a.Line; return a == b }) {
			t.Fatalf("%+v read again as %+v, %v", rows, again, err)
		}
	})
}
