package emulator

import (
	"cmp"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// State is all that the emulator holds, in the same words for every provider. Its lists
// are by connection, oldest first.
type State struct {
	Checkouts     []Checkout     `json:"checkouts"`
	Subscriptions []Subscription `json:"subscriptions"`
	Orders        []Order        `json:"orders"`
	Webhooks      Webhooks       `json:"webhooks"`
	// Now is the emulator's time.
	Now time.Time `json:"now"`
}

// A Sale is what checkouts, subscriptions and orders have in common.
type Sale struct {
	ID          string    `json:"id"`
	Connection  string    `json:"connection"`
	CreatedAt   time.Time `json:"created_at"`
	Status      string    `json:"status"`
	ProductID   string    `json:"product_id"`
	ProductName string    `json:"product_name"`
	// Quantity is zero for one of a product that has no seats.
	Quantity           int64  `json:"quantity,omitempty"`
	CustomerID         string `json:"customer_id,omitempty"`
	ExternalCustomerID string `json:"external_customer_id,omitempty"`
	Email              string `json:"email,omitempty"`
	// Months is the product's interval, and zero for a one-time product.
	Months int `json:"interval_months,omitempty"`
	// FamilyShared marks what a relative has paid for.
	FamilyShared bool `json:"family_shared,omitempty"`
	// Acknowledged is there for a subscription or a one-time order, in a store that wants to hear of its delivery.
	Acknowledged *bool `json:"acknowledged,omitempty"`
}

// A Checkout is paid on the page at URL, or by [Emulator.Pay].
type Checkout struct {
	Sale
	URL string `json:"url"`
	// Amount is the price in US cents, which is due after any trial.
	Amount    int64 `json:"amount"`
	TrialDays int   `json:"trial_days,omitempty"`
}

// A Subscription is trialing, active, past_due, paused or canceled.
type Subscription struct {
	Sale
	// Amount is a period's price, in US cents.
	Amount            int64     `json:"amount"`
	PeriodEnd         time.Time `json:"current_period_end"`
	CancelAtPeriodEnd bool      `json:"cancel_at_period_end"`
	// RetriesUntil is when one that is past due will end, unless it is paid.
	RetriesUntil time.Time `json:"retries_until,omitzero"`
	EndedAt      time.Time `json:"ended_at,omitzero"`

	// The rest is for app stores. One that is past due gives access until GraceUntil, and is OnHold from then.
	GraceUntil       time.Time `json:"grace_until,omitzero"`
	OnHold           bool      `json:"on_hold,omitempty"`
	PauseAtPeriodEnd bool      `json:"pause_at_period_end,omitempty"`
	Prepaid          bool      `json:"prepaid,omitempty"`
	// NextProductID is that of a change which waits for the renewal.
	NextProductID string `json:"next_product_id,omitempty"`
}

// An Order is one payment. Its amounts are in US cents.
type Order struct {
	Sale
	SubscriptionID string `json:"subscription_id,omitempty"`
	// Reason is "purchase", "subscription", "renewal", "change", "top_up" or "resubscription".
	Reason         string `json:"reason"`
	Amount         int64  `json:"amount"`
	RefundedAmount int64  `json:"refunded_amount"`
	// Dispute is the outcome of the latest one.
	Dispute books.Status `json:"dispute,omitempty"`
	// The period is the subscription's at the time.
	PeriodStart time.Time `json:"period_start,omitzero"`
	PeriodEnd   time.Time `json:"period_end,omitzero"`
}

// State returns what the emulator holds now.
func (e *Emulator) State() State {
	state := State{Checkouts: []Checkout{}, Subscriptions: []Subscription{}, Orders: []Order{}, Webhooks: e.outbox.status(), Now: e.clock.now().UTC()}
	for _, a := range e.accounts {
		v := view{a, a.State()}
		for _, c := range v.Checkouts {
			// The books have one behind each sale in a store too.
			if !a.setup.IsStore() {
				state.Checkouts = append(state.Checkouts, v.checkout(c))
			}
		}
		for _, s := range v.Subscriptions {
			state.Subscriptions = append(state.Subscriptions, v.subscription(s))
		}
		for _, p := range v.Payments {
			state.Orders = append(state.Orders, v.order(p))
		}
	}
	return state
}

// A view is one account at one moment.
type view struct {
	account *account
	books.State
}

func (v view) sale(r books.Record, status string, item books.Item, customerID string) Sale {
	buyer, _ := books.ByID(v.Customers, customerID)
	if item.Pricing == books.Flat && item.Quantity == 1 {
		item.Quantity = 0
	}
	sale := Sale{
		ID: r.ID, Connection: v.account.Name, CreatedAt: r.Created, Status: status, ProductID: item.ID, ProductName: item.Name, Quantity: item.Quantity,
		CustomerID: buyer.ID, ExternalCustomerID: buyer.ExternalID, Email: buyer.Email, Months: item.Months,
	}
	if v.account.setup.IsStore() {
		// A store tells no address.
		sale.Email = ""
	}
	if ids, acknowledged := v.account.Succession(r.ID); len(ids) > 0 {
		sale.Acknowledged = &acknowledged
	}
	return sale
}

func (v view) checkout(c books.Checkout) Checkout {
	sale := v.sale(c.Record, string(c.StatusAt(v.Now)), c.Items[0], c.Customer)
	sale.ExternalCustomerID, sale.Email = c.ExternalID, cmp.Or(sale.Email, c.Email)
	return Checkout{sale, c.URL, books.Total(c.Items), int(c.Trial / (24 * time.Hour))}
}

func (v view) subscription(s books.Subscription) Subscription {
	shown := Subscription{
		Sale:      v.sale(s.Record, string(s.Status), s.Items[0], s.Customer.ID),
		Amount:    books.Total(s.Items),
		PeriodEnd: s.PeriodEnd, CancelAtPeriodEnd: s.Scheduled == books.Cancel || s.EndedBy == books.Expire,
		GraceUntil: s.GraceUntil, OnHold: s.Held, PauseAtPeriodEnd: s.Scheduled == books.PauseLater, Prepaid: s.Prepaid && s.Scheduled == books.Cancel,
	}
	shown.FamilyShared = s.Shared
	if next := s.NextItems()[0]; v.account.setup.IsStore() && next.ID != shown.ProductID {
		shown.NextProductID = next.ID
	}
	switch s.Status {
	case books.PastDue:
		shown.RetriesUntil = s.PastDueAt.Add(v.account.setup.Retries)
	case books.Ended:
		shown.EndedAt = s.StatusAt
	default:
	}
	return shown
}

var reasons = map[books.Verb]string{
	books.Buy: "purchase", books.Subscribe: "subscription", books.Renew: "renewal", books.ChangePlan: "change",
	books.TopUp: "top_up", books.Reinstate: "resubscription",
}

func (v view) order(p books.Payment) Order {
	latest, _ := books.Nth(p.Disputes, len(p.Disputes))
	shown := Order{
		Sale: v.sale(p.Record, p.Standing(), p.Items[0], p.Customer.ID), SubscriptionID: p.Subscription.ID, Reason: reasons[p.Cause],
		Amount: p.Total, RefundedAmount: p.Refunded(), Dispute: latest.Status, PeriodStart: p.PeriodStart, PeriodEnd: p.PeriodEnd,
	}
	shown.FamilyShared = p.Shared
	return shown
}
