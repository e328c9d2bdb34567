package ledger

import (
	"bytes"
	"context"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// noteUnreadable keeps whose an event is that cannot be read. No retry will mend
// that, so it also tells the operator at once.
func (w *write) noteUnreadable(ctx context.Context, a Attempt, e store.Event) error {
	if a.Event.Observation.Customer.ID != "" {
		if err := w.noteBuyer(ctx, a); err != nil {
			return err
		}
		if err := w.finish(ctx); err != nil {
			return err
		}
	}
	if e.Attempts > 1 {
		return nil
	}
	// The review of alerts keeps its count, and closes it.
	failing := alert.OfFailing(w.connection, 1)
	standing, err := w.tx.ConnectionAlerts(ctx)
	if err != nil || slices.ContainsFunc(standing, func(b store.Alert) bool { return b.AlertKey == failing.AlertKey }) {
		return err
	}
	return w.tx.RaiseAlert(ctx, failing)
}

// noteBuyer stores the customer of such an event, so that a search finds the event
// and an erasure reaches it. A customer who is known already is not changed, so
// nobody's access is. One whom the event ties to an erased subject is erased.
func (w *write) noteBuyer(ctx context.Context, a Attempt) error {
	// Undated, it gives way to any event that can be read.
	buyer := a.Event.Observation.Customer
	buyer.Version, buyer.ExternalID.Version = time.Time{}, time.Time{}
	_, named := provider.Named(a.Payload, w.settings.MetadataKey)
	known, err := w.customer(ctx, buyer.ID)
	if err == nil && !known.Stored {
		_, err = w.observeCustomer(ctx, buyer)
	}
	if err != nil || len(named) == 0 || !known.ErasedAt.IsZero() {
		return err
	}
	subjects, _, err := w.ledger.lockSubjects(ctx, w.tx, slices.Concat(named, w.linked))
	if !slices.ContainsFunc(subjects, func(s store.Subject) bool { return !s.ErasedAt.IsZero() }) {
		return err
	}
	owned, err := hasOwnedPurchase(ctx, w.tx.Queries, w.connection, buyer.ID)
	if err == nil && !owned {
		_, err = w.eraseCustomer(ctx, buyer.ID)
	}
	return err
}

// Unapplied is an event that could not be applied, without its payload.
type Unapplied struct {
	store.Event
	// Subjects are those that its payload names.
	Subjects []string
}

// maxSearched keeps a search quick while events fail by the thousand.
const maxSearched = 1000

// UnappliedNaming returns the events, among the newest that could not be applied, whose
// object has an id or which name it as a subject.
func (l *Ledger) UnappliedNaming(ctx context.Context, id string) ([]Unapplied, error) {
	return l.unappliedNaming(ctx, l.db.Queries, id, maxSearched)
}

// neverEscaped is text that a payload holds letter for letter, which spares parsing the others.
var neverEscaped = regexp.MustCompile(`^[\w.@-]+$`)

func (l *Ledger) unappliedNaming(ctx context.Context, q store.Queries, text string, atMost int) (found []Unapplied, err error) {
	literal := neverEscaped.MatchString(text)
	for before := int64(math.MaxInt64); atMost > 0 && text != ""; atMost -= sweepBatch {
		page, err := q.PayloadsUnapplied(ctx, before, sweepBatch)
		if err != nil || len(page) == 0 {
			return found, err
		}
		for _, e := range page {
			before = e.ID
			if literal && !bytes.Contains(e.Payload, []byte(text)) {
				continue
			}
			id, subjects := provider.Named(e.Payload, l.connection(e.Connection).MetadataKey)
			if id == text || slices.Contains(subjects, text) {
				e.Payload = nil
				found = append(found, Unapplied{e, subjects})
			}
		}
	}
	return found, nil
}

// customersOfSubject adds to the store's those whom only an unapplied event ties to the subject.
// That is too weak to take a customer whose purchase has another owner.
func (l *Ledger) customersOfSubject(ctx context.Context, q store.Queries, subject string) ([]store.Customer, error) {
	customers, err := q.CustomersOfSubject(ctx, subject)
	if err != nil {
		return nil, err
	}
	events, err := l.unappliedNaming(ctx, q, subject, math.MaxInt)
	for _, e := range events {
		listed := slices.ContainsFunc(customers, func(c store.Customer) bool { return c.Connection == e.Connection && c.ID == e.CustomerID })
		if listed || e.CustomerID == "" || !slices.Contains(e.Subjects, subject) {
			continue
		}
		owned, err := hasOwnedPurchase(ctx, q, e.Connection, e.CustomerID)
		if err != nil {
			return nil, err
		}
		c, err := q.Customer(ctx, e.Connection, e.CustomerID)
		if err != nil {
			return nil, err
		}
		if !owned {
			customers = append(customers, c)
		}
	}
	return customers, err
}

func hasOwnedPurchase(ctx context.Context, q store.Queries, connection, customer string) (bool, error) {
	objects, err := q.ObjectsOfCustomer(ctx, connection, customer)
	return slices.ContainsFunc(objects, func(o store.Object) bool { return o.Subject != "" }), err
}
