package grant

import (
	"context"
	"maps"
	"math"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// Trial is a running trial that needs no provider. It is stored as a grant.
type Trial struct {
	Plan   string    `json:"plan"`
	EndsAt time.Time `json:"ends_at"`
}

// StartTrial begins a subject's one trial in a plan's group. A repeat while it runs
// returns the same, and reports false.
func (s Grants) StartTrial(ctx context.Context, subject, plan, actor string) (t Trial, started bool, err error) {
	if err := ledger.CheckSubject(subject); err != nil {
		return t, false, err
	}
	err = s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return s.Ledger.Amend(ctx, tx, []string{subject}, func(subjects []store.Subject, revision *store.Revision) error {
			terms := revision.Plans[plan].Trial
			if terms.Length == 0 {
				return noTrial(&revision.Catalog, plan)
			}
			objects, err := tx.ObjectsOfSubject(ctx, subject)
			if err != nil {
				return err
			}
			grants, err := tx.GrantsOfSubject(ctx, subject, 0, math.MaxInt32)
			if err != nil {
				return err
			}
			g, had := TrialIn(&revision.Catalog, grants, plan)
			started = !had
			switch {
			case revision.Bought(store.Purchases(objects), plan):
				return fault.New(fault.Conflict, "trial_used", "the subject has bought this plan or another of its group, so it gets no trial; make a checkout")
			case had && (g.Plan != plan || !g.Runs(tx.Now) || !g.RevokedAt.IsZero()):
				return fault.New(fault.Conflict, "trial_used",
					"the subject has had its trial, of plan %s; make a checkout, or have an operator move that trial's end", g.Plan)
			case !had:
				g = store.Grant{Subject: subject, CreatedBy: actor, Reason: "trial", Grant: entitlement.Grant{
					Holding: entitlement.Holding{Plan: plan, Quantity: terms.Quantity, Trial: true}, Until: tx.Now.Add(terms.Length).UTC().Truncate(time.Microsecond),
				}}
				_, err = insert(ctx, tx, &g, &subjects[0])
			}
			t = Trial{plan, g.Until}
			return err
		})
	})
	return t, started, err
}

// TrialIn returns the trial, running or not, that a subject has had in a plan's group.
func TrialIn(c *entitlement.Catalog, grants []store.Grant, plan string) (store.Grant, bool) {
	for _, g := range grants {
		if g.Trial && c.GroupOf(g.Plan) == c.GroupOf(plan) {
			return g, true
		}
	}
	return store.Grant{}, false
}

func noTrial(c *entitlement.Catalog, plan string) error {
	if _, known := c.Plans[plan]; !known {
		return fault.New(fault.Invalid, "invalid_request", "plan: the catalog has no plan %.80q; it has %s", plan, names(c.Plans))
	}
	offered := maps.Clone(c.Plans)
	maps.DeleteFunc(offered, func(_ string, p entitlement.Plan) bool { return p.Trial.Length == 0 })
	return fault.New(fault.Invalid, "no_trial", `plan %s has no trial; give it one with trial = { length = "14d" }. The plans that have one: %s`, plan, names(offered))
}
