package usage

import (
	"context"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// room is one limit of a subject, with how much of it is taken.
type room struct {
	limit   store.Limit
	rights  ledger.Rights
	allowed entitlement.Entitlement
	used    int64
	// firstInactive is the row of the oldest holder who is past the limit, or zero.
	firstInactive int64
}

// findIn returns a limit's room, and one of its holders, which has no Row where it is not stored.
func findIn(ctx context.Context, q store.Queries, rights ledger.Rights, l store.Limit, id string) (r room, h store.Holder, err error) {
	if err := checkFeature(rights, l.Feature, entitlement.LimitType); err != nil {
		return r, h, err
	}
	r = room{limit: l, rights: rights, allowed: rights.Catalog.EntitleTo(rights.Totals, l.Feature)}
	h, r.used, err = q.Holder(ctx, l, id)
	if err == nil {
		err = r.findInactive(ctx, q)
	}
	return r, h, err
}

func (r *room) findInactive(ctx context.Context, q store.Queries) (err error) {
	if !r.allowed.Allows(r.used) {
		r.firstInactive, err = q.HolderAfter(ctx, r.limit, *r.allowed.Limit)
	}
	return err
}

func (r room) show(h store.Holder) Holder {
	return Holder{ID: h.ID, Label: h.Label, Since: h.Since, Active: r.firstInactive == 0 || h.Row < r.firstInactive, SeenAt: h.SeenAt}
}

// labeled returns a holder with a new label, if one is given and may be kept.
func (r room) labeled(h store.Holder, label *string) store.Holder {
	if label != nil && !r.rights.Erased {
		h.Label = *label
	}
	return h
}

// checkRoom refuses one more holder where there is no room.
func (r room) checkRoom() error {
	switch {
	case !r.allowed.Allows(r.used + 1):
		return fault.New(fault.Conflict, "limit_reached",
			"the limit on %s is %d, with %d taken; free a holder, or raise the limit with a purchase or a grant", r.limit.Feature, *r.allowed.Limit, r.used)
	case r.used >= MaxHolders:
		return fault.New(fault.Conflict, "limit_reached", "Paidup keeps at most %d holders of one limit for a subject; free a holder", MaxHolders)
	}
	return nil
}

// take stores a holder that was loaded as was, unless it is new and there is no room.
func (r room) take(ctx context.Context, tx *store.Tx, was, h store.Holder) (shown Holder, err error) {
	switch {
	case h.Row == 0:
		h.Since = r.rights.At
		err = r.checkRoom()
		if err == nil {
			err = tx.InsertHolder(ctx, r.limit, h)
		}
	case h != was:
		err = tx.UpdateHolder(ctx, h)
	}
	return r.show(h), err
}
