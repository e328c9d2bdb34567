package config

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	durationTerm = regexp.MustCompile(`(\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h|d|w)`)
	durationForm = regexp.MustCompile(`^(` + durationTerm.String() + `)+$`)
	hoursIn      = map[string]time.Duration{"d": 24, "w": 7 * 24}
)

// ParseDuration reads Go's durations, plus d for 24 hours and w for 7 days:
// "90s", "14d", "1d12h", "0". The result is never negative. Units are lower
// case only, since "1M" could mean a month or a minute.
func ParseDuration(s string) (time.Duration, error) {
	text := strings.TrimPrefix(strings.TrimSpace(s), "+")
	switch {
	case text == "0":
		return 0, nil
	case strings.HasPrefix(text, "-"):
		return 0, fmt.Errorf(`%s is negative; use a duration of "0" or more`, shown(s))
	case !durationForm.MatchString(text):
		return 0, fmt.Errorf(`%s is not a duration; write a number and a unit (s, m, h, d or w), such as "90s" or "14d"`, shown(s))
	}
	var total time.Duration
	for _, term := range durationTerm.FindAllStringSubmatch(text, -1) {
		number, unit, factor := term[1], term[2], time.Duration(1)
		if hours, ok := hoursIn[unit]; ok {
			unit, factor = "h", hours
		}
		d, err := time.ParseDuration(number + unit)
		if err != nil || d > (math.MaxInt64-total)/factor {
			return 0, fmt.Errorf("%s is too long; use less than 292 years", shown(s))
		}
		total += d * factor
	}
	return total, nil
}

// FormatDuration writes whole days as ParseDuration reads them, and all else as Go does.
func FormatDuration(d time.Duration) string {
	if d > 0 && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return d.String()
}
