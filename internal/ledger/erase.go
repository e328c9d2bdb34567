package ledger

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/store"
)

// Erasure is what erasing a subject removed.
type Erasure struct {
	Subject   string `json:"subject"`
	Customers int    `json:"customers" doc:"The provider's customers whose name and address are no longer kept."`
	Payloads  int    `json:"payloads" doc:"The events whose payload was dropped, or stripped until it can be applied."`
}

// Erase removes the names, addresses and payloads of a subject's customers, and
// keeps ids and access. Whatever arrives for them later is stripped too. It is
// safe to repeat, which also finishes one that was cut short.
func (l *Ledger) Erase(ctx context.Context, subject, actor, reason string) (Erasure, error) {
	e := Erasure{Subject: subject}
	if err := errors.Join(CheckSubject(subject), fault.CheckOptionalReason(reason)); err != nil {
		return e, err
	}
	// The mark comes first, so that a customer who turns up meanwhile is not missed.
	origin := Origin{Source: store.FromOperator, Actor: actor, Reason: reason}
	if err := l.markErased(ctx, subject, origin); err != nil {
		return e, err
	}
	customers, err := l.db.CustomersOfSubject(ctx, subject)
	if err != nil {
		return e, err
	}
	if e.Payloads, err = l.eraseMentions(ctx, subject, customers); err != nil {
		return e, err
	}
	for _, c := range customers {
		var payloads int
		err := l.transact(ctx, c.Connection, origin, func(ctx context.Context, w *write) (err error) {
			payloads, err = w.eraseCustomer(ctx, c.ID)
			return err
		})
		if err != nil {
			return e, err
		}
		e.Customers, e.Payloads = e.Customers+1, e.Payloads+payloads
	}
	return e, l.db.Scrub(ctx)
}

func (l *Ledger) markErased(ctx context.Context, subject string, origin Origin) error {
	return l.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return l.Amend(ctx, tx, []string{subject}, func(subjects []store.Subject, _ *store.Revision) error {
			subjects[0].ErasedAt = tx.Now
			return tx.SaveEntry(ctx, store.Entry{Source: origin.Source, Action: "erase", Subject: subject, Actor: origin.Actor, Reason: origin.Reason})
		})
	})
}

// eraseMentions finds a subject's events among those that name no customer: by its id
// or its customers' addresses, as in a checkout from before the customer existed, or by
// the order that a dispute is about.
func (l *Ledger) eraseMentions(ctx context.Context, subject string, customers []store.Customer) (erased int, err error) {
	marks := [][]byte{bytes.ToLower([]byte(strconv.Quote(subject)))}
	for _, c := range customers {
		if c.Email != "" {
			marks = append(marks, bytes.ToLower([]byte(c.Email)))
		}
	}
	for after := int64(0); ; {
		page, err := l.db.PayloadsOfNobody(ctx, after, sweepBatch)
		if err != nil || len(page) == 0 {
			return erased, err
		}
		for _, e := range page {
			after = e.ID
			text := bytes.ToLower(e.Payload)
			buyer, err := l.buyerOfStored(ctx, e)
			if err != nil {
				return erased, err
			}
			if !slices.ContainsFunc(marks, func(mark []byte) bool { return bytes.Contains(text, mark) }) &&
				!slices.ContainsFunc(customers, func(c store.Customer) bool { return c.Connection == e.Connection && c.ID == buyer }) {
				continue
			}
			err = l.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.SetPayload(ctx, e.ID, l.erased(e)) })
			if err != nil {
				return erased, err
			}
			erased++
		}
	}
}

// buyerOfStored returns the customer whose order an event was about, or "".
func (l *Ledger) buyerOfStored(ctx context.Context, e store.Event) (string, error) {
	if e.State == store.Ignored {
		return "", nil
	}
	entries, err := l.db.HistoryOfEvent(ctx, e.ID)
	i := slices.IndexFunc(entries, func(e store.Entry) bool { return e.Trust == billing.Signed })
	if err != nil || i < 0 {
		return "", err
	}
	order, err := paidFor(ctx, l.db.Queries, e.Connection, entries[i].Copy.Facts)
	return order.Facts.CustomerID, err
}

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
