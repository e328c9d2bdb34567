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
	purchases := store.Purchases(slices.Concat(a.subscriptions, a.orders, a.whole))
	// The older orders are read only where the newer ones leave the question open.
	bought := func(plan string) bool {
		if err == nil && a.whole == nil && len(a.orders) == maxPurchases && !a.Bought(purchases, plan) {
			a.whole, err = s.DB.ObjectsOfSubject(ctx, a.subject)
			purchases = store.Purchases(a.whole)
		}
		return a.Bought(purchases, plan)
	}
	for _, g := range grants {
		if g.Trial && g.RevokedAt.IsZero() && g.Runs(a.now) && a.Declares(g.Grant) && !bought(g.Plan) && (running == nil || g.Until.Before(running.EndsAt)) {
			running = &grant.Trial{Plan: g.Plan, EndsAt: g.Until}
		}
	}
	available = []PlanTrial{}
	for _, plan := range slices.Sorted(maps.Keys(a.Plans)) {
		trial := trialOf(a.Catalog, plan)
		if _, had := grant.TrialIn(a.Catalog, grants, plan); trial != nil && !had && !bought(plan) {
			available = append(available, *trial)
		}
	}
	return running, available, err
}
