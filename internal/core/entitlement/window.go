package entitlement

import "time"

// Period says how often a meter's allowance begins again.
type Period string

// The periods.
const (
	Day   Period = "day"
	Week  Period = "week"
	Month Period = "month"
	Year  Period = "year"
	Never Period = "never"
)

// calendar is a Monday and the first day of a year, so windows that count from it are the calendar's.
var calendar = time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC)

// Window is the time in which one allowance is spent. End is the first instant of the
// next. The zero Window is all time.
type Window struct{ Start, End time.Time }

// Equal reports whether two windows are the same.
func (w Window) Equal(v Window) bool { return w.Start.Equal(v.Start) && w.End.Equal(v.End) }

// Window returns the one that holds now, of those that count from an anchor in UTC. The
// zero anchor stands for the calendar.
func (p Period) Window(anchor, now time.Time) Window {
	if anchor.IsZero() {
		anchor = calendar
	}
	anchor, now = anchor.UTC(), now.UTC()
	days := int((now.Unix() - anchor.Unix()) / (24 * 60 * 60))
	years := now.Year() - anchor.Year()
	var n int
	var start func(n int) time.Time
	switch p {
	case Day:
		n, start = days, func(n int) time.Time { return anchor.AddDate(0, 0, n) }
	case Week:
		n, start = days/7, func(n int) time.Time { return anchor.AddDate(0, 0, 7*n) }
	case Month:
		n, start = 12*years+int(now.Month()-anchor.Month()), func(n int) time.Time { return monthsAfter(anchor, n) }
	case Year:
		n, start = years, func(n int) time.Time { return monthsAfter(anchor, 12*n) }
	default:
		return Window{}
	}
	if start(n).After(now) {
		n--
	}
	return Window{start(n), start(n + 1)}
}

// monthsAfter stops at the end of a short month: a month after 31 January is 28 February.
func monthsAfter(t time.Time, months int) time.Time {
	later := t.AddDate(0, months, 0)
	if later.Day() != t.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}
