package sheet_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

var columns = sheet.Columns{Required: []string{"subject", "plan"}, Optional: []string{"seats"}}

// read returns a line for each row and for each error.
func read(r io.Reader) (lines []string) {
	file, err := sheet.NewReader(r, columns)
	if err != nil {
		return []string{err.Error()}
	}
	for row, err := range file.Rows() {
		if err != nil {
			lines = append(lines, err.Error())
			continue
		}
		lines = append(lines, fmt.Sprintf("%d:%s/%s/%s", row.Line, row.Text("subject"), row.Text("plan"), row.Text("seats")))
	}
	return lines
}

func TestEveryWayOfSavingGivesTheSameRowsWithTheirTrueLines(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("subject\tplan\r\né\tteam\r\nb\tsolo\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		name, text    string
		first, second int
	}{
		{"plain", "subject,plan\né,team\nb,solo\n", 2, 3},
		{"no last line feed", "subject,plan\né,team\nb,solo", 2, 3},
		{"CSV UTF-8", "\ufeffsubject,plan\r\né,team\r\nb,solo\r\n", 2, 3},
		{"Unicode text", utf16, 2, 3},
		{"CR", "subject,plan\ré,team\r\rb,solo\r", 2, 4},
		{"semicolons", "subject;plan;price, net\né;team;1,5\nb;solo;2,5\n", 2, 3},
		{"tabs around an empty cell", "subject\tnote\tplan\né\t\tteam\nb\t\tsolo\n", 2, 3},
		{"separator line", "sep=|\nsubject|plan\né|team\nb|solo\n", 3, 4},
		{"order, case and padding", " PLAN , Subject\u00a0\nteam\u200b, \"é\"\n solo ,b \n", 2, 3},
		{"titles", "Grants; the 5\" list,\n\n,\nsubject,plan\né,team\nb,solo\n", 5, 6},
		{"empty rows and columns", ",subject,plan,\n,,,\n,é,team,\n \n\n,b,solo,,,\n,,,\n", 3, 6},
		{"cells of several lines", "subject,plan,\"a\r\nnote\"\r\né,team,\"x\r\n\r\ny\"\r\nb,solo\r\n", 3, 6},
		{"Windows-1252 in a column that is not read", "subject,soci\xe9t\xe9,plan\né,M\xfcller,team\nb,Caf\xe9,solo\n", 2, 3},
		{"two exports joined", "subject,plan\né,team\n\ufeffSubject,Plan\nb,solo\n", 2, 4},
	} {
		t.Run(tt.name, func(t *testing.T) {
			want := []string{fmt.Sprintf("%d:é/team/", tt.first), fmt.Sprintf("%d:b/solo/", tt.second)}
			// A byte at a time, so that every CRLF and every character is split.
			if got := read(iotest.OneByteReader(strings.NewReader(tt.text))); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestFaultsAreNamedAndOnlyThoseOfOneRowLetReadingGoOn(t *testing.T) {
	for _, tt := range []struct {
		name, text string
		want       []string
	}{
		{"empty", " \n", []string{"the file is empty"}},
		{"xlsx", "PK\x03\x04\x14\x00\xff", []string{"this is a workbook"}},
		{"xls", "\xd0\xcf\x11\xe0\xa1\xb1", []string{"this is a workbook"}},
		{"UTF-16 with no mark", "s\x00u\x00b\x00", []string{`save the file as "CSV UTF-8"`}},
		{"no header", "a,team\n", []string{"have no header"}},
		{"missing column", "Title\nsubject;tier\n", []string{"line 2: the header has no column named plan"}},
		{"doubled column", "subject,plan,Plan\n", []string{"columns 2 and 3 are both named plan"}},
		{"Windows-1252", "subject,plan\na,team\ncaf\xe9,team\nb,team\n", []string{"2:a/", "line 3: the text is not UTF-8"}},
		{"unquoted separator", "subject,plan\nAcme, Inc,team\nb,team\n", []string{"line 2: the row has 3 cells and the header has 2", "3:b/"}},
		{"stray quote", "Title\nsubject,plan\na\"b,team\nb,team\n", []string{"line 3: a double quote", "4:b/"}},
		{"unclosed quote", "subject,plan\na,\"team\nb,team\n", []string{"line 2: a double quote"}},
		{"unclosed quote in a long file", "subject,plan\n\na,\"team\n" + strings.Repeat("b,team\n", 1<<18), []string{"line 3: the row is longer than 1 MiB"}},
		{"endless line", "subject,plan\n" + strings.Repeat("b", 2<<20), []string{"line 2: the row is longer than 1 MiB"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := read(strings.NewReader(tt.text)); !slices.EqualFunc(got, tt.want, strings.Contains) {
				t.Errorf("got %.200q, want %q", got, tt.want)
			}
		})
	}
}

func TestRowsStreamAndAFailedReadIsNotTakenForTheEnd(t *testing.T) {
	const rows = 300_000
	text := "subject,seats,plan\n" + strings.Repeat("a,5,team\n", rows)
	got := read(io.MultiReader(strings.NewReader(text), iotest.ErrReader(errors.New("the disk failed"))))
	if len(got) != rows+1 || !slices.Equal(got[rows-1:], []string{"300001:a/team/5", "the disk failed"}) {
		t.Errorf("got %d lines that end in %q", len(got), got[len(got)-1])
	}
}

func TestHasTellsAnEmptyColumnFromAMissingOne(t *testing.T) {
	for header, want := range map[string]bool{"subject,plan,Seats": true, "subject,plan,notes": false} {
		file, err := sheet.NewReader(strings.NewReader(header), columns)
		if err != nil || file.Has("seats") != want {
			t.Errorf("%s: want Has = %t, error %v", header, want, err)
		}
	}
}
