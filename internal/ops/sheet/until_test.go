package sheet_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

func TestSpellingsOfOneMomentGiveThatMoment(t *testing.T) {
	for want, spellings := range map[string][]string{
		"0001-01-01T00:00:00Z": {"", " ", "never", "Never"},
		"2027-02-01T00:00:00Z": {
			"2027-01-31", "2027/01/31", "2027.1.31", "2027. 01. 31.", "20270131", "2027-Jan-31", "31.01.2027", "31/1/2027", "1/31/2027", "01-31-2027",
			"31 Jan 2027", "31-JAN-2027", "31JAN2027", "31st of January 2027", "January 31, 2027", "Jan. 31st 2027", "Sunday, January 31, 2027", " 31\u00a0Jan\u00a02027 ",
		},
		"2027-03-04T00:00:00Z": {"03/03/2027"},
		"2027-09-02T00:00:00Z": {"1 Sept 2027", "Sep 1, 2027"},
		"2028-03-01T00:00:00Z": {"2028-02-29"},
		"2020-01-01T00:00:00Z": {"2019-12-31"},
		"2027-01-31T17:30:00Z": {
			"2027-01-31T17:30:00Z", "2027-01-31T17:30", "2027-01-31 17:30:00 UTC", "2027-01-31T19:30:00+02:00", "2027-01-31 12:30:00-05", "2027-02-01 00:00 +0630",
			"2027-01-31 18:30:00 +0100 CET", "Sun, 31 Jan 2027 17:30:00 GMT", "Sun Jan 31 2027 18:30:00 GMT+0100 (Central European Standard Time)",
			"1/31/2027 5:30 PM", "1/31/2027, 5:30:00\u202fPM", "January 31, 2027 at 5:30 p.m.", "31.01.2027 17:30",
		},
		"2027-01-31T17:30:05.25Z": {"2027-01-31T17:30:05.250Z"},
		"2027-01-31T00:00:00Z":    {"2027-01-31 00:00:00", "1/31/2027 12:00 AM"},
		"2027-01-31T12:00:00Z":    {"1/31/2027 12:00 PM"},
	} {
		for _, text := range spellings {
			if got, err := sheet.ParseUntil(text); got.Format(time.RFC3339Nano) != want || err != nil {
				t.Errorf("%q: got %v, %v, want %s", text, got, err, want)
			}
		}
	}
}

func TestAnUnclearDateIsRefusedWithItsCause(t *testing.T) {
	for cause, spellings := range map[string][]string{
		"1 February or 2 January; write 2027-02-01 or 2027-01-02": {"01/02/2027", "1.2.2027", "01-02-2027 10:00"},

		"two-digit year":   {"1/31/27", "31-Jan-27", "27-01-31", "Jan 31, 27"},
		"serial date":      {"46418", "46418.5", "1801353600"},
		"no such day":      {"2027-02-29", "2027-13-01", "2027-31-01", "31/31/2027", "0/5/2027", "31 Apr 2027"},
		"no such time":     {"2027-01-31 24:00", "2027-01-31 17:60", "2027-01-31 17:30 PM"},
		"time zone":        {"2027-01-31 17:30 CST", "2027-01-31 17:30 +25:00"},
		"is a Sunday":      {"Monday, January 31, 2027"},
		"too early":        {"0001-01-01T00:00:00Z", "1899-12-30", "1970-01-01"},
		"too late":         {"9999-12-31"},
		"not a whole date": {"tomorrow", "2027", "2027-01", "Jan 2027", "31 Jan", "31 Foo 2027", "n/a", "-", "0", "########", "17:30"},
	} {
		for _, text := range spellings {
			got, err := sheet.ParseUntil(text)
			if err == nil || !strings.Contains(err.Error(), cause) || !strings.HasPrefix(err.Error(), strconv.Quote(text)) {
				t.Errorf("%q: got %v, %v, want the value and %q", text, got, err, cause)
			}
		}
	}
}

func TestANumericDateIsReadRightlyOrNotAtAll(t *testing.T) {
	for day := time.Date(2028, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() == 2028; day = day.AddDate(0, 0, 1) {
		ambiguous := day.Day() <= 12 && day.Day() != int(day.Month())
		for _, layout := range []string{"1/2/2006", "02/01/2006", "02.01.2006"} {
			got, err := sheet.ParseUntil(day.Format(layout))
			if (err != nil) != ambiguous || err == nil && !got.Equal(day.AddDate(0, 0, 1)) {
				t.Errorf("%s: got %v, %v", day.Format(layout), got, err)
			}
		}
	}
}

func FuzzUntilIsNeverOnlyByRequestAndReadsBack(f *testing.F) {
	for _, seed := range []string{
		"never", "2027-01-31", "31st of January 2027", "Sun Jan 31 2027 18:30:00 GMT+0100 (CET)", "1/31/2027 12:00:00.5 a.m. -14:59",
		"0000-12-31", "9998-12-31", "20270229", "46418",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		until, err := sheet.ParseUntil(text)
		if err != nil {
			return
		}
		if asked := strings.ToLower(strings.TrimSpace(text)); until.IsZero() != (asked == "" || asked == "never") {
			t.Fatalf("%q ends at %s", text, until)
		}
		if again, err := sheet.ParseUntil(until.Format(time.RFC3339Nano)); !until.IsZero() && (err != nil || !again.Equal(until)) {
			t.Fatalf("%q ends at %s, which reads back as %s, %v", text, until, again, err)
		}
	})
}
