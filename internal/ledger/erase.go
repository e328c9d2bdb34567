package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

func (w *write) eraseCustomer(ctx context.Context, id string) (payloads int, err error) {
	c, err := w.customer(ctx, id)
	if err != nil {
		return 0, err
	}
	c.ErasedAt, c.Name, c.Email = w.tx.Now, "", ""
	if err := w.tx.SaveCustomer(ctx, *c); err != nil {
		return 0, err
	}
	if err := w.tx.EraseReceipts(ctx, w.connection, id); err != nil {
		return 0, err
	}
	events, err := w.tx.PayloadsOfCustomer(ctx, w.connection, id)
	for i := 0; i < len(events) && err == nil; i++ {
		err = w.tx.SetPayload(ctx, events[i].ID, w.ledger.erased(events[i]))
	}
	return len(events), err
}

// eraseNewcomers erases the customers whom this write has linked to a subject
// that was erased before.
func (w *write) eraseNewcomers(ctx context.Context, subjects []store.Subject) error {
	erased := map[string]bool{}
	for _, s := range subjects {
		erased[s.Subject] = !s.ErasedAt.IsZero()
	}
	for _, id := range slices.Sorted(maps.Keys(w.customers)) {
		c := w.customers[id]
		if id == "" || !c.ErasedAt.IsZero() {
			continue
		}
		if erased[c.ExternalID.Subject] || slices.ContainsFunc(w.rows, func(r *row) bool { return r.Facts.CustomerID == id && erased[r.Subject] }) {
			if _, err := w.eraseCustomer(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// redact leaves in an event only as much of its payload as may be kept. A dispute or a
// refund can describe its buyer and name no customer. It is then its order's customer's; where that
// is not known yet, no erasure could find it, so its details are not kept at all.
func (w *write) redact(ctx context.Context, e *store.Event, s billing.Observation) error {
	if e.CustomerID == "" && len(s.Copies) > 0 && s.Copies[0].State != nil {
		order, err := paidFor(ctx, w.tx.Queries, w.connection, s.Copies[0].Facts)
		if err != nil {
			return err
		}
		e.CustomerID = order.Facts.CustomerID
		if e.CustomerID == "" {
			e.Payload = w.settings.Strip(e.Payload)
		}
	}
	c, err := w.customer(ctx, e.CustomerID)
	if err == nil && !c.ErasedAt.IsZero() {
		e.Payload = w.ledger.erased(*e)
	}
	return err
}

// erased is what stays of an erased customer's payload: nothing, unless the event
// has yet to be applied. Then it keeps the fields that decide access, since
// nothing that was acknowledged may be lost.
func (l *Ledger) erased(e store.Event) []byte {
	strip := l.connection(e.Connection).Strip
	if e.State.Finished() || e.Awaits != "" || strip == nil {
		return nil
	}
	return strip(e.Payload)
}

// eraseStorePayloads drops those about a subject's purchases in app stores, which name no customer. They
// hold no name or address, so those that arrive later are kept.
func (l *Ledger) eraseStorePayloads(ctx context.Context, subject string) (erased int, err error) {
	err = l.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		events, err := tx.PayloadsOfStorePurchases(ctx, subject)
		for i := 0; i < len(events) && err == nil; i++ {
			err = tx.SetPayload(ctx, events[i].ID, l.erased(events[i]))
		}
		erased = len(events)
		return err
	})
	return erased, err
}
