package ledger

import "context"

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
	c, err := l.db.Customer(ctx, found[0].Connection, found[0].Facts.CustomerID)
	return Buyer{Name: c.Name, Email: c.Email, Erased: !c.ErasedAt.IsZero()}, err
}
