package books

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Customer is a buyer.
type Customer struct {
	Record
	Name, Email string
	// ExternalID is the seller's own id for them. FirstExternalID is the one that they began with.
	ExternalID, FirstExternalID string
	// Team turns true for good with the first purchase of seats.
	Team      bool
	DeletedAt time.Time
}

// CustomerLinked returns the customer who has an external id, and is not deleted.
func (s State) CustomerLinked(externalID string) (Customer, bool) {
	c, ok := Nth(s.Customers, s.Linked[externalID])
	return c, ok && c.DeletedAt.IsZero()
}

// CustomerAt is CustomerLinked for an email address.
func (s State) CustomerAt(email string) (Customer, bool) {
	return Nth(s.Customers, 1+slices.IndexFunc(s.Customers, func(c Customer) bool { return strings.EqualFold(c.Email, email) && c.DeletedAt.IsZero() }))
}

// AddCustomer makes a customer ahead of any checkout, from its Name, Email and ExternalID.
func (a *Account) AddCustomer(c Customer) (added Customer, err error) {
	a.Locked(func(d *Desk) { added, err = d.AddCustomer(c) })
	return added, err
}

// AddCustomer is the account's.
func (d *Desk) AddCustomer(c Customer) (Customer, error) {
	if _, taken := d.CustomerLinked(c.ExternalID); taken {
		return c, refuse("another customer has the external id %q", c.ExternalID)
	}
	c = d.newCustomer(c)
	d.commit(Occurrence{Verb: Register, Customer: &c, Greets: true})
	return c, nil
}

func (d *Desk) newCustomer(c Customer) Customer {
	c.Record, c.FirstExternalID = d.record(OfCustomer), c.ExternalID
	if c.Email == "" {
		c.Name, c.Email = cmp.Or(c.Name, fmt.Sprintf("Buyer %d", c.N)), fmt.Sprintf("buyer%d@example.com", c.N)
	}
	return c
}

// LinkCustomer gives an external id to a customer who has none. Their purchases show it
// from then on, with no event or new version.
func (a *Account) LinkCustomer(id, externalID string) error {
	return a.onCustomer(id, func(d *Desk, c Customer) error {
		if _, taken := d.CustomerLinked(externalID); taken || c.ExternalID != "" {
			return refuse("the customer has an external id, or another has %q", externalID)
		}
		c.ExternalID = externalID
		d.commit(Occurrence{Verb: Link, Customer: &c})
		return nil
	})
}

// DeleteCustomer ends their running subscriptions, and leaves the rest alone.
func (a *Account) DeleteCustomer(id string) error {
	return a.onCustomer(id, func(d *Desk, c Customer) error {
		c.DeletedAt = d.Now
		d.commit(Occurrence{Verb: Delete, Customer: &c})
		for _, s := range d.Subscriptions {
			if s.Customer.N == c.N && s.Running() {
				d.End(s)
			}
		}
		return nil
	})
}

func (a *Account) onCustomer(id string, do func(*Desk, Customer) error) (err error) {
	a.Locked(func(d *Desk) {
		err = ErrNotFound
		if c, ok := ByID(d.Customers, id); ok && c.DeletedAt.IsZero() {
			err = do(d, c)
		}
	})
	return err
}

func (s State) subscribes(c Customer) bool {
	return slices.ContainsFunc(s.Subscriptions, func(sub Subscription) bool { return sub.Customer.N == c.N && sub.Running() })
}

// Portal lets one customer manage their billing.
type Portal struct {
	Record
	Customer       Ref
	URL, ReturnURL string
	// ExpiresAt is on the real clock, so that moving time does not close an open tab.
	ExpiresAt time.Time
}

// OpenPortal makes a link that lasts an hour.
func (d *Desk) OpenPortal(c Customer, returnURL string) Portal {
	p := Portal{Record: d.record(OfPortal), Customer: c.Ref, ReturnURL: returnURL, ExpiresAt: d.opts.RealNow().Add(time.Hour)}
	p.URL = d.opts.BaseURL + d.dialect.Link(OfPortal, p.Record)
	d.Portals = append(d.Portals, p)
	return p
}
