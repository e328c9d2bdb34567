package simulation

import (
	"net/http"
	"slices"
	"time"
)

// An asking is one answer, and when it was given.
type asking struct {
	at time.Time
	access
}

// checkExplained asks for the explanation of moments on either side of a change in a
// subject's answers. It takes a quarter of them, since each costs as much as several deliveries.
func (r *run) checkExplained() {
	for _, subject := range r.subjects {
		// Of one instant, only the last answer stands.
		asked := slices.Clone(r.asked[subject])
		slices.Reverse(asked)
		asked = slices.CompactFunc(asked, func(a, b asking) bool { return a.at.Equal(b.at) })
		for i, a := range asked {
			if i > 0 && i+1 < len(asked) && asked[i-1].access == a.access && asked[i+1].access == a.access || !r.chance(0.25) {
				continue
			}
			if told, ok := r.explain(subject, a.at); ok && told != a.access {
				r.failf(Explained, "%s had %v at %s, and is explained as having had %v", subject, a.access, stamp(a.at), told)
			}
			r.Counts["past moments explained"]++
		}
	}
}

func (r *run) explain(subject string, at time.Time) (access, bool) {
	var x struct {
		Plans    []string
		Features []struct {
			Feature string
			feature
		}
	}
	ok := r.call(http.MethodGet, "/v1/subjects/"+subject+"/explanation?at="+at.Format(time.RFC3339Nano), &x)
	features := map[string]feature{}
	for _, f := range x.Features {
		features[f.Feature] = f.feature
	}
	return accessOf(x.Plans, features), ok
}
