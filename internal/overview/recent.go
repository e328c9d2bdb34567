package overview

import (
	"context"
	"time"
)

// RecentChange is a change of a subject's entitlements, in brief.
type RecentChange struct {
	Subject string    `json:"subject"`
	Plans   []string  `json:"plans" nullable:"false" doc:"The plans held after it."`
	At      time.Time `json:"at"`
}

// Recent returns the latest changes, newest first.
func (s Overseer) Recent(ctx context.Context, n int) ([]RecentChange, error) {
	changes, err := s.DB.LatestChanges(ctx, n)
	recent := make([]RecentChange, len(changes))
	for i, c := range changes {
		recent[i] = RecentChange{Subject: c.Subject, Plans: append([]string{}, c.Held.Plans...), At: c.At}
	}
	return recent, err
}
