package ledger

import (
	"context"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// maxNamesakes bounds the customers who share one email.
const maxNamesakes = 10_000

// Buyer is who paid for a purchase, in their own words. It is empty where the
// provider has not said, and once erased.
type Buyer struct {
	Name, Email string
	Erased      bool
}

// Buyer returns a purchase's buyer. id is Paidup's or the provider's.
func (l *Ledger) Buyer(ctx context.Context, id string) (Buyer, error) {
	found, err := l.findObjects(ctx, id)
	if err != nil || len(found) != 1 {
		return Buyer{}, err
	}
	return l.Customer(ctx, found[0].Connection, found[0].Facts.CustomerID)
}

// Customer returns the buyer behind the provider's id for a customer.
func (l *Ledger) Customer(ctx context.Context, connection, id string) (Buyer, error) {
	c, err := l.db.Customer(ctx, connection, id)
	return BuyerOf(c), err
}

// BuyerOf returns what is known of a customer.
func BuyerOf(c store.Customer) Buyer {
	return Buyer{Name: c.Name, Email: c.Email, Erased: !c.ErasedAt.IsZero()}
}

// NamesBuyer reports whether a text that was given as a subject is none that Paidup has
// seen, and is an email or Paidup's id for a purchase.
func (l *Ledger) NamesBuyer(ctx context.Context, text string) (bool, error) {
	_, purchase := ids.Purchase.Parse(text)
	valid := billing.CheckSubject(text) == nil
	if !valid || !purchase && billing.EmailIn(text) == "" {
		return false, nil
	}
	if known, err := l.db.Knows(ctx, text); err != nil || known {
		return false, err
	}
	if purchase {
		found, err := l.findObjects(ctx, text)
		return len(found) > 0, err
	}
	return true, nil
}

// customersOf returns the customers who have an email, or the one behind a customer's or
// a purchase's id.
func (l *Ledger) customersOf(ctx context.Context, buyer string) ([]store.Customer, error) {
	if email := billing.EmailIn(buyer); email != "" {
		return l.db.CustomersByEmail(ctx, email, maxNamesakes)
	}
	id := strings.TrimSpace(buyer)
	found, err := l.customersByID(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fault.New(fault.NotFound, unknownBuyer, "%.80q leads to no customer; give the buyer's email, or the id of their customer or of a purchase. An app store names no customer: erase the purchase's subject", id)
	case len(found) > 1:
		return nil, fault.New(fault.Conflict, "ambiguous_id", "%.80q leads to several customers; give the buyer's email, or Paidup's id for their purchase", id)
	}
	return found, nil
}

func (l *Ledger) customersByID(ctx context.Context, id string) (found []store.Customer, err error) {
	objects, err := l.findObjects(ctx, id)
	if err != nil || !provider.ValidID(id) {
		return nil, err
	}
	revision, err := l.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	type key struct{ connection, id string }
	var keys []key
	for connection := range revision.Connections {
		keys = append(keys, key{connection, id})
	}
	for _, o := range objects {
		if k := (key{o.Connection, o.Facts.CustomerID}); k.id != "" && !slices.Contains(keys, k) {
			keys = append(keys, k)
		}
	}
	for _, k := range keys {
		c, err := l.db.Customer(ctx, k.connection, k.id)
		if err != nil {
			return nil, err
		}
		// A customer whose only event failed has no row.
		events, err := l.db.EventsOfCustomer(ctx, k.connection, k.id, 1)
		if err != nil {
			return nil, err
		}
		if c.Stored || len(events) > 0 {
			found = append(found, c)
		}
	}
	return found, nil
}
