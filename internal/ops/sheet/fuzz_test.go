package sheet_test

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func FuzzRowsDependOnlyOnTheText(f *testing.F) {
	for _, seed := range []string{
		"subject,plan,seats\na,team,\"1,000\"\n\nsubject,plan,seats\nb,solo\n", "sep=;\rTitle\rplan;subject\rteam;\"a\r\nb\"\r",
		"subject\tplan\n\t\n\"a\tteam\nb\tteam\textra", "subject,plan\n\xe9,team", "\xff\xfes\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := read(strings.NewReader(text))
		if got := read(iotest.OneByteReader(strings.NewReader(text))); !slices.Equal(got, want) {
			t.Fatalf("byte by byte it is %q, and whole %q", got, want)
		}
		if !utf8.ValidString(strings.Join(want, "")) {
			t.Fatalf("not UTF-8: %q", want)
		}
		if !utf8.ValidString(text) || strings.Contains(text, "\r") || strings.HasPrefix(text, "\ufeff") {
			return
		}
		windows, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		if got := read(strings.NewReader(windows)); text != "" && !slices.Equal(got, want) {
			t.Fatalf("saved on Windows it is %q, and here %q", got, want)
		}
	})
}
