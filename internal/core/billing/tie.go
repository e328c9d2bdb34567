package billing

import (
	"cmp"
	"time"
)

// breakTie orders two states of one version: a status that the provider never
// leaves must be the later one; failing that, the buyer gets the benefit of the
// doubt; failing that, any fixed order will do.
func breakTie(s, t State) int {
	return cmp.Or(
		compareBool(s.Final, t.Final),
		cmp.Compare(generosity(s.Status), generosity(t.Status)),
		compareEnds(Earliest(s.EndsAt, s.PausesAt), Earliest(t.EndsAt, t.PausesAt)),
		compareContent(s, t),
	)
}

// generosity ranks statuses by how much access they leave the buyer.
func generosity(s Status) int {
	switch s {
	case Active, Trialing, Paid, PartiallyRefunded, Won, Reversal, Failed:
		return 2
	case PastDue, Open, Pending:
		return 1
	default:
		return 0
	}
}

// compareEnds orders ends by date, with no end at all last.
func compareEnds(a, b time.Time) int {
	return cmp.Or(compareBool(a.IsZero(), b.IsZero()), a.Compare(b))
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
