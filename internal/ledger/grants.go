package ledger

import (
	"context"
	"math"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// Grant is a grant as people and applications see it.
type Grant struct {
	ID           string    `json:"id"`
	Subject      string    `json:"subject"`
	State        string    `json:"state" enum:"active,expired,revoked"`
	Plan         string    `json:"plan,omitempty"`
	Quantity     int64     `json:"quantity,omitempty" doc:"The seats or units of a plan."`
	Feature      string    `json:"feature,omitempty"`
	Limit        int64     `json:"limit,omitempty"`
	Unlimited    bool      `json:"unlimited,omitempty"`
	Amount       int64     `json:"amount,omitempty" doc:"A pack of a meter, which is spent once."`
	Trial        bool      `json:"trial,omitempty" doc:"Marks a trial that the application started. It gives nothing once the subject has bought in its group."`
	Until        time.Time `json:"until,omitzero" doc:"The first instant without it."`
	Reason       string    `json:"reason"`
	CreatedAt    time.Time `json:"created_at"`
	CreatedBy    string    `json:"created_by"`
	RevokedAt    time.Time `json:"revoked_at,omitzero"`
	RevokedBy    string    `json:"revoked_by,omitempty"`
	RevokeReason string    `json:"revoke_reason,omitempty"`
}

// ShowGrant returns a stored grant as it is seen at a moment.
func ShowGrant(g store.Grant, catalog *entitlement.Catalog, now time.Time) Grant {
	shown := Grant{
		ID: ids.Grant.Format(g.ID), Subject: g.Subject, State: "active", Plan: g.Plan, Quantity: g.Quantity, Feature: g.Feature,
		Unlimited: g.Value.Unlimited, Trial: g.Trial, Until: g.Until, Reason: g.Reason, CreatedAt: g.CreatedAt, CreatedBy: g.CreatedBy,
		RevokedAt: g.RevokedAt, RevokedBy: g.RevokedBy, RevokeReason: g.RevokeReason,
	}
	if g.Pack {
		shown.Amount = g.Value.Count
	} else if catalog.Features[g.Feature].Limit {
		shown.Limit = g.Value.Count
	}
	switch {
	case !g.RevokedAt.IsZero():
		shown.State = "revoked"
	case !g.Runs(now):
		shown.State = "expired"
	}
	return shown
}

// granted returns a subject's grants that have not been revoked.
func granted(ctx context.Context, q store.Queries, s *store.Subject) ([]entitlement.Grant, error) {
	if s.GrantedAt.IsZero() {
		return nil, nil
	}
	stored, err := q.GrantsOfSubject(ctx, s.Subject, 0, math.MaxInt32)
	var grants []entitlement.Grant
	for _, g := range stored {
		if g.RevokedAt.IsZero() {
			grants = append(grants, g.Grant)
		}
	}
	return grants, err
}
