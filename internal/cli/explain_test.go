package cli_test

import (
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/ops/explain"
)

func TestExplainFindsABuyerAndKeepsTheirTextHarmless(t *testing.T) {
	s := newSite(t)
	const subject = "org\u202e42"
	s.run("test-webhook", "--subject", subject, "--quantity", "5", "--order", "first", "--email", "buyer@example.com").want(0)

	told := s.run("explain", "Buyer@Example.com").want(0, `org\u202e42 has the team plan.`, "seats: 5.", "order paidup_test_first is paid", "[ev_1, ")
	if strings.Contains(told.stdout, subject) {
		t.Errorf("a change of direction reached the terminal:\n%s", told.stdout)
	}
	if got := decode[explain.Explanation](t, s.run("explain", "paidup_test_first", "--json").want(0).stdout); got.Subject != subject {
		t.Errorf("the subject is %q", got.Subject)
	}
	s.run("explain", subject, "--at", "3 Jan 2020 14:00").want(0, "As of 3 January 2020 at 14:00 UTC", "has the free plan")
	s.run("explain", subject, "--at", "soon").want(2, `--at "soon"`)
	s.run("explain", subject, "--at", "2999-01-01").want(2, "has not come yet")
}
