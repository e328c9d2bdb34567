package simulation

import (
	"fmt"
	"slices"
	"time"
)

// access is a subject's plans and features, in a form that can be compared.
type access struct {
	Free, Solo, Team, Extra, Pack bool
	Pro                           bool
	// Projects is unlimited or a count.
	Projects, Seats int
	// SeatsUntil is the end of seats that were bought for a time.
	SeatsUntil time.Time
}

const unlimited = 1 << 30

// nothingHeld is the default plan.
var nothingHeld = access{Free: true, Projects: 3}

// covers reports whether a has every feature of b, and as much of it.
func (a access) covers(b access) bool {
	return (a.Pro || !b.Pro) && a.Projects >= b.Projects && a.Seats >= b.Seats
}

func (a access) String() string {
	var plans []string
	for i, held := range []bool{a.Free, a.Solo, a.Team, a.Extra, a.Pack} {
		if held {
			plans = append(plans, []string{"free", "solo", "team", "extra", "pack"}[i])
		}
	}
	projects := fmt.Sprint(a.Projects)
	if a.Projects == unlimited {
		projects = "unlimited"
	}
	seats := fmt.Sprint(a.Seats)
	if !a.SeatsUntil.IsZero() {
		seats += " until " + stamp(a.SeatsUntil)
	}
	return fmt.Sprintf("{%s pro=%t projects=%s seats=%s}", plans, a.Pro, projects, seats)
}

// feature is one feature in an answer.
type feature struct {
	Granted   bool      `json:"granted"`
	Limit     int       `json:"limit"`
	Unlimited bool      `json:"unlimited"`
	Until     time.Time `json:"until"`
}

func (f feature) limit() int {
	switch {
	case !f.Granted:
		return 0
	case f.Unlimited:
		return unlimited
	}
	return f.Limit
}

func accessOf(plans []string, features map[string]feature) access {
	return access{
		Free: slices.Contains(plans, "free"), Solo: slices.Contains(plans, "solo"), Team: slices.Contains(plans, "team"),
		Pro: features["pro"].Granted, Projects: features["projects"].limit(), Seats: features["seats"].limit(),
		Extra: slices.Contains(plans, "extra"), Pack: slices.Contains(plans, "pack"), SeatsUntil: features["seats"].Until.UTC(),
	}
}
