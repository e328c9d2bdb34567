package usage

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// MaxHolders is how many one limit of one subject can have, even an unlimited one.
	MaxHolders = 1_000_000
	// MaxLabel is in characters.
	MaxLabel = 200
)

// Holder takes one unit of a limit: a member's seat, or a device.
type Holder struct {
	ID     string    `json:"id" doc:"The application's own id."`
	Label  string    `json:"label" doc:"For people; empty where there is none."`
	Since  time.Time `json:"since"`
	Active bool      `json:"active" doc:"False while the limit has room only for older holders."`
	SeenAt time.Time `json:"seen_at,omitzero" doc:"When a licence key was last used on this device, to within a day."`
}

// Holders are a page of a limit's holders, oldest first.
type Holders struct {
	Limit     *int64 `json:"limit" doc:"Null when unlimited."`
	Unlimited bool   `json:"unlimited,omitempty"`
	Used      int64  `json:"used" doc:"All holders, active or not."`
	ids.Page[Holder]
}

// Take gives a holder a unit of a limit, and reports false if it had one. A label
// replaces the one that it had, unless it is nil.
func (u Usage) Take(ctx context.Context, l store.Limit, id string, label *string) (h Holder, added bool, err error) {
	if err := cmp.Or(checkHolder(l, id), checkLabel(label)); err != nil {
		return h, false, err
	}
	err = u.write(ctx, l.Subject, func(ctx context.Context, tx *store.Tx, rights ledger.Rights) error {
		r, stored, err := findIn(ctx, tx.Queries, rights, l, id)
		if err != nil {
			return err
		}
		added = stored.Row == 0
		h, err = r.take(ctx, tx, stored, r.labeled(stored, label))
		return err
	})
	return h, added, err
}

// Free takes a holder's unit away, and reports whether it had one.
func (u Usage) Free(ctx context.Context, l store.Limit, id string) (bool, error) {
	return u.free(ctx, l, id, store.Entry{})
}

// FreeFor is Free by an operator, which history keeps.
func (u Usage) FreeFor(ctx context.Context, l store.Limit, id, actor, reason string) error {
	if err := fault.CheckReason(reason); err != nil {
		return err
	}
	freed, err := u.free(ctx, l, id, store.Entry{
		Source: store.FromOperator, Action: "free " + l.Feature + " " + id, Subject: l.Subject, Actor: actor, Reason: reason,
	})
	if err == nil && !freed {
		return unknownHolder(l)
	}
	return err
}

func (u Usage) free(ctx context.Context, l store.Limit, id string, entry store.Entry) (freed bool, err error) {
	if err := checkHolder(l, id); err != nil {
		return false, err
	}
	err = u.write(ctx, l.Subject, func(ctx context.Context, tx *store.Tx, rights ledger.Rights) (err error) {
		if err := checkFeature(rights, l.Feature, entitlement.LimitType); err != nil {
			return err
		}
		freed, err = tx.DeleteHolder(ctx, l, id)
		if freed && err == nil && entry.Action != "" {
			err = tx.SaveEntry(ctx, entry)
		}
		return err
	})
	return freed, err
}

// Holder returns one holder.
func (u Usage) Holder(ctx context.Context, l store.Limit, id string) (Holder, error) {
	if err := checkHolder(l, id); err != nil {
		return Holder{}, err
	}
	rights, err := u.Ledger.Rights(ctx, l.Subject)
	if err != nil {
		return Holder{}, err
	}
	r, stored, err := findIn(ctx, u.DB.Queries, rights, l, id)
	switch {
	case err != nil:
		return Holder{}, err
	case stored.Row == 0:
		return Holder{}, unknownHolder(l)
	}
	return r.show(stored), nil
}

// Holders returns a page of a limit's holders. The default is the largest page, which holds most teams whole.
func (u Usage) Holders(ctx context.Context, l store.Limit, cursor string, atMost int) (Holders, error) {
	if err := ledger.CheckSubject(l.Subject); err != nil {
		return Holders{}, err
	}
	rights, err := u.Ledger.Rights(ctx, l.Subject)
	if err != nil {
		return Holders{}, err
	}
	r, _, err := findIn(ctx, u.DB.Queries, rights, l, "")
	if err != nil {
		return Holders{}, err
	}
	page, err := ids.List(ids.Holder, cursor, cmp.Or(atMost, ids.MaxPageSize),
		func(after int64, atMost int) ([]store.Holder, error) { return u.DB.Holders(ctx, l, after, atMost) },
		func(h store.Holder) (int64, Holder) { return h.Row, r.show(h) })
	return Holders{Limit: r.allowed.Limit, Unlimited: r.allowed.Unlimited, Used: r.used, Page: page}, err
}

func unknownHolder(l store.Limit) error {
	return fault.New(fault.NotFound, "unknown_holder", "this subject has no such holder of %s; list its holders to see their ids", l.Feature)
}

func checkHolder(l store.Limit, id string) error {
	if err := ledger.CheckSubject(l.Subject); err != nil || validID(id) {
		return err
	}
	return fault.New(fault.Invalid, "invalid_holder", "a holder's id is %s", idRule)
}

func checkLabel(label *string) error {
	if label == nil || utf8.ValidString(*label) && utf8.RuneCountInString(*label) <= MaxLabel && !strings.ContainsFunc(*label, unicode.IsControl) {
		return nil
	}
	return fault.New(fault.Invalid, "invalid_label", "a label is one line of UTF-8, of at most %d characters; shorten it, or leave it out", MaxLabel)
}
