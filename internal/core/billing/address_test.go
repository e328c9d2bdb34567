package billing_test

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

func TestAnEmailIsFoundAsPeopleCopyIt(t *testing.T) {
	for text, want := range map[string]string{
		" a+x@b.example ": "a+x@b.example", "Doe, Jo <a@b>": "a@b", `"Jo <3" <a@b>;`: "a@b", "Jo <a@b<mailto:a@b>>": "a@b",
		"MAILTO:a%2Bx@b?subject=Hi%20there": "a+x@b", "<mailto:a@b>": "a@b",
		"user_7": "", "org:a@b": "", "@": "", "a@b c@d": "", "mailto:a%00@b": "", "mailto:%zz@b": "", "Jo <>": "",
	} {
		if got := billing.EmailIn(text); got != want {
			t.Errorf("EmailIn(%q) = %q, want %q", text, got, want)
		}
	}
}
