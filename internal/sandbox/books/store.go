package books

import "time"

// Store is the Dialect of an app store.
type Store interface {
	// Proof returns what the buyer's device holds of a purchase, and false for an id that is none's.
	Proof(s State, purchase string) (Proof, bool)
}

// Proof is what an app hands to its server after a purchase or a restore.
type Proof struct {
	SignedTransaction string `json:"signed_transaction,omitempty"`
	PurchaseToken     string `json:"purchase_token,omitempty"`
	ProductType       string `json:"product_type,omitempty"`
}

// IsStore reports whether the provider is an app store.
func (s Setup) IsStore() bool { return s.StoreKeys != nil }

// Proof returns the proof of a purchase as it is now, given the id that Sell returned.
func (a *Account) Proof(purchase string) (proof Proof, err error) {
	a.Locked(func(d *Desk) {
		store, ok := d.dialect.(Store)
		if !ok {
			err = refuse("%s is no app store", d.dialect.Setup().Name)
		} else if proof, ok = store.Proof(d.State, purchase); !ok {
			err = ErrNotFound
		}
	})
	return proof, err
}

// StoreToken returns the one that the app passed with a sale, given its checkout.
func (s State) StoreToken(checkout Ref) string {
	c, _ := Nth(s.Checkouts, checkout.N)
	return c.StoreToken
}

// Token returns the bearer token that the account's API takes.
func (d *Desk) Token() string { return d.opts.Token }

// RealNow returns the time by which signatures are judged.
func (d *Desk) RealNow() time.Time { return d.opts.RealNow() }

// Acknowledging is a Store that wants each purchase acknowledged, and makes a new one of each change.
type Acknowledging interface {
	// Succession returns the ids that a purchase has had, oldest first, and whether the newest is acknowledged.
	Succession(s State, purchase string) (ids []string, acknowledged bool)
}

// Succession is the dialect's, given the id that Sell returned. There are no ids where it is not Acknowledging.
func (a *Account) Succession(purchase string) (ids []string, acknowledged bool) {
	a.Locked(func(d *Desk) {
		if dialect, ok := d.dialect.(Acknowledging); ok {
			ids, acknowledged = dialect.Succession(d.State, purchase)
		}
	})
	return ids, acknowledged
}
