package polarfake

import (
	"maps"
	"time"
)

// The statuses of an order.
const (
	Pending           = "pending"
	Paid              = "paid"
	PartiallyRefunded = "partially_refunded"
	Refunded          = "refunded"
	Void              = "void"
)

// An Order is the true state of an order. It does not show disputes, just as
// Polar's does not.
type Order struct {
	ID, CustomerID, ProductID string
	// ExternalCustomerID is the one that bodies show, even for a deleted customer.
	ExternalCustomerID string
	// SubscriptionID is empty on a one-time order, and CheckoutID on any that no
	// checkout made.
	SubscriptionID, CheckoutID string
	Status, BillingReason      string
	// Quantity is the seats or units bought at a checkout, and otherwise zero.
	Quantity int
	// NetAmount and RefundedAmount leave out tax.
	NetAmount, RefundedAmount int64
	Metadata                  Metadata
	CreatedAt, ModifiedAt     time.Time
}

type order struct {
	row[order]
	status, reason string
	customer       *customer
	product        *product
	subscription   *subscription // nil on a one-time order
	checkoutID     id
	metadata       Metadata
	quantity       int
	net            int64
	refund         *refund // the latest that stands
	invoiced       bool
	disputed       bool // a dispute is open or lost
}

func (o *order) snapshot() Order {
	return Order{
		ID: o.id.String(), CustomerID: o.customer.id.String(), ProductID: o.product.ID,
		ExternalCustomerID: o.customer.externalID, SubscriptionID: o.subscriptionID().String(), CheckoutID: o.checkoutID.String(),
		Status: o.status, BillingReason: o.reason, Quantity: o.quantity, NetAmount: o.net, RefundedAmount: o.refunded(),
		Metadata: maps.Clone(o.metadata), CreatedAt: o.createdAt.time(), ModifiedAt: o.modifiedAt.time(),
	}
}

// Order returns one order's true state, whatever the faults.
func (f *Fake) Order(orderID string) (Order, error) {
	return snapshotOne(f, &f.orders, orderID, (*order).snapshot)
}

// Orders returns every order's true state, oldest first.
func (f *Fake) Orders() []Order { return snapshotAll(f, &f.orders, (*order).snapshot) }

func (o *order) subscriptionID() id {
	if o.subscription == nil {
		return id{}
	}
	return o.subscription.id
}

// paid stays true after a refund, as Polar's field of that name does.
func (o *order) paid() bool { return o.status != Pending && o.status != Void }

func (f *Fake) tax(net int64) int64 { return net * f.opts.TaxPercent / 100 }

func (f *Fake) createOrder(o *order) *order {
	f.orders.insert(f, o)
	if s := o.subscription; s != nil {
		s.orders = append(s.orders, o)
	}
	f.emitOrder(o, "order.created")
	return o
}

// bill makes a pending order for a subscription.
func (f *Fake) bill(s *subscription, reason string, net int64) *order {
	return f.createOrder(&order{
		status: Pending, reason: reason, customer: s.customer, product: s.product, subscription: s, metadata: s.metadata, net: net,
	})
}

func (f *Fake) pay(o *order) {
	touch(f, o)
	o.status = Paid
	f.announcePaid(o)
}

func (f *Fake) announcePaid(o *order) {
	f.emitOrder(o, "order.updated", "order.paid")
	f.uninvoiced = append(f.uninvoiced, o)
}

func (f *Fake) generateInvoice(o *order) {
	touch(f, o)
	o.invoiced = true
	f.emitOrder(o, "order.updated")
}
