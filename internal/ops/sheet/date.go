package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

const (
	gap     = `(?:[./-] ?|,? |\., )`
	digits  = `(\d\d?)`
	ordinal = `(\d\d?)(?:st|nd|rd|th)?`
	word    = `([a-z]{3,9})`
	year    = `(\d{4}|\d\d)\.?`
)

// The spellings of a date, in lower case with single spaces.
var (
	weekday    = regexp.MustCompile(`^((?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)\.?,? (.*)$`)
	compact    = regexp.MustCompile(`^(2[01]\d\d)([01]\d)(\d\d)$`)
	yearFirst  = regexp.MustCompile(`^(\d{4})` + gap + `(\d\d?|[a-z]{3,9})` + gap + digits + `\.?$`)
	dayFirst   = regexp.MustCompile(`^` + ordinal + gap + `?(?:of )?` + word + gap + `?` + year + `$`)
	monthFirst = regexp.MustCompile(`^` + word + gap + ordinal + gap + year + `$`)
	yearLast   = regexp.MustCompile(`^` + digits + gap + digits + gap + year + `$`)
	bareNumber = regexp.MustCompile(`^\d{5,}([.,]\d+)?$`)
)

var errNotDate = errors.New(`this is not a whole date; write it as 2027-01-31 or 2027-01-31 17:30, or write "never" for no end`)

// parseDate returns the start of a day in UTC.
func parseDate(text string) (time.Time, error) {
	m := weekday.FindStringSubmatch(text)
	if m == nil {
		return parseDay(text)
	}
	day, err := parseDay(m[2])
	if err == nil && !abbreviates(m[1], day.Weekday().String()) {
		return time.Time{}, fmt.Errorf("%s is a %s; correct the date or the weekday", day.Format(time.DateOnly), day.Weekday())
	}
	return day, err
}

func parseDay(text string) (time.Time, error) {
	if m := compact.FindStringSubmatch(text); m != nil {
		return date(m[1], m[2], m[3])
	}
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		return date(m[1], m[2], m[3])
	}
	if m := dayFirst.FindStringSubmatch(text); m != nil {
		return date(m[3], m[2], m[1])
	}
	if m := monthFirst.FindStringSubmatch(text); m != nil {
		return date(m[3], m[1], m[2])
	}
	if m := yearLast.FindStringSubmatch(text); m != nil {
		return eitherOrder(m[3], m[1], m[2])
	}
	if bareNumber.MatchString(text) {
		return time.Time{}, errors.New("a bare number is ambiguous, since a serial date counts from 1900, 1904 or 1970; format the column as yyyy-mm-dd")
	}
	return time.Time{}, errNotDate
}

// eitherOrder reads a day and a month whose order depends on the writer's country.
// Other rows are no evidence: a spreadsheet keeps both orders in one column.
func eitherOrder(year, first, second string) (time.Time, error) {
	european, notEuropean := date(year, second, first)
	american, notAmerican := date(year, first, second)
	switch {
	case notEuropean != nil:
		return american, notAmerican
	case american.IsZero() || american.Equal(european):
		return european, nil
	}
	return time.Time{}, fmt.Errorf("this is ambiguous, since it could be %s or %s; write %s or %s",
		european.Format("2 January"), american.Format("2 January"), european.Format(time.DateOnly), american.Format(time.DateOnly))
}

// date takes the month as digits or as an English name.
func date(year, month, day string) (time.Time, error) {
	m := time.Month(number(month))
	for named := time.January; named <= time.December; named++ {
		if abbreviates(month, named.String()) {
			m = named
		}
	}
	t := time.Date(number(year), m, number(day), 0, 0, 0, 0, time.UTC)
	switch {
	case m == 0 && len(month) > 2:
		return time.Time{}, errNotDate
	case len(year) == 2:
		return time.Time{}, errors.New("a two-digit year is ambiguous, since it could be the day; write the year in full, as in 2027-01-31")
	case t.Month() != m || t.Day() != number(day):
		return time.Time{}, errors.New("the calendar has no such day; correct it, and write it as year-month-day")
	}
	return t, nil
}

func abbreviates(short, name string) bool { return strings.HasPrefix(strings.ToLower(name), short) }
