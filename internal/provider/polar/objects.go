package polar

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// These types leave out the legacy fields (user_id, price, an order's amount) that version 2027-01 drops.

type record struct {
	ID         string     `json:"id"`
	CreatedAt  *time.Time `json:"created_at"`
	ModifiedAt *time.Time `json:"modified_at"`
}

// version is modified_at, which is null until the object's first update.
func (r record) version(in provider.Reading) time.Time {
	return provider.UTC(cmp.Or(r.ModifiedAt, r.CreatedAt, &in.EventTime))
}

type customer struct {
	record
	ExternalID provider.Exact `json:"external_id"`
	Email      string         `json:"email"`
	Name       string         `json:"name"`
}

func (c *customer) Translate(in provider.Reading) billing.Observation {
	version := c.version(in)
	return billing.Observation{Customer: billing.Customer{
		ID: c.ID, ExternalID: billing.NewEvidence(string(c.ExternalID), version), Version: version, Name: c.Name, Email: c.Email,
	}}
}

// bought is an object that belongs to a customer, who may be nested in it.
type bought struct {
	record
	Status     string    `json:"status"`
	CustomerID string    `json:"customer_id"`
	Customer   *customer `json:"customer"`
}

func (b *bought) buyer(in provider.Reading) billing.Customer {
	var c billing.Customer
	if b.Customer != nil {
		c = b.Customer.Translate(in).Customer
	}
	c.ID = cmp.Or(b.CustomerID, c.ID)
	return c
}

// sale is what subscriptions and orders have in common.
type sale struct {
	bought
	CheckoutID string            `json:"checkout_id"`
	Metadata   provider.Metadata `json:"metadata"`
	ProductID  string            `json:"product_id"`
	Product    struct {
		ID          string `json:"id"`
		Name        string `json:"name"`
		IsRecurring *bool  `json:"is_recurring"`
	} `json:"product"`
	Seats *int64 `json:"seats"`
	Units *int64 `json:"units"`
}

func (s *sale) facts(in provider.Reading) billing.Facts {
	f := billing.Facts{CustomerID: s.buyer(in).ID, CheckoutID: s.CheckoutID, Reference: s.Metadata.Reference()}
	f.Metadata, f.MetadataInvalid = s.Metadata.Subject(in.MetadataKey, s.version(in))
	return f
}

// items reads what is in force; a change in pending_update is not yet.
func (s *sale) items() []billing.Item {
	product := cmp.Or(s.ProductID, s.Product.ID)
	if product == "" {
		return nil
	}
	return []billing.Item{{Product: product, Quantity: *cmp.Or(s.Seats, s.Units, new(int64(1)))}}
}

type subscription struct {
	sale
	StartedAt         *time.Time  `json:"started_at"`
	PeriodStart       *time.Time  `json:"current_period_start"`
	PeriodEnd         *time.Time  `json:"current_period_end"`
	CancelAtPeriodEnd bool        `json:"cancel_at_period_end"`
	PauseAtPeriodEnd  bool        `json:"pause_at_period_end"`
	EndsAt            *time.Time  `json:"ends_at"`
	EndedAt           *time.Time  `json:"ended_at"`
	PastDueAt         *time.Time  `json:"past_due_at"`
	Prices            []priceKind `json:"prices"`
	// Amount is for all seats, after any discount.
	Amount        *int64 `json:"amount,omitzero"`
	Currency      string `json:"currency,omitzero"`
	Interval      string `json:"recurring_interval,omitzero"`
	IntervalCount int    `json:"recurring_interval_count,omitzero"`
}

type priceKind struct {
	AmountType string `json:"amount_type"`
}

// owedForNone is true of a fixed or a metered price, beside one by the seat or the unit.
func (p priceKind) owedForNone() bool {
	return p.AmountType != "seat_based" && p.AmountType != "unit_based"
}

// The status "canceled" means ended; a cancellation at period end stays "active".
var subscriptionStatuses = provider.Statuses{
	"trialing": billing.Trialing, "active": billing.Active, "past_due": billing.PastDue, "paused": billing.Paused,
	"canceled": billing.Ended, "unpaid": billing.Ended, "trial_ended": billing.Ended,
	"incomplete": billing.NeverPaid, "incomplete_expired": billing.NeverPaid,
}

func (s *subscription) Translate(in provider.Reading) billing.Observation {
	state := billing.State{
		Status: subscriptionStatuses.Of(s.Status), ProviderStatus: s.Status,
		// No end is final: Polar's staff can reinstate a subscription, and a buyer can
		// reactivate a trial that has ended.
		Final: s.Status == "incomplete_expired",
		Items: s.items(), StartedAt: provider.UTC(s.StartedAt),
		PeriodStart: provider.UTC(s.PeriodStart), PeriodEnd: provider.UTC(s.PeriodEnd),
		EndsAt: provider.UTC(cmp.Or(s.EndedAt, s.EndsAt)),
	}
	state.Rate = billing.Rate{Currency: s.Currency, Interval: s.Interval}
	if s.Interval != "" {
		state.Rate.Count = max(s.IntervalCount, 1)
	}
	if s.Amount != nil && s.Currency != "" {
		state.Rate.Amount, state.Rate.Priced = *s.Amount, true
	}
	for i, item := range state.Items {
		state.Items[i].Empty = item.Quantity == 0 && !slices.ContainsFunc(s.Prices, priceKind.owedForNone)
	}
	if s.CancelAtPeriodEnd && state.EndsAt.IsZero() {
		state.EndsAt = state.PeriodEnd
	}
	if s.PauseAtPeriodEnd {
		state.PausesAt = state.PeriodEnd
	}
	if state.Status == billing.PastDue {
		state.PastDueAt = provider.UTC(s.PastDueAt)
	}
	return billing.Observation{Customer: s.buyer(in), Copies: []billing.Copy{{
		Ref: billing.Ref{Kind: billing.Subscription, ID: s.ID}, Version: s.version(in), State: &state, Facts: s.facts(in),
	}}}
}

