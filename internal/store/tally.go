package store

import (
	"time"
)

// Tally is a count by name.
type Tally struct {
	Name  string
	Count int64
	// Time is the earliest or the latest of those counted, as the query says.
	Time time.Time
}

// TallyOf returns the tally of a name, which is empty where there is none.
func TallyOf(tallies []Tally, name string) Tally {
	for _, t := range tallies {
		if t.Name == name {
			return t
		}
	}
	return Tally{Name: name}
}

// Total adds up tallies.
func Total(tallies []Tally) (total int64) {
	for _, t := range tallies {
		total += t.Count
	}
	return total
}

func tallyFields(t *Tally) []any { return []any{&t.Name, &t.Count, timeOf(&t.Time)} }
