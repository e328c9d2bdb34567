package entitlement_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// nth counts on the calendar's fingers, and shares no arithmetic with Window.
func nth(p entitlement.Period, anchor time.Time, n int) time.Time {
	months := map[entitlement.Period]int{entitlement.Month: n, entitlement.Year: 12 * n}
	if _, monthly := months[p]; !monthly {
		days := map[entitlement.Period]int{entitlement.Day: 1, entitlement.Week: 7}
		return anchor.Add(time.Duration(n*days[p]) * 24 * time.Hour)
	}
	all := 12*anchor.Year() + int(anchor.Month()) - 1 + months[p]
	year, month := all/12, all%12
	last := []int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month]
	if month == 1 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		last = 29
	}
	return time.Date(year, time.Month(month+1), min(anchor.Day(), last), anchor.Hour(), anchor.Minute(), anchor.Second(), anchor.Nanosecond(), time.UTC)
}

func TestWindowsFollowEachOtherOverMonthEndsAndLeapYears(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		period := oneOf(t, entitlement.Month, entitlement.Year, entitlement.Week, entitlement.Day)
		// Days count back from the next month, so that ends are common. 2100 is no leap year.
		anchor := time.Date(oneOf(t, 2024, 2026, 2027, 2028, 2096, 2099), time.Month(rapid.IntRange(2, 13).Draw(t, "month")), oneOf(t, 0, -1, -2, -3, -15, 1),
			0, 0, 0, 0, time.UTC).Add(oneOf(t, 0, time.Microsecond, 9*time.Hour, 24*time.Hour-time.Microsecond))
		zone := time.FixedZone("", 3600*rapid.IntRange(-12, 14).Draw(t, "zone"))
		for n := -14; n < 60; n++ {
			want := entitlement.Window{Start: nth(period, anchor, n), End: nth(period, anchor, n+1)}
			for _, now := range []time.Time{want.Start, want.Start.Add(want.End.Sub(want.Start) / 2), want.End.Add(-time.Microsecond)} {
				if got := period.Window(anchor.In(zone), now.In(zone)); !got.Equal(want) {
					t.Fatalf("the %s from %s at %s is %v, want %v", period, anchor, now, got, want)
				}
			}
		}
	})
}

func TestWindowsWithNoAnchorAreTheCalendars(t *testing.T) {
	now := time.Date(2028, time.February, 27, 23, 0, 0, 0, time.UTC)
	for period, want := range map[entitlement.Period]string{
		entitlement.Day:   "Sun 2028-02-27 00:00 to Mon 2028-02-28 00:00",
		entitlement.Week:  "Mon 2028-02-21 00:00 to Mon 2028-02-28 00:00",
		entitlement.Month: "Tue 2028-02-01 00:00 to Wed 2028-03-01 00:00",
		entitlement.Year:  "Sat 2028-01-01 00:00 to Mon 2029-01-01 00:00",
		entitlement.Never: "Mon 0001-01-01 00:00 to Mon 0001-01-01 00:00",
	} {
		const layout = "Mon 2006-01-02 15:04"
		w := period.Window(time.Time{}, now)
		if got := w.Start.Format(layout) + " to " + w.End.Format(layout); got != want {
			t.Errorf("the %s is %s, want %s", period, got, want)
		}
	}
}
