package apptest

import (
	"slices"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ops/doctor"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// Examine returns the codes of what doctor finds, apart from what is so in every
// test: one product that no plan names, and plans with no group.
func (s Shop) Examine() (codes []string) {
	s.T.Helper()
	p, err := app.Provider(s.Config, s.Account.Name)
	s.Must(err)
	var report doctor.Report
	report.Examine(s.T.Context(), s.Config, s.Account.Name, p, s.Clock.Now)
	for _, f := range report.Findings {
		if !strings.Contains(f.Cause, books.AddOn.Name) && f.Code != "plans_side_by_side" {
			codes = append(codes, f.Code)
		}
	}
	return codes
}

// Edit is Rewrite's path prefix, old text and new text.
type Edit = [3]string

// WantFindings checks that doctor finds nothing on a sound account, and after each
// edit of the API's answers just the code that names it, or "nothing…".
func WantFindings(t *testing.T, newAccount books.Maker, edits map[string]Edit) {
	t.Parallel()
	s := NewWith(t, storetest.SQLite(t), []books.Maker{newAccount}, WithToken).Shop(0)
	if found := s.Examine(); len(found) > 0 {
		t.Fatalf("a sound account has %v", found)
	}
	for code, edit := range edits {
		want := []string{code}
		if strings.HasPrefix(code, "nothing") {
			want = nil
		}
		if s.Rewrite(edit[0], edit[1], edit[2]); !slices.Equal(s.Examine(), want) {
			t.Errorf("found %v, want %s", s.Examine(), code)
		}
	}
}
