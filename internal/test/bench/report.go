package bench

import (
	"fmt"
	"time"
)

func (r *run) printf(format string, args ...any) { fmt.Fprintf(r.out, format+"\n", args...) }

// printSeries gives each server's medians.
func (r *run) printSeries(title string, all []series) {
	r.printf("\n%s", title)
	for _, s := range all {
		perRequest := func(used func(sample) time.Duration) float64 {
			return s.each(func(_ int, s sample) float64 { return used(s).Seconds() * 1e6 / float64(len(s.latencies)) }).median()
		}
		line := fmt.Sprintf("  %-16s %7.0f /s   p99 %6.1f ms   CPU %5.0f µs each", s.name,
			s.each(func(_ int, s sample) float64 { return s.rate() }).median(), s.p99(), perRequest(func(s sample) time.Duration { return s.cpu }))
		if postgres := perRequest(func(s sample) time.Duration { return s.postgresCPU }); postgres > 0 {
			line += fmt.Sprintf(", and %.0f µs in PostgreSQL", postgres)
		}
		r.printf("%s", line)
	}
}

// target is what a figure should be. The zero target has a figure shown for information.
type target struct {
	words string
	met   func(float64) bool
}

func atLeast(bound float64) target {
	return target{fmt.Sprintf("at least %g", bound), func(figure float64) bool { return figure >= bound }}
}

func atMost(bound float64) target {
	return target{fmt.Sprintf("at most %g", bound), func(figure float64) bool { return figure <= bound }}
}

func under(bound float64) target {
	return target{fmt.Sprintf("under %g", bound), func(figure float64) bool { return figure < bound }}
}

// judge prints the median of some figures beside its target. A miss is a result,
// and does not fail the run.
func (r *run) judge(measure string, figures spread, t target) {
	line := fmt.Sprintf("  = %-44s %7.4g", measure, figures.median())
	if len(figures) > 1 {
		line += fmt.Sprintf(" (%.3g to %.3g)", figures[0], figures[len(figures)-1])
	}
	if t.met != nil {
		verdict := "MISSED"
		if t.met(figures.median()) {
			verdict = "met"
		}
		line = fmt.Sprintf("%-74s %-13s %s", line, t.words, verdict)
	}
	r.printf("%s", line)
}
