package simulation

import (
	"fmt"
	"slices"

	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// access is a subject's plans and features, in a form that can be compared.
type access struct {
	Free, Solo, Team bool
	Pro              bool
	// Projects is unlimited or a count.
	Projects, Seats int
}

const unlimited = 1 << 30

// nothingHeld is the default plan of [apptest.Config].
var nothingHeld = access{Free: true, Projects: 3}

// with adds a purchase that gives access, by the catalog of [apptest.Config].
func (a access) with(product string, quantity int) access {
	a.Free, a.Pro = false, true
	if product == apptest.Solo {
		a.Solo, a.Projects = true, max(a.Projects, 10)
	} else {
		a.Team, a.Projects, a.Seats = true, unlimited, max(a.Seats, quantity)
	}
	return a
}

// covers reports whether a has every feature of b, and as much of it.
func (a access) covers(b access) bool {
	return (a.Pro || !b.Pro) && a.Projects >= b.Projects && a.Seats >= b.Seats
}

func (a access) String() string {
	var plans []string
	for i, held := range []bool{a.Free, a.Solo, a.Team} {
		if held {
			plans = append(plans, []string{"free", "solo", "team"}[i])
		}
	}
	projects := fmt.Sprint(a.Projects)
	if a.Projects == unlimited {
		projects = "unlimited"
	}
	return fmt.Sprintf("{%s pro=%t projects=%s seats=%d}", plans, a.Pro, projects, a.Seats)
}

// feature is one feature in an answer.
type feature struct {
	Granted   bool `json:"granted"`
	Limit     int  `json:"limit"`
	Unlimited bool `json:"unlimited"`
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
	}
}
