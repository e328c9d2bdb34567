package paddle

import (
	"cmp"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// subscription leaves out next_billed_at, which is no end: after a scheduled pause
// it is the day of the return.
type subscription struct {
	sale
	StartedAt  time.Time `json:"started_at"`
	CanceledAt time.Time `json:"canceled_at"`
	// Period moves on before its payment is tried.
	Period struct {
		Start time.Time `json:"starts_at"`
		End   time.Time `json:"ends_at"`
	} `json:"current_billing_period"`
	Scheduled struct {
		Action string    `json:"action"`
		At     time.Time `json:"effective_at"`
	} `json:"scheduled_change"`
	// TransactionID comes with "subscription.created" alone.
	TransactionID string `json:"transaction_id"`
	Import        struct {
		ExternalID string `json:"external_id"`
	} `json:"import_meta"`
}

var subscriptionStatuses = provider.Statuses{
	"trialing": billing.Trialing, "active": billing.Active, "past_due": billing.PastDue, "paused": billing.Paused, "canceled": billing.Ended,
}

func (s *subscription) Translate(in provider.Reading) billing.Observation {
	state := s.state(subscriptionStatuses)
	state.StartedAt, state.PeriodStart, state.PeriodEnd = s.StartedAt.UTC(), s.Period.Start.UTC(), s.Period.End.UTC()
	switch {
	case state.Status == billing.Ended:
		state.Final, state.EndsAt = true, s.CanceledAt.UTC()
	case state.Status == billing.Unknown && !s.CanceledAt.IsZero():
		state.EndsAt = s.CanceledAt.UTC()
	case s.Scheduled.Action == "cancel":
		state.EndsAt = s.Scheduled.At.UTC()
	case s.Scheduled.Action == "pause":
		state.PausesAt = s.Scheduled.At.UTC()
	}
	for _, i := range s.Items {
		bought := i.item()
		// Every price of Paddle's is per unit.
		bought.Empty = i.Quantity == 0
		state.Items = append(state.Items, bought)
	}
	slices.SortStableFunc(state.Items, func(a, b billing.Item) int { return cmp.Compare(a.Price, b.Price) })

	facts := s.facts(in, s.version(in))
	facts.CheckoutID, facts.ImportedFrom = s.TransactionID, s.Import.ExternalID
	// A reference proves nothing apart from its transaction.
	if s.TransactionID != "" {
		facts.Reference = s.CustomData.Reference()
	}
	return billing.Observation{Customer: billing.Customer{ID: s.CustomerID}, Copies: []billing.Copy{{
		Ref: billing.Ref{Kind: billing.Subscription, ID: s.ID}, Version: s.version(in), State: state, Facts: facts,
	}}}
}
