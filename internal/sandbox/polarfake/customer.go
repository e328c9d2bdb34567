package polarfake

import (
	"cmp"
	"time"
)

// A Customer is the true state of a customer. [Fake.AddCustomer] reads only
// ExternalID, Email and Name, all of which are optional.
type Customer struct {
	ID, ExternalID string
	Email, Name    string
	// Team turns true for good with the first purchase of seats.
	Team      bool
	DeletedAt time.Time
}

type customer struct {
	row[customer]
	externalID, email, name string
	ownerExternalID         string // the external id at creation, which the owning member took
	team                    bool
	deletedAt               instant
	subscriptions           []*subscription
}

func (c *customer) snapshot() Customer {
	return Customer{
		ID: c.id.String(), ExternalID: c.externalID, Email: c.address(), Name: c.name,
		Team: c.team, DeletedAt: c.deletedAt.time(),
	}
}

func (c *customer) address() string {
	return cmp.Or(c.email, "buyer-"+c.id.String()[:8]+"@example.com")
}

// Customer returns one customer's true state, whatever the faults.
func (f *Fake) Customer(customerID string) (Customer, error) {
	return snapshotOne(f, &f.customers, customerID, (*customer).snapshot)
}

// Customers returns every customer's true state, oldest first, deleted ones included.
func (f *Fake) Customers() []Customer { return snapshotAll(f, &f.customers, (*customer).snapshot) }

// AddCustomer creates a customer ahead of any checkout.
func (f *Fake) AddCustomer(c Customer) (added Customer, err error) {
	err = f.act(func() error {
		if f.byExternalID[c.ExternalID] != nil {
			return refuse("another customer has the external id %q", c.ExternalID)
		}
		created := f.createCustomer(&customer{externalID: c.ExternalID, email: c.Email, name: c.Name})
		f.emitCustomer(created, "customer.created")
		added = created.snapshot()
		return nil
	})
	return added, err
}

func (f *Fake) createCustomer(c *customer) *customer {
	if c.externalID != "" {
		f.byExternalID[c.externalID] = c
	}
	c.ownerExternalID = c.externalID
	return f.customers.insert(f, c)
}

// SetExternalID gives an external id to a customer who has none. Their
// subscriptions and orders show it from then on, with no event or new version.
func (f *Fake) SetExternalID(customerID, externalID string) error {
	return f.customers.act(f, customerID, func(c *customer) error {
		switch {
		case c.deletedAt != 0:
			return refuse("customer %s is deleted", c.id)
		case c.externalID != "":
			return refuse("customer %s has an external id, which cannot be changed", c.id)
		case externalID == "" || f.byExternalID[externalID] != nil:
			return refuse("the external id %q is empty or another customer's", externalID)
		}
		touch(f, c)
		c.externalID = externalID
		f.byExternalID[externalID] = c
		f.emitCustomer(c, "customer.updated")
		return nil
	})
}

// DeleteCustomer revokes the customer's running subscriptions, and leaves paused
// ones and orders alone. The external id is free for reuse, yet bodies go on
// showing it.
func (f *Fake) DeleteCustomer(customerID string) error {
	return f.customers.act(f, customerID, func(c *customer) error {
		if c.deletedAt != 0 {
			return refuse("customer %s is deleted already", c.id)
		}
		touch(f, c)
		c.deletedAt = f.now
		delete(f.byExternalID, c.externalID)
		f.emitCustomer(c, "customer.deleted")
		for _, s := range c.subscriptions {
			if s.running() {
				f.revoke(s, f.now)
			}
		}
		return nil
	})
}
