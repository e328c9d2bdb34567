package storefront

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/store"
)

// trials returns the running trial that ends first, and those that a subject can still start.
func (s Storefront) trials(ctx context.Context, a *account) (running *grant.Trial, available []PlanTrial, err error) {
	grants, err := s.DB.GrantsOfSubject(ctx, a.subject, 0, math.MaxInt32)
	if err != nil {
		return nil, nil, err
	}
	running, available = a.trials(grants)
	// An older order can only take a trial away.
	if a.partial() && (running != nil || len(available) > 0) {
		a.whole, err = s.DB.ObjectsOfSubject(ctx, a.subject)
		running, available = a.trials(grants)
	}
	return running, available, err
}

func (a *account) trials(grants []store.Grant) (running *grant.Trial, available []PlanTrial) {
	purchases := a.known()
	for _, g := range grants {
		if g.Trial && g.RevokedAt.IsZero() && a.Counts(g.Grant, purchases, a.now) && (running == nil || g.Until.Before(running.EndsAt)) {
			running = &grant.Trial{Plan: g.Plan, EndsAt: g.Until}
		}
	}
	available = []PlanTrial{}
	for _, plan := range slices.Sorted(maps.Keys(a.Plans)) {
		trial := trialOf(a.Catalog, plan)
		if _, had := grant.TrialIn(a.Catalog, grants, plan); trial != nil && !had && !a.Bought(purchases, plan) {
			available = append(available, *trial)
		}
	}
	return running, available
}
