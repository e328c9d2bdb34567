package stripe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// clientReferenceKey, as subject_metadata_key, names the session's field of that
// name, where many older integrations put their user's id.
const clientReferenceKey = "client_reference_id"

// session is a Checkout Session.
type session struct {
	ID              string            `json:"id"`
	Mode            string            `json:"mode"`
	Status          string            `json:"status"`
	PaymentStatus   string            `json:"payment_status"`
	Created         seconds           `json:"created"`
	Metadata        provider.Metadata `json:"metadata"`
	ClientReference json.RawMessage   `json:"client_reference_id,omitzero"`

	Customer link `json:"customer"`
	Buyer    struct {
		Email string `json:"email"`
		Name  string `json:"name"`
	} `json:"customer_details"`
	Subscription link `json:"subscription,omitzero"`
	Invoice      link `json:"invoice,omitzero"`
	// PaymentIntent is null for an order that cost nothing.
	PaymentIntent link `json:"payment_intent"`

	Currency string `json:"currency"`
	Total    int64  `json:"amount_total"`
	Details  struct {
		Tax int64 `json:"amount_tax"`
	} `json:"total_details"`
	// Lines are never in Stripe's events.
	Lines list[line] `json:"line_items"`
}

var paymentStatuses = provider.Statuses{"paid": billing.Paid, "no_payment_required": billing.Paid, "unpaid": billing.Pending}

const (
	delayedPaymentSucceeded = "checkout.session.async_payment_succeeded"
	delayedPaymentFailed    = "checkout.session.async_payment_failed"
)

func (s *session) facts(in provider.Reading) billing.Facts {
	f := marks(s.Metadata, in)
	if in.MetadataKey == clientReferenceKey {
		f.Metadata, f.MetadataInvalid = provider.Metadata{clientReferenceKey: s.ClientReference}.Subject(clientReferenceKey, in.EventTime)
	}
	f.CustomerID, f.CheckoutID = payer(s.Customer, cmp.Or(s.PaymentIntent.ID, s.ID)), s.ID
	return f
}

func (s *session) Translate(in provider.Reading) billing.Observation {
	facts, created := s.facts(in), s.Created.time()
	seen := billing.Observation{Customer: billing.Customer{
		ID: facts.CustomerID, ExternalID: s.Metadata.TestSubject(facts.CustomerID, created), Version: created, Name: s.Buyer.Name, Email: s.Buyer.Email,
	}}
	switch {
	case s.Status == "open" || s.Status == "expired" || s.Mode == "setup":
		return billing.Observation{Customer: billing.Customer{ID: s.Customer.ID}}
	case s.Mode == "subscription":
		// The subscription's own metadata, if it has any, is newer than the session's.
		facts.Metadata.Version = time.Time{}
		seen.Copies = []billing.Copy{{Ref: billing.Ref{Kind: billing.Subscription, ID: s.Subscription.ID}, Facts: facts}}
		// The first invoice may be a purchase too, and has only the subscription's metadata.
		if s.Invoice.ID != "" && facts.Metadata.Subject != "" {
			seen.Copies = append(seen.Copies, billing.Copy{Ref: billing.Ref{Kind: billing.Order, ID: s.Invoice.ID}, Facts: billing.Facts{Metadata: facts.Metadata}})
		}
		return seen
	}

	facts.Billing, facts.RefundsApart, facts.SeenUnpaid = billing.OneTime, true, in.EventType == delayedPaymentSucceeded
	if len(s.Lines.Data) > 0 {
		facts.Title = fmt.Sprintf("%.200s", s.Lines.Data[0].Description)
	}
	seen.Copies = []billing.Copy{{Ref: billing.Ref{Kind: billing.Order, ID: s.ID}, Version: in.EventTime, State: s.order(in), Facts: facts}}
	seen.Copies = append(seen.Copies, chargeOf(s.PaymentIntent, s.ID)...)
	return seen
}

// mixed reports whether a subscription's checkout may have sold a one-time price too.
func (s *session) mixed() bool {
	return s.Mode == "subscription" && s.Invoice.ID != "" &&
		(s.Lines.HasMore || slices.ContainsFunc(s.Lines.Data, func(l line) bool { return l.Price.Recurring == nil }))
}

func (s *session) order(in provider.Reading) *billing.State {
	state := &billing.State{
		Status: paymentStatuses.Of(s.PaymentStatus), ProviderStatus: s.PaymentStatus, StartedAt: s.Created.time(),
		Money: billing.Money{Amount: s.Total, Currency: s.Currency}, Tax: s.Details.Tax,
	}
	state.Items, state.Lacks = itemsOf(s.Lines)
	switch intent := s.PaymentIntent.Status; {
	case s.Mode != "payment":
		state.Status, state.ProviderStatus = billing.Unknown, s.Mode
	case s.Status != "complete":
		state.Status, state.ProviderStatus = billing.Unknown, s.Status
	case state.Status != billing.Pending:
	// A session stays "unpaid" for ever after a delayed payment fails.
	case in.EventType == delayedPaymentFailed || intent == "requires_payment_method" || intent == "canceled":
		state.Status, state.Final = billing.Void, true
	}
	return state
}
