package overview

import (
	"context"
	"time"
)

// RecentChange is a change of a subject's entitlements, in brief.
type RecentChange struct {
	Subject string    `json:"subject"`
	Plans   []string  `json:"plans" nullable:"false" doc:"The plans held after it."`
	At      time.Time `json:"changed_at"`
}

// Recent returns up to n subjects' latest changes, newest first.
func (s Overseer) Recent(ctx context.Context, n int) ([]RecentChange, error) {
	// A subject often changes several times in a row.
	changes, err := s.DB.LatestChanges(ctx, 10*n)
	recent, listed := []RecentChange{}, map[string]bool{}
	for _, c := range changes {
		if !listed[c.Subject] && len(recent) < n {
			listed[c.Subject] = true
			recent = append(recent, RecentChange{Subject: c.Subject, Plans: append([]string{}, c.Held.Plans...), At: c.At})
		}
	}
	return recent, err
}
