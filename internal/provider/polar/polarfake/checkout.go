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
	// Quantity is the seats or units, by the product's pricing. The default is one.
	Quantity int
	// Trial is the length of a subscription's free trial.
	Trial    time.Duration
	Metadata Metadata
}

// A checkout lives only as long as the action that completes it.
type checkout struct {
	id                    id
	createdAt, modifiedAt instant
	status                string
	externalCustomerID    string
	customer              *customer
	product               *product
	quantity              int
	trialEnd              instant
	metadata              Metadata
}

// Subscribe completes a checkout of a recurring product. The subscription is
// born active or trialing, with a paid first order.
func (f *Fake) Subscribe(in Checkout) (created Subscription, err error) {
	err = f.act(func() error {
		c, err := f.checkCheckout(in, true)
		if err != nil {
			return err
		}
		f.confirm(c)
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
		f.succeed(c, "subscription_create", s)
		created = s.snapshot()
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
		f.confirm(c)
		o = f.succeed(c, "purchase", nil)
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

// confirm takes a checkout from its creation to the press of the pay button.
func (f *Fake) confirm(c *checkout) {
	c.id, c.createdAt, c.status = f.newID(), f.stamp(), "open"
	f.emitCheckout(c, "checkout.created")

	customerEvent := "customer.updated"
	if c.customer == nil {
		c.customer, customerEvent = f.createCustomer(&customer{externalID: c.externalCustomerID}), "customer.created"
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
	c.status = "succeeded"
	f.emitCheckout(c, "checkout.updated")
	return o
}
