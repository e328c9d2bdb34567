package ledger

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/store"
)

// unknownBuyer is the fault of an erasure that matched nothing.
const unknownBuyer = "unknown_buyer"

// EraseRequest names a subject or, where that is empty, a buyer.
type EraseRequest struct {
	Subject string
	// Buyer is an email, or the id of a customer or a purchase.
	Buyer  string
	Reason string
	// Shown, where set, is the Fingerprint of the customers whom the operator agreed to erase.
	Shown string
}

// Erasure is what an erasure removed.
type Erasure struct {
	Subject   string `json:"subject" doc:"Empty where a buyer was named."`
	Customers int    `json:"customers" doc:"The provider's customers whose name and address are no longer kept."`
	Payloads  int    `json:"payloads" doc:"The events whose payload was dropped, or stripped until it can be applied."`
	Labels    int64  `json:"labels,omitempty" doc:"The holders and devices whose label is no longer kept."`
}

// ToErase returns the customers whom a request would erase.
func (l *Ledger) ToErase(ctx context.Context, r EraseRequest) ([]store.Customer, error) {
	if r.Buyer != "" {
		return l.customersOf(ctx, r.Buyer)
	}
	if err := CheckSubject(r.Subject); err != nil {
		return nil, err
	}
	return l.customersOfSubject(ctx, l.db.Queries, r.Subject)
}

// Fingerprint stands for a set of customers.
func Fingerprint(customers []store.Customer) string {
	var names []string
	for _, c := range customers {
		names = append(names, c.Connection+" "+c.ID)
	}
	slices.Sort(names)
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", names)))
}

func (r EraseRequest) check(customers []store.Customer) error {
	if r.Shown != "" && r.Shown != Fingerprint(customers) {
		return fault.New(fault.Conflict, "buyers_changed", "nothing was erased, since this now covers other customers than were shown; check them, and try again")
	}
	return nil
}

// Erase removes the names, addresses and payloads of a subject's or a buyer's customers, and
// the labels of a subject's holders. It keeps ids and access. Whatever arrives for them later is stripped too. It is
// safe to repeat, which also finishes one that was cut short.
func (l *Ledger) Erase(ctx context.Context, r EraseRequest, actor string) (Erasure, error) {
	e := Erasure{Subject: r.Subject}
	customers, err := l.ToErase(ctx, r)
	if err := errors.Join(err, fault.CheckOptionalReason(r.Reason)); err != nil {
		return e, err
	}
	origin := Origin{Source: store.FromOperator, Actor: actor, Reason: r.Reason}
	if r.Buyer == "" {
		customers, e.Labels, err = l.markErased(ctx, r, origin)
	} else {
		err = r.check(customers)
	}
	if err != nil {
		return e, err
	}
	e.Payloads, err = l.eraseMentions(ctx, cmp.Or(r.Subject, billing.EmailIn(r.Buyer)), customers)
	if err != nil {
		return e, err
	}
	inStores, err := l.eraseStorePayloads(ctx, r.Subject)
	if err != nil {
		return e, err
	}
	e.Payloads += inStores
	for _, c := range customers {
		var payloads int
		var labels int64
		err := l.transact(ctx, c.Connection, origin, func(ctx context.Context, w *write) (err error) {
			payloads, err = w.eraseCustomer(ctx, c.ID)
			if err == nil && r.Buyer != "" {
				err = w.recordErasure(ctx, c.ID)
			}
			if err == nil {
				labels, err = w.eraseLabels(ctx, c.ID)
			}
			return err
		})
		if err != nil {
			return e, err
		}
		e.Customers, e.Payloads, e.Labels = e.Customers+1, e.Payloads+payloads, e.Labels+labels
	}
	if err := l.db.Scrub(ctx); err != nil || r.Buyer == "" || e.Customers > 0 {
		return e, err
	}
	if e.Payloads == 0 {
		return e, fault.New(fault.NotFound, unknownBuyer,
			"nothing was erased: no customer has this email, and no event without a customer holds it; check its spelling, unless it was erased before")
	}
	return e, l.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.SaveEntry(ctx, origin.erasure("")) })
}

func (o Origin) erasure(subject string) store.Entry {
	return store.Entry{Source: o.Source, Action: "erase", Subject: subject, Actor: o.Actor, Reason: o.Reason}
}

// markErased returns the subject's customers as of the mark. One who turns up later is erased
// by the write that brings them.
func (l *Ledger) markErased(ctx context.Context, r EraseRequest, origin Origin) (customers []store.Customer, labels int64, err error) {
	err = l.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return l.Amend(ctx, tx, []string{r.Subject}, func(subjects []store.Subject, _ *store.Revision) (err error) {
			customers, err = l.customersOfSubject(ctx, tx.Queries, r.Subject)
			if err := cmp.Or(err, r.check(customers)); err != nil {
				return err
			}
			subjects[0].ErasedAt = tx.Now
			labels, err = tx.EraseLabels(ctx, r.Subject)
			if err != nil {
				return err
			}
			return tx.SaveEntry(ctx, origin.erasure(r.Subject))
		})
	})
	return customers, labels, err
}

// recordErasure puts a buyer's erasure in the history of their purchases, for want of a subject.
func (w *write) recordErasure(ctx context.Context, customer string) error {
	entry := store.Entry{Action: "erase", CustomerID: customer}
	err := w.adoptOfCustomer(ctx, customer, MayBePurchase)
	for _, r := range w.rows {
		w.record(r, entry)
	}
	if len(w.rows) == 0 {
		w.record(nil, entry)
	}
	return err
}

// eraseMentions finds a person's events among those that name no customer: by their subject or
// their addresses, as in a checkout from before the customer existed, or by
// the order that a dispute is about.
func (l *Ledger) eraseMentions(ctx context.Context, name string, customers []store.Customer) (erased int, err error) {
	var marks [][]byte
	if name != "" {
		marks = append(marks, bytes.ToLower([]byte(strconv.Quote(name))))
	}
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
