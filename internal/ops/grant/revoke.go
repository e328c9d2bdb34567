package grant

import (
	"context"
	"errors"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// Revocation is a grant after Revoke.
type Revocation struct {
	ledger.Grant
	// Was is its state before. Only an active one gave anything to take away.
	Was string `json:"-"`
}

// Revoke ends a grant now. Revoking it again changes nothing.
func (s Grants) Revoke(ctx context.Context, id, actor, reason string) (done Revocation, err error) {
	if err := fault.CheckOptionalReason(reason); err != nil {
		return done, err
	}
	g, err := s.find(ctx, id)
	if err != nil {
		return done, err
	}
	err = s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return s.Ledger.Amend(ctx, tx, []string{g.Subject}, func(_ []store.Subject, revision *store.Revision) error {
			done.Was = "revoked"
			revoked, err := tx.RevokeGrant(ctx, g.ID, actor, reason)
			if revoked {
				done.Was = ledger.ShowGrant(g, &revision.Catalog, tx.Now).State
				err = record(ctx, tx, "revoke", g, actor, reason)
			}
			if err != nil {
				return err
			}
			now, err := tx.Grant(ctx, g.ID)
			done.Grant = ledger.ShowGrant(now, &revision.Catalog, tx.Now)
			return err
		})
	})
	return done, err
}

// Get returns one grant.
func (s Grants) Get(ctx context.Context, id string) (ledger.Grant, error) {
	g, err := s.find(ctx, id)
	if err != nil {
		return ledger.Grant{}, err
	}
	revision, err := s.Ledger.Catalog(ctx)
	if err != nil {
		return ledger.Grant{}, err
	}
	return ledger.ShowGrant(g, &revision.Catalog, s.DB.Now()), nil
}

func (s Grants) find(ctx context.Context, id string) (store.Grant, error) {
	row, _ := ids.Grant.Parse(id)
	g, err := s.DB.Grant(ctx, row)
	if errors.Is(err, store.ErrNotFound) {
		err = fault.New(fault.NotFound, "unknown_grant", "there is no grant %.80q; list the grants to see their ids", id)
	}
	return g, err
}
