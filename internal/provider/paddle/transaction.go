package paddle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

type transaction struct {
	sale
	Origin string `json:"origin"`
	// SubscriptionID is still null when a subscription's first payment is "paid".
	SubscriptionID string    `json:"subscription_id"`
	Currency       string    `json:"currency_code"`
	BilledAt       time.Time `json:"billed_at"`
	Payments       []struct {
		CapturedAt time.Time `json:"captured_at"`
	} `json:"payments"`
	Details struct {
		Totals totals `json:"totals"`
		Lines  []line `json:"line_items"`
	} `json:"details"`
	// Customer is there only in a read that includes it.
	Customer customer `json:"customer,omitzero"`
}

// line is what an adjustment points at. It shares only its price with its item.
type line struct {
	ID      string `json:"id"`
	PriceID string `json:"price_id"`
	Totals  totals `json:"totals"`
	Product struct {
		Name string `json:"name"`
	} `json:"product"`
}

// No status shows a refund.
var transactionStatuses = provider.Statuses{
	"billed": billing.Pending, "past_due": billing.Pending, "canceled": billing.Void, "paid": billing.Paid, "completed": billing.Paid,
}

// checkedOut is true of a transaction that a buyer paid or the seller made, as
// opposed to one that a subscription caused.
func (t *transaction) checkedOut() bool { return t.Origin == "web" || t.Origin == "api" }

func (t *transaction) recurs() bool {
	return slices.ContainsFunc(t.Items, func(i item) bool { return i.Price.Cycle != nil })
}

// Translate dates the copy by the event, since updated_at can stand still and run backwards.
func (t *transaction) Translate(in provider.Reading) billing.Observation {
	buyer := t.Customer.Translate(in).Customer
	if buyer.Email == "" {
		buyer = billing.Customer{}
	}
	buyer.ID, buyer.ExternalID = t.CustomerID, t.CustomData.TestSubject(t.CustomerID, in.EventTime)
	// Until it is billed, its items and its customer can change, and a card that is
	// declined leaves it "ready".
	if t.Status == "draft" || t.Status == "ready" || t.Status == "canceled" && t.BilledAt.IsZero() {
		return billing.Observation{Customer: billing.Customer{ID: t.CustomerID}}
	}

	state := t.state(transactionStatuses)
	state.Final, state.Items = t.Status == "completed" || t.Status == "canceled", t.oneTimeItems()
	state.StartedAt = cmp.Or(t.capturedAt(), t.BilledAt, t.CreatedAt).UTC()
	sums := t.Details.Totals
	state.Money = billing.Money{Amount: sums.GrandTotal, Currency: strings.ToLower(t.Currency)}
	state.Tax, state.Credit = sums.Tax, sums.Total-sums.GrandTotal

	facts := t.facts(in, in.EventTime)
	facts.SubscriptionID, facts.RefundsApart, facts.Title, facts.FirstPaid = t.SubscriptionID, true, t.title(), t.capturedAt()
	if len(state.Items) > 0 {
		facts.Billing = billing.OneTime
	} else if t.recurs() {
		facts.Billing = billing.Recurring
	}
	if t.checkedOut() {
		facts.CheckoutID, facts.Reference = t.ID, t.CustomData.Reference()
	}
	copies := []billing.Copy{{Ref: billing.Ref{Kind: billing.Order, ID: t.ID}, Version: in.EventTime, State: state, Facts: facts}}
	if t.SubscriptionID != "" {
		copies = append(copies, billing.Copy{
			Ref:   billing.Ref{Kind: billing.Subscription, ID: t.SubscriptionID},
			Facts: billing.Facts{CustomerID: t.CustomerID, CheckoutID: facts.CheckoutID, Reference: facts.Reference, LastPaid: t.paidPeriodAt()},
		})
	}
	return billing.Observation{Customer: buyer, Copies: copies}
}

// oneTimeItems are the purchase. Recurring items give access through their subscription.
func (t *transaction) oneTimeItems() (items []billing.Item) {
	lines := slices.Clone(t.Details.Lines)
	for _, i := range t.Items {
		if i.Price.Cycle != nil {
			continue
		}
		bought := i.item()
		if at := slices.IndexFunc(lines, func(l line) bool { return l.PriceID == i.Price.ID }); at >= 0 {
			bought.Line, bought.Amount = lines[at].ID, lines[at].Totals.Total
			lines = slices.Delete(lines, at, at+1)
		}
		items = append(items, bought)
	}
	return items
}

// paidPeriodAt is when the transaction paid for its subscription, or zero. Neither a
// one-time charge does, nor the transaction of 0 that changes a card.
func (t *transaction) paidPeriodAt() time.Time {
	if transactionStatuses[t.Status] != billing.Paid || !t.recurs() || t.Details.Totals.Total <= 0 {
		return time.Time{}
	}
	return cmp.Or(t.capturedAt(), t.BilledAt.UTC())
}

// capturedAt is zero where no money has been taken.
func (t *transaction) capturedAt() (at time.Time) {
	for _, p := range t.Payments {
		if p.CapturedAt.After(at) {
			at = p.CapturedAt
		}
	}
	return at.UTC()
}

func (t *transaction) title() string {
	var names []string
	for _, l := range t.Details.Lines {
		if name := l.Product.Name; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return fmt.Sprintf("%.200s", strings.Join(names, ", "))
}
