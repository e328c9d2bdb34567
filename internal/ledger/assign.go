package ledger

import (
	"context"
	"errors"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/store"
)

// Assignment asks that a purchase be a subject's.
type Assignment struct {
	// Purchase is Paidup's id or the provider's.
	Purchase, Subject, Reason string
	// From, where set, is whom the operator takes to hold the purchase; "" is nobody.
	From *string
	// UnlessErased refuses an erased subject, who would have the buyer erased too.
	UnlessErased bool
}

// Assigned is what an assignment did.
type Assigned struct {
	Purchase
	// Former held the purchase before, and may be the same subject or "".
	Former      string `json:"-"`
	BuyerErased bool   `json:"-"`
}

// The faults of an assignment that the operator may want all the same.
const (
	OwnerChanged  = "owner_changed"
	SubjectErased = "subject_erased"
)

// Assign gives a purchase to a subject, or moves it there. It outranks all that
// the provider says, now and later.
func (l *Ledger) Assign(ctx context.Context, a Assignment, actor string) (done Assigned, err error) {
	if err := errors.Join(CheckSubject(a.Subject), fault.CheckReason(a.Reason)); err != nil {
		return done, err
	}
	o, err := l.findPurchase(ctx, a.Purchase)
	if err != nil {
		return done, err
	}
	var r *row
	origin := Origin{Source: store.FromOperator, Actor: actor, Reason: a.Reason}
	err = l.transact(ctx, o.Connection, origin, func(ctx context.Context, w *write) (err error) {
		r, err = w.storedRow(ctx, o)
		if err != nil {
			return err
		}
		done.Former = r.Subject
		done.BuyerErased, err = w.erasesBuyer(ctx, r, a.Subject)
		if err != nil {
			return err
		}
		r.Assigned = a.Subject
		w.record(r, store.Entry{Action: "assign"})
		return a.check(done)
	})
	if err == nil {
		done.Purchase, err = l.show(ctx, r.Object)
	}
	return done, err
}

// WouldErase reports whether giving a purchase to a subject would erase its buyer.
func (l *Ledger) WouldErase(ctx context.Context, purchase, subject string) (bool, error) {
	buyer, err := l.Buyer(ctx, purchase)
	if err != nil || buyer.Erased || CheckSubject(subject) != nil {
		return false, err
	}
	s, _, err := l.db.Subject(ctx, subject)
	return !s.ErasedAt.IsZero(), err
}

// erasesBuyer is WouldErase within a write. It takes the subjects' locks early, so that
// the answer holds until the commit.
func (w *write) erasesBuyer(ctx context.Context, r *row, subject string) (bool, error) {
	c, err := w.customer(ctx, r.Facts.CustomerID)
	if err != nil || c.ID == "" || !c.ErasedAt.IsZero() {
		return false, err
	}
	subjects, _, err := w.ledger.lockSubjects(ctx, w.tx, []string{r.Subject, subject})
	return slices.ContainsFunc(subjects, func(s store.Subject) bool { return s.Subject == subject && !s.ErasedAt.IsZero() }), err
}

func (a Assignment) check(would Assigned) error {
	// A repeat finds the purchase where it is wanted, and takes it from nobody.
	moved := a.From != nil && *a.From != would.Former && a.Subject != would.Former
	switch {
	case moved && would.Former == "":
		return fault.New(fault.Conflict, OwnerChanged, "the purchase now belongs to nobody, so nothing was done; look at it again")
	case moved:
		return fault.New(fault.Conflict, OwnerChanged, "the purchase now belongs to %s, so nothing was done; to move it, name that subject as its owner", would.Former)
	case a.UnlessErased && would.BuyerErased:
		return fault.New(fault.Conflict, SubjectErased, "%s was erased, and this would erase the purchase's buyer too, so nothing was done; check the subject", a.Subject)
	}
	return nil
}
