package polarfake

import (
	"maps"
	"slices"
	"time"
)

// A Checkout is what a buyer pays for. Only ProductID is required.
type Checkout struct {
	ProductID string
	// CustomerID names the buyer. Without it the buyer is the customer with
	// ExternalCustomerID, or else a new one who is given that external id.
	CustomerID, ExternalCustomerID string
	// Quantity is the seats or units, by the product's pricing. The default is the minimum.
	Quantity int
	// Trial is the length of a subscription's free trial.
	Trial    time.Duration
	Metadata Metadata
}

type checkout struct {
	row[checkout]
	status                          string
	expiresAt                       instant
	externalCustomerID, email, name string
	customer                        *customer
	product                         *product
	quantity                        int
	least, most                     int // the buyer's choice of quantity; zero where not pinned
	trialEnd                        instant
	metadata                        Metadata
	successURL, returnURL           string
}

// Subscribe completes a checkout of a recurring product. The subscription is
// born active or trialing, with a paid first order.
func (f *Fake) Subscribe(in Checkout) (created Subscription, err error) {
	err = f.act(func() error {
		c, err := f.checkCheckout(in, true)
		if err != nil {
			return err
		}
		created = f.complete(f.open(c)).subscription.snapshot()
		return nil
	})
	return created, err
}

// Buy completes a checkout of a one-time product. The order is born paid, even
// if the product is free.
func (f *Fake) Buy(in Checkout) (Order, error) {
	var o *order
	err := f.act(func() error {
		c, err := f.checkCheckout(in, false)
		if err != nil {
			return err
		}
		o = f.complete(f.open(c))
		return nil
	})
	if err != nil {
		return Order{}, err
	}
	// Taken afterwards, since generating the invoice gives the order a new version.
	return f.Order(o.id.String())
}

func (f *Fake) checkCheckout(in Checkout, recurring bool) (*checkout, error) {
	p, err := f.findProduct(in.ProductID)
	if err != nil {
		return nil, err
	}
	buyer := f.byExternalID[in.ExternalCustomerID]
	if in.CustomerID != "" {
		if buyer, err = f.customers.find(in.CustomerID); err != nil {
			return nil, err
		}
	}
	switch {
	case recurring != (p.Interval != OneTime):
		return nil, refuse("product %q: use Subscribe for a recurring product, and Buy for a one-time one", p.ID)
	case in.Trial < 0 || in.Trial > 0 && !recurring:
		return nil, refuse("a trial needs a recurring product and a positive length")
	case buyer != nil && buyer.deletedAt != 0:
		return nil, refuse("customer %s is deleted", buyer.id)
	case buyer != nil && recurring && f.opts.OneSubscriptionEach && slices.ContainsFunc(buyer.subscriptions, (*subscription).running):
		return nil, refuse("customer %s has a running subscription, and OneSubscriptionEach is set", buyer.id)
	}
	if in.Quantity != 0 {
		if err := p.checkQuantity(in.Quantity); err != nil {
			return nil, err
		}
	}
	c := &checkout{
		externalCustomerID: in.ExternalCustomerID, customer: buyer,
		product: p, quantity: p.quantity(in.Quantity), metadata: maps.Clone(in.Metadata),
	}
	if in.Trial > 0 {
		c.trialEnd = f.now.add(in.Trial)
	}
	return c, in.Metadata.check()
}

func (f *Fake) open(c *checkout) *checkout {
	f.checkouts.insert(f, c)
	c.status, c.expiresAt = Open, c.createdAt.add(24*time.Hour)
	f.emitCheckout(c, "checkout.created")
	return c
}

// complete takes an open checkout through its payment, and returns its order.
func (f *Fake) complete(c *checkout) *order {
	f.confirm(c)
	if c.product.Interval == OneTime {
		return f.succeed(c, "purchase", nil)
	}
	s := f.subscriptions.insert(f, &subscription{
		status: Active, customer: c.customer, product: c.product, quantity: c.quantity,
		checkoutID: c.id, metadata: c.metadata, startedAt: f.now,
	})
	s.startPeriod(f.now)
	if c.trialEnd != 0 {
		s.status = Trialing
		s.endTrialAt(c.trialEnd)
	}
	c.customer.subscriptions = append(c.customer.subscriptions, s)
	f.emitSubscription(s, "subscription.created", "subscription.active", "subscription.updated")
	return f.succeed(c, "subscription_create", s)
}

// confirm is the press of the pay button.
func (f *Fake) confirm(c *checkout) {
	remember(f, c)
	customerEvent := "customer.updated"
	if c.customer == nil {
		c.customer, customerEvent = f.createCustomer(&customer{externalID: c.externalCustomerID, email: c.email, name: c.name}), "customer.created"
	} else {
		touch(f, c.customer)
	}
	c.customer.team = c.customer.team || c.product.Pricing == PerSeat

	c.modifiedAt, c.status = f.stamp(), "confirmed"
	f.emitCheckout(c, "checkout.updated")
	f.emitCustomer(c.customer, customerEvent)
}

func (f *Fake) succeed(c *checkout, reason string, s *subscription) *order {
	o := &order{
		status: Paid, reason: reason, customer: c.customer, product: c.product, subscription: s,
		checkoutID: c.id, metadata: c.metadata,
	}
	if c.trialEnd == 0 {
		o.net, o.quantity = c.product.price(c.quantity), c.quantity
	}
	f.createOrder(o)
	f.announcePaid(o)
	// Polar's own event shows the new status with the confirmation's modified_at.
	c.status = Succeeded
	f.emitCheckout(c, "checkout.updated")
	return o
}