type order struct {
	sale
	BillingReason  string `json:"billing_reason"`
	SubscriptionID string `json:"subscription_id"`
	Subscription   *sale  `json:"subscription"`
	Currency       string `json:"currency"`
	Total          int64  `json:"total_amount"`
	Tax            int64  `json:"tax_amount"`
	AppliedBalance int64  `json:"applied_balance_amount"`
	Refunded       int64  `json:"refunded_amount"`
	RefundedTax    int64  `json:"refunded_tax_amount"`
}

// Only the status says whether an order is refunded. Its "paid" flag stays true
// after a refund, and an order of 0 has always had all of its amount refunded.
var orderStatuses = provider.Statuses{
	"draft": billing.Pending, "pending": billing.Pending, "void": billing.Void,
	"paid": billing.Paid, "partially_refunded": billing.PartiallyRefunded, "refunded": billing.Refunded,
}

func (o *order) Translate(in provider.Reading) billing.Observation {
	facts := o.facts(in)
	facts.Title = fmt.Sprintf("%.200s", o.Product.Name)
	facts.SubscriptionID = o.SubscriptionID
	if o.Subscription != nil {
		facts.SubscriptionID = cmp.Or(o.SubscriptionID, o.Subscription.ID)
	}
	switch recurring := o.Product.IsRecurring; {
	case facts.SubscriptionID != "" || strings.HasPrefix(o.BillingReason, "subscription_"):
		facts.Billing = billing.Recurring
	case o.BillingReason == "purchase" || recurring != nil && !*recurring:
		facts.Billing = billing.OneTime
	}
	copies := []billing.Copy{{
		Ref: billing.Ref{Kind: billing.Order, ID: o.ID}, Version: o.version(in), Facts: facts,
		State: &billing.State{
			Status: orderStatuses.Of(o.Status), ProviderStatus: o.Status,
			Items: o.items(), StartedAt: provider.UTC(o.CreatedAt), Refunded: o.Refunded + o.RefundedTax,
			Money: billing.Money{Amount: max(0, o.Total+o.AppliedBalance), Currency: o.Currency}, Tax: o.Tax, Credit: -o.AppliedBalance,
		},
	}}
	if facts.SubscriptionID != "" {
		nested := billing.Facts{}
		if o.Subscription != nil {
			nested = o.Subscription.facts(in)
		}
		nested.CustomerID = cmp.Or(nested.CustomerID, facts.CustomerID)
		copies = append(copies, billing.Copy{Ref: billing.Ref{Kind: billing.Subscription, ID: facts.SubscriptionID}, Facts: nested})
	}
	return billing.Observation{Customer: o.buyer(in), Copies: copies}
}

// adjustment is what refunds and disputes have in common.
type adjustment struct {
	bought
	OrderID  string `json:"order_id"`
	Amount   int64  `json:"amount"`
	Tax      int64  `json:"tax_amount"`
	Currency string `json:"currency"`
}

func (a *adjustment) as(kind billing.Kind, statuses provider.Statuses, in provider.Reading) billing.Observation {
	buyer := a.buyer(in)
	return billing.Observation{Customer: buyer, Copies: []billing.Copy{{
		Ref: billing.Ref{Kind: kind, ID: a.ID}, Version: a.version(in),
		Facts: billing.Facts{CustomerID: buyer.ID, OrderID: a.OrderID},
		State: &billing.State{
			Status: statuses.Of(a.Status), ProviderStatus: a.Status,
			Money: billing.Money{Amount: a.Amount + a.Tax, Currency: a.Currency},
		},
	}}}
}

type refund struct{ adjustment }

var refundStatuses = provider.Statuses{
	"pending": billing.Pending, "succeeded": billing.Succeeded, "failed": billing.Failed, "canceled": billing.Failed,
}

func (r *refund) Translate(in provider.Reading) billing.Observation {
	return r.as(billing.Refund, refundStatuses, in)
}

type dispute struct{ adjustment }

// A prevented dispute was settled by a refund, which the order then shows.
var disputeStatuses = provider.Statuses{
	"early_warning": billing.Open, "needs_response": billing.Open, "under_review": billing.Open,
	"prevented": billing.Won, "won": billing.Won, "lost": billing.Lost,
}

func (d *dispute) Translate(in provider.Reading) billing.Observation {
	return d.as(billing.Dispute, disputeStatuses, in)
}
