package sheet_test

import (
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

// rowOf returns a row whose column "cell" holds text.
func rowOf(t *testing.T, text string) sheet.Row {
	t.Helper()
	file, err := sheet.NewReader(strings.NewReader("cell,other\n\""+text+"\",x\n"), sheet.Columns{Required: []string{"cell"}})
	if err != nil {
		t.Fatal(err)
	}
	for row, err := range file.Rows() {
		if err == nil {
			return row
		}
	}
	t.Fatalf("no row for %q", text)
	return sheet.Row{}
}

func wantRefusal(t *testing.T, text string, err error, cause string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), "line 2: cell ") || !strings.Contains(err.Error(), cause) {
		t.Errorf("%q: got error %v, want the cell's place and %q", text, err, cause)
	}
}

func TestSubjectsStayAsTypedUnlessASpreadsheetDamagedThem(t *testing.T) {
	for _, text := range []string{"Org_42", "00123", "1234567890123456789", "12e345", "1.5", "192.168.100.200", "#42", "a b/c"} {
		if got, err := rowOf(t, " "+text+" ").Subject("cell"); got != text || err != nil {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		"1.23457E+15": "dropped digits", "1,23457E+15": "dropped digits", "1e+21": "dropped digits",
		"1001.0": "added marks", "1,001": "added marks", "1.001.002": "added marks", "1\u00a0001,00": "added marks",
		"#N/A": "formula", "caf\ufffd": "was lost", "": "is empty", "..": "1 to 255 bytes",
		"a\x1b[2J": `"a\x1b[2J"`, strings.Repeat("é", 200): `"` + strings.Repeat("é", 60) + `…"`,
	} {
		_, err := rowOf(t, text).Subject("cell")
		wantRefusal(t, text, err, cause)
	}
}

func TestPlansMatchInAnyCaseAndExactlyFirst(t *testing.T) {
	plans := []string{"team", "pro", "Pro"}
	for text, want := range map[string]string{"TEAM": "team", "Pro": "Pro", "pro": "pro"} {
		if got, err := rowOf(t, text).Plan("cell", plans); got != want || err != nil {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{"PRO": "pro or Pro", "gold": "Pro, pro, team", "": "is empty"} {
		_, err := rowOf(t, text).Plan("cell", plans)
		wantRefusal(t, text, err, cause)
	}
}

func TestCountsTakeNumberFormatsThatMeanOneNumber(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "25": 25, "25.0": 25, "25,00": 25, "1\u202f250": 1250, "1'250": 1250, "1,250.00": 1250, "1.250,00": 1250, "1,250,000": 1_250_000,
	} {
		if got, err := rowOf(t, text).Count("cell"); got != want || err != nil {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		"1,250": "thousands or for decimals", "5.000": "thousands or for decimals", "1.25E+03": "dropped digits",
		"2.5": "whole number", "-1": "whole number", "n/a": "whole number", "1,250.500": "whole number", "1 250,000": "whole number",
		"99999999999999999999": "too large",
	} {
		_, err := rowOf(t, text).Count("cell")
		wantRefusal(t, text, err, cause)
	}
}
