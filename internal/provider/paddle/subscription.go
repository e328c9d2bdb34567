package paddle

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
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
	Currency string `json:"currency_code,omitzero"`
	Cycle    cycle  `json:"billing_cycle,omitzero"`
	// Discount does not say how much it takes off.
	Discount *struct{} `json:"discount,omitzero"`
}

var subscriptionStatuses = provider.Statuses{
	"trialing": billing.Trialing, "active": billing.Active, "past_due": billing.PastDue, "paused": billing.Paused, "canceled": billing.Ended,
}

func (s *subscription) Translate(in provider.Reading) billing.Observation {
	state := s.state(subscriptionStatuses)
	state.StartedAt, state.PeriodStart, state.PeriodEnd = s.StartedAt.UTC(), s.Period.Start.UTC(), s.Period.End.UTC()
	state.Rate = s.rate()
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

// rate has an amount only where the items' own prices are what is charged. Paddle can also
// convert them, or choose others by the buyer's country, which a subscription does not show.
func (s *subscription) rate() billing.Rate {
	unpriced := billing.Rate{Currency: strings.ToLower(s.Currency), Interval: s.Cycle.Interval, Count: s.Cycle.Frequency}
	rate := unpriced
	for _, i := range s.Items {
		each, err := strconv.ParseInt(i.Price.Unit.Amount, 10, 64)
		if err != nil || s.Discount != nil || i.Price.Unit.Currency != s.Currency || len(i.Price.Overrides) > 0 {
			return unpriced
		}
		rate.Amount, rate.Priced = rate.Amount+each*i.Quantity, true
	}
	return rate
}
