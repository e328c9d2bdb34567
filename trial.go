package paidup

import (
	"context"
	"time"
)

// RunningTrial is a trial that needs no provider and no card.
type RunningTrial struct {
	Plan   string    `json:"plan"`
	EndsAt time.Time `json:"ends_at"`
}

// StartTrial begins the [Trial] of a plan. A repeat while it runs returns the same. A
// subject gets one trial in each group, and none once it has bought there: [ErrorCode]
// then gives "trial_used".
func (p *Paidup) StartTrial(ctx context.Context, subject, plan string) (RunningTrial, error) {
	t, _, err := p.app.Grants.StartTrial(ctx, subject, plan, "library")
	return RunningTrial(t), err
}
