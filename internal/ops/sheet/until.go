package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ParseUntil returns the moment at which a grant ends, in UTC, or zero for "" and
// "never". A date with no time lasts through that day in UTC, and a time with no
// zone is UTC. It takes the usual spellings where they can mean only one day.
func ParseUntil(text string) (time.Time, error) {
	until, err := parseUntil(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q: %w", text, err)
	}
	return until, nil
}

// withClock splits a date from the time and the zone that follow it.
var withClock = regexp.MustCompile(`^(.+?)(?:t|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:([ap])\.?m\.?)? ?(\D.*)?$`)

func parseUntil(text string) (time.Time, error) {
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	if text == "" || text == "never" {
		return time.Time{}, nil
	}
	date, clock := text, 24*time.Hour
	if m := withClock.FindStringSubmatch(text); m != nil {
		sinceMidnight, badClock := parseClock(m[2], m[3], m[4], m[5], m[6])
		offset, badZone := parseZone(m[7])
		if err := cmp.Or(badClock, badZone); err != nil {
			return time.Time{}, err
		}
		date, clock = m[1], sinceMidnight-offset
	}
	day, err := parseDate(date)
	if err != nil {
		return time.Time{}, err
	}
	// The bounds keep out the zero time, which would mean no end, and years that
	// RFC 3339 cannot write.
	switch until := day.Add(clock); {
	case until.Year() < 1971:
		return time.Time{}, errors.New(`the year is too early to be meant; correct it, or write "never" for no end`)
	case until.Year() > 9998:
		return time.Time{}, errors.New(`the year is too late to be meant; correct it, or write "never" for no end`)
	default:
		return until, nil
	}
}

// parseClock returns the time since midnight. half is "a", "p" or empty.
func parseClock(hours, minutes, seconds, fraction, half string) (time.Duration, error) {
	h, m, s := number(hours), number(minutes), number(seconds)
	if h > 23 || m > 59 || s > 59 || half != "" && (h < 1 || h > 12) {
		return 0, errors.New("there is no such time of day; write it as 17:30, or leave it out for the whole day")
	}
	if half != "" {
		h %= 12
	}
	if half == "p" {
		h += 12
	}
	nanoseconds := number((fraction + "000000000")[:9])
	return time.Duration(h*3600+m*60+s)*time.Second + time.Duration(nanoseconds), nil
}

// zone is an offset, perhaps followed by its name as Go and JavaScript print it.
var zone = regexp.MustCompile(`^(?:utc|gmt)? ?([+-])(\d\d?)(?::?([0-5]\d))?(?: [a-z]+| \([a-z ]+\))?$`)

// parseZone returns how far a zone is ahead of UTC.
func parseZone(text string) (time.Duration, error) {
	if text == "" || text == "z" || text == "utc" || text == "gmt" {
		return 0, nil
	}
	m := zone.FindStringSubmatch(text)
	if m == nil || number(m[2]) > 14 {
		return 0, errors.New("the time zone is unclear (a name such as CST stands for several); write UTC or an offset, as in 2027-01-31 17:30 -06:00")
	}
	offset := time.Duration(number(m[2])*60+number(m[3])) * time.Minute
	if m[1] == "-" {
		offset = -offset
	}
	return offset, nil
}

// number reads a few digits that a pattern has matched. None are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
