package stripe

import (
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// chargeOf tells a PaymentIntent, if there is one, which order it paid for.
func chargeOf(intent link, orderID string) []billing.Copy {
	if intent.ID == "" {
		return nil
	}
	return []billing.Copy{{Ref: billing.Ref{Kind: billing.Charge, ID: intent.ID}, Facts: billing.Facts{OrderID: orderID}}}
}

func chargeState(paid billing.Money, refunded int64) *billing.State {
	status := billing.Paid
	if refunded > 0 && refunded >= paid.Amount {
		status = billing.Refunded
	} else if refunded > 0 {
		status = billing.PartiallyRefunded
	}
	return &billing.State{Status: status, ProviderStatus: string(status), Money: paid, Refunded: refunded}
}

// movement is what charges, refunds and disputes have in common. One that has no
// PaymentIntent came neither from Checkout nor from a subscription.
type movement struct {
	ID            string `json:"id"`
	Status        string `json:"status"`
	PaymentIntent link   `json:"payment_intent"`
	Amount        int64  `json:"amount"`
	Currency      string `json:"currency"`
}

func (m *movement) money() billing.Money {
	return billing.Money{Amount: m.Amount, Currency: m.Currency}
}

type charge struct {
	movement
	Customer link  `json:"customer"`
	Refunded int64 `json:"amount_refunded"`
}

func (c *charge) Translate(in provider.Reading) billing.Observation {
	if c.PaymentIntent.ID == "" {
		return billing.Observation{Customer: billing.Customer{ID: c.Customer.ID}}
	}
	customer := payer(c.Customer, c.PaymentIntent.ID)
	return billing.Observation{Customer: billing.Customer{ID: customer}, Copies: []billing.Copy{{
		Ref: billing.Ref{Kind: billing.Charge, ID: c.PaymentIntent.ID}, Version: in.EventTime,
		State: chargeState(c.money(), c.Refunded), Facts: billing.Facts{CustomerID: customer},
	}}}
}

func (m *movement) as(kind billing.Kind, status billing.Status, in provider.Reading) billing.Observation {
	if m.PaymentIntent.ID == "" {
		return billing.Observation{}
	}
	return billing.Observation{Copies: []billing.Copy{{
		Ref: billing.Ref{Kind: kind, ID: m.ID}, Version: in.EventTime, Facts: billing.Facts{ChargeID: m.PaymentIntent.ID},
		State: &billing.State{Status: status, ProviderStatus: m.Status, Final: status == billing.Failed, Money: m.money()},
	}}}
}

type refund struct{ movement }

// A refund counts from when it is made, as it does in its charge's own total, until
// it fails. Even one that succeeded can fail, for about 30 days.
var refundStatuses = provider.Statuses{
	"pending": billing.Succeeded, "requires_action": billing.Succeeded, "succeeded": billing.Succeeded,
	"failed": billing.Failed, "canceled": billing.Failed,
}

func (r *refund) Translate(in provider.Reading) billing.Observation {
	return r.as(billing.Refund, refundStatuses.Of(r.Status), in)
}

type dispute struct{ movement }

// "warning" marks an inquiry, which takes no money. Where a dispute was prevented by
// paying the buyer back, the refund says so.
var disputeStatuses = provider.Statuses{
	"warning_needs_response": billing.Open, "warning_under_review": billing.Open, "needs_response": billing.Open, "under_review": billing.Open,
	"appeal_needs_response": billing.Open, "appeal_under_review": billing.Open,
	"warning_closed": billing.Won, "prevented": billing.Won, "won": billing.Won, "lost": billing.Lost,
}

func (d *dispute) Translate(in provider.Reading) billing.Observation {
	return d.as(billing.Dispute, disputeStatuses.Of(d.Status), in)
}
