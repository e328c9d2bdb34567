package usage

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// errNoDevices is no fault of the caller's, so a program hears of an outage, and not of a bad key.
func (s Licenses) errNoDevices() error {
	return fmt.Errorf("the catalog in force has no limit %q, which licenses.devices names; finish the deploy or the rollback", s.Devices)
}

// withKey runs work under the lock of a key's subject, unless the key gives nothing. It looks
// the key up again there, and follows it if its purchase has moved.
func (s Licenses) withKey(ctx context.Context, a Asked, work func(context.Context, *store.Tx, ledger.Rights, Asked) (Verdict, error)) (v Verdict, err error) {
	for ctx.Err() == nil {
		if code := a.Refusal(); code != "" {
			return Verdict{Code: code}, nil
		}
		locked, again := a.Subject.Subject, false
		err = s.Usage.write(ctx, locked, func(ctx context.Context, tx *store.Tx, rights ledger.Rights) (err error) {
			if checkFeature(rights, s.Devices, entitlement.LimitType) != nil {
				return s.errNoDevices()
			}
			a.Activation, err = s.Usage.DB.ActivationIn(ctx, tx.Queries, a.key)
			again = a.Subject.Subject != locked || a.Refusal() != ""
			if err == nil && !again {
				v, err = work(ctx, tx, rights, a)
			}
			return err
		})
		if err != nil || !again {
			return v, err
		}
	}
	return v, ctx.Err()
}

// Activate gives a device a place, if it has none. With replace, it takes that device's place in
// one step. A label replaces the one that it had, unless it is nil.
func (s Licenses) Activate(ctx context.Context, a Asked, label *string, replace string) (Verdict, error) {
	if err := cmp.Or(CheckDevice(a.key.Device), CheckDevice(cmp.Or(replace, "none")), checkLabel(label)); err != nil {
		return Verdict{}, err
	}
	v, err := s.withKey(ctx, a, func(ctx context.Context, tx *store.Tx, rights ledger.Rights, a Asked) (Verdict, error) {
		r, old, err := findIn(ctx, tx.Queries, rights, s.limitOf(a), replace)
		if err != nil || !r.allowed.Granted {
			return Verdict{Code: NotEntitled}, err
		}
		erased, err := buyerErased(ctx, tx.Queries, a.Subject.Subject, a.Purchase)
		if err != nil {
			return Verdict{}, err
		}
		r.rights.Erased = rights.Erased || erased
		device := a.Device
		device.ObjectID, device.SeenAt = a.Purchase.ID, rights.At
		return r.activate(ctx, tx, a.Device, r.labeled(device, label), old)
	})
	if err != nil || v.Code != Valid {
		return v, err
	}
	// The token comes after the commit, and from the one place that makes them.
	a.Activation, err = s.Usage.DB.Activation(ctx, a.key)
	if err != nil {
		return Verdict{}, err
	}
	return s.Validate(ctx, a)
}

// activate stores a device that was loaded as was. The one that it replaces has no Row where there is none.
func (r room) activate(ctx context.Context, tx *store.Tx, was, device, replaced store.Holder) (Verdict, error) {
	gone := replaced
	switch {
	case replaced.Row == 0 || replaced.Row == was.Row:
		gone = store.Holder{}
	case r.show(replaced).Active && (was.Row == 0 || !r.show(was).Active):
		// It takes over the row, and so is active even where others wait.
		gone, was = was, replaced
		device.Row, device.Since = replaced.Row, r.rights.At
	}
	if !r.fits(device) {
		return r.full(ctx, tx.Queries)
	}
	if gone.Row != 0 {
		if _, err := tx.DeleteHolder(ctx, r.limit, gone.ID); err != nil {
			return Verdict{}, err
		}
	}
	_, err := r.take(ctx, tx, was, device)
	return Verdict{Code: Valid}, err
}

// fits reports whether a holder is active, or a new one would be.
func (r room) fits(h store.Holder) bool {
	if h.Row != 0 {
		return r.show(h).Active
	}
	return r.checkRoom() == nil
}

// buyerErased reports whether the devices of a key belong to a buyer who was erased. The purchase
// is blank for a subject's own key.
func buyerErased(ctx context.Context, q store.Queries, subject string, purchase store.Object) (erased bool, err error) {
	purchases := []store.Object{purchase}
	if billing.IsLicenseSubject(subject) {
		purchases, err = q.ObjectsOfSubject(ctx, subject)
	}
	for i := 0; i < len(purchases) && err == nil && !erased; i++ {
		var c store.Customer
		c, err = q.Customer(ctx, purchases[i].Connection, purchases[i].Facts.CustomerID)
		erased = !c.ErasedAt.IsZero()
	}
	return erased, err
}

// Deactivate frees a device's place. A repeat gets the same answer.
func (s Licenses) Deactivate(ctx context.Context, a Asked) (Verdict, error) {
	if err := CheckDevice(a.key.Device); err != nil {
		return Verdict{}, err
	}
	return s.withKey(ctx, a, func(ctx context.Context, tx *store.Tx, _ ledger.Rights, a Asked) (Verdict, error) {
		_, err := tx.DeleteHolder(ctx, s.limitOf(a), a.Device.ID)
		return Verdict{Code: Deactivated}, err
	})
}

// OfflineRequest asks for a token for a machine that is never online.
type OfflineRequest struct {
	Device string    `json:"device"`
	Label  *string   `json:"label,omitempty"`
	Until  time.Time `json:"until" doc:"When the token expires, unless the subject's devices are due to end sooner."`
	Reason string    `json:"reason"`
}

// Offline activates a device for an operator, and returns a token that lasts as long as was asked.
// Nothing can take that token back.
func (s Licenses) Offline(ctx context.Context, subject string, r OfflineRequest, actor string) (Verdict, error) {
	if err := cmp.Or(s.Check(), s.checkSigner(), ledger.CheckSubject(subject), CheckDevice(r.Device), checkLabel(r.Label), fault.CheckReason(r.Reason)); err != nil {
		return Verdict{}, err
	}
	db, l := s.Usage.DB, store.Limit{Subject: subject, Feature: s.Devices}
	if now := db.Now(); !r.Until.After(now) || r.Until.After(now.AddDate(100, 0, 0)) {
		return Verdict{}, fault.New(fault.Invalid, "invalid_request", "until: give a time within the next 100 years")
	}
	var a store.Activation
	err := s.Usage.write(ctx, subject, func(ctx context.Context, tx *store.Tx, rights ledger.Rights) error {
		room, was, err := findIn(ctx, tx.Queries, rights, l, r.Device)
		if err != nil {
			return err
		}
		if !room.fits(was) {
			return room.checkRoom()
		}
		erased, err := buyerErased(ctx, tx.Queries, subject, store.Object{})
		if err != nil {
			return err
		}
		room.rights.Erased = rights.Erased || erased
		if _, err := room.take(ctx, tx, was, room.labeled(was, r.Label)); err != nil {
			return err
		}
		a.Device, a.Used, err = tx.Holder(ctx, l, r.Device)
		if err == nil {
			a.Subject, a.Newest, err = tx.Subject(ctx, subject)
		}
		if err != nil {
			return err
		}
		return tx.SaveEntry(ctx, store.Entry{
			Source: store.FromOperator, Action: "token " + r.Until.UTC().Format(time.RFC3339) + " " + r.Device, Subject: subject, Actor: actor, Reason: r.Reason,
		})
	})
	if err != nil {
		return Verdict{}, err
	}
	return s.judge(ctx, a, r.Until.Sub(db.Now()))
}
