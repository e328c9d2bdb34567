package emulator

import (
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// State is all that the emulator holds. Its lists are oldest first.
type State struct {
	Checkouts     []Checkout     `json:"checkouts"`
	Subscriptions []Subscription `json:"subscriptions"`
	Orders        []Order        `json:"orders"`
	Webhooks      Webhooks       `json:"webhooks"`
}

// A Sale is what checkouts, subscriptions and orders have in common.
type Sale struct {
	ID                 string `json:"id"`
	Status             string `json:"status"`
	ProductID          string `json:"product_id"`
	ProductName        string `json:"product_name"`
	Quantity           int    `json:"quantity,omitempty"`
	CustomerID         string `json:"customer_id,omitempty"`
	ExternalCustomerID string `json:"external_customer_id,omitempty"`
}

// A Checkout is paid on the page at URL, or by [Emulator.Pay].
type Checkout struct {
	Sale
	URL string `json:"url"`
}

// A Subscription has Polar's status.
type Subscription struct {
	Sale
	PeriodEnd         time.Time `json:"current_period_end"`
	CancelAtPeriodEnd bool      `json:"cancel_at_period_end"`
}

// An Order is one payment. Its amounts are in US cents.
type Order struct {
	Sale
	SubscriptionID string `json:"subscription_id,omitempty"`
	Amount         int64  `json:"amount"`
	RefundedAmount int64  `json:"refunded_amount"`
	// Dispute is the outcome of the latest one, which Polar's order does not show.
	Dispute string `json:"dispute,omitempty"`
}

// State returns what the emulator holds now.
func (e *Emulator) State() State {
	state := State{Checkouts: []Checkout{}, Subscriptions: []Subscription{}, Orders: []Order{}, Webhooks: e.outbox.status()}
	for _, c := range e.polar.Checkouts() {
		sale := Sale{c.ID, c.Status, c.ProductID, e.products[c.ProductID].Name, c.Quantity, c.CustomerID, c.ExternalCustomerID}
		state.Checkouts = append(state.Checkouts, Checkout{sale, c.URL})
	}
	for _, s := range e.polar.Subscriptions() {
		state.Subscriptions = append(state.Subscriptions, e.subscription(s))
	}
	disputes := e.disputes()
	for _, o := range e.polar.Orders() {
		state.Orders = append(state.Orders, e.order(o, disputes))
	}
	return state
}

func (e *Emulator) subscription(s polarfake.Subscription) Subscription {
	sale := Sale{s.ID, s.Status, s.ProductID, e.products[s.ProductID].Name, s.Quantity, s.CustomerID, s.ExternalCustomerID}
	return Subscription{sale, s.PeriodEnd, s.CancelAtPeriodEnd}
}

func (e *Emulator) order(o polarfake.Order, disputes map[string]string) Order {
	sale := Sale{o.ID, o.Status, o.ProductID, e.products[o.ProductID].Name, o.Quantity, o.CustomerID, o.ExternalCustomerID}
	return Order{sale, o.SubscriptionID, o.NetAmount, o.RefundedAmount, disputes[o.ID]}
}

// disputes returns the latest outcome by order.
func (e *Emulator) disputes() map[string]string {
	outcomes := map[string]string{}
	for _, d := range e.polar.Disputes() {
		outcomes[d.OrderID] = d.Status
	}
	return outcomes
}
