package overview

import (
	"time"

	"github.com/paidup-dev/paidup/internal/intake/inbox"
)

const (
	day = 24 * time.Hour
	// The overview reaches back this many days, and this many hours.
	days  = 30
	hours = 48
)

// Period counts the deliveries of one hour, or of one day in UTC, by outcome.
type Period struct {
	Start       time.Time `json:"start"`
	Processed   int64     `json:"processed"`
	Pending     int64     `json:"pending" doc:"Stored with work still to do, which has usually been done since."`
	Duplicate   int64     `json:"duplicate"`
	Ignored     int64     `json:"ignored"`
	Unverified  int64     `json:"unverified" doc:"Answered 401."`
	Refused     int64     `json:"refused" doc:"Too large, or cut short."`
	Unavailable int64     `json:"unavailable" doc:"Answered 503."`
	Misdirected int64     `json:"misdirected" doc:"Rightly signed, but sent to a wrong address."`
}

// Total counts the deliveries of every outcome.
func (p Period) Total() int64 {
	return p.Processed + p.Pending + p.Duplicate + p.Ignored + p.Unverified + p.Refused + p.Unavailable + p.Misdirected
}

func (p *Period) add(outcome string, n int64) {
	switch outcome {
	case string(inbox.Processed):
		p.Processed += n
	case string(inbox.Pending):
		p.Pending += n
	case string(inbox.Duplicate):
		p.Duplicate += n
	case string(inbox.Ignored):
		p.Ignored += n
	case Unverified:
		p.Unverified += n
	case Refused:
		p.Refused += n
	case Unavailable:
		p.Unavailable += n
	case Misdirected:
		p.Misdirected += n
	}
}

func turnedAway(outcome string) bool {
	return outcome == Unverified || outcome == Refused || outcome == Unavailable || outcome == Misdirected
}

// series is a row of periods of one length, the last of which is under way.
type series struct {
	periods []Period
	length  time.Duration
}

func newSeries(now time.Time, length time.Duration, n int) series {
	s := series{periods: make([]Period, n), length: length}
	for i := range n {
		s.periods[i].Start = now.Truncate(length).Add(time.Duration(i+1-n) * length)
	}
	return s
}

func (s series) add(at time.Time, outcome string, n int64) {
	since := at.Sub(s.periods[0].Start)
	if i := int(since / s.length); since >= 0 && i < len(s.periods) {
		s.periods[i].add(outcome, n)
	}
}
