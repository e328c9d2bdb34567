package stripe

import (
	"cmp"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// subscription leaves out canceled_at, which is when a cancellation was asked for,
// and pending_update, which is not yet paid for.
type subscription struct {
	ID       string            `json:"id"`
	Status   string            `json:"status"`
	Customer link              `json:"customer"`
	Metadata provider.Metadata `json:"metadata"`
	Items    list[line]        `json:"items"`
	// The period stands here only before basil.
	period
	StartDate         seconds `json:"start_date"`
	CancelAt          seconds `json:"cancel_at"`
	CancelAtPeriodEnd bool    `json:"cancel_at_period_end"`
	EndedAt           seconds `json:"ended_at"`

	PauseCollection *struct{} `json:"pause_collection"`

	Currency string `json:"currency,omitzero"`
	// Discounts are ids, which do not say how much they take off. Older versions have Discount.
	Discounts []link    `json:"discounts,omitzero"`
	Discount  *struct{} `json:"discount,omitzero"`
}

// The status "canceled" means ended; a cancellation for later stays "active".
var subscriptionStatuses = provider.Statuses{
	"trialing": billing.Trialing, "active": billing.Active, "past_due": billing.PastDue, "paused": billing.Paused,
	"canceled": billing.Ended, "unpaid": billing.Ended,
	"incomplete": billing.NeverPaid, "incomplete_expired": billing.NeverPaid,
}

// periodEnd is the next renewal, of whichever item comes first.
func (s *subscription) periodEnd() seconds {
	end := s.End
	for _, item := range s.Items.Data {
		end = min(cmp.Or(end, item.End), cmp.Or(item.End, end))
	}
	return end
}

func (s *subscription) Translate(in provider.Reading) billing.Observation {
	start, lastEnd := s.Start, s.End
	for _, item := range s.Items.Data {
		start, lastEnd = max(start, item.Start), max(lastEnd, item.End)
	}
	state := billing.State{
		Status: subscriptionStatuses.Of(s.Status), ProviderStatus: s.Status,
		Final:     s.Status == "canceled" || s.Status == "incomplete_expired",
		StartedAt: s.StartDate.time(), PeriodStart: start.time(), PeriodEnd: s.periodEnd().time(),
		// The portal may set cancel_at and leave the flag false.
		EndsAt: cmp.Or(s.EndedAt, s.CancelAt).time(),

		CollectionPaused: s.PauseCollection != nil, Rate: s.rate(),
	}
	if s.CancelAtPeriodEnd && state.EndsAt.IsZero() {
		state.EndsAt = lastEnd.time()
	}
	state.Items, state.Lacks = itemsOf(s.Items)

	facts := marks(s.Metadata, in)
	facts.CustomerID = s.Customer.ID
	return billing.Observation{Customer: billing.Customer{ID: s.Customer.ID}, Copies: []billing.Copy{{
		Ref: billing.Ref{Kind: billing.Subscription, ID: s.ID}, Version: in.EventTime, State: &state, Facts: facts,
	}}}
}

// rate has an amount only where the items' own prices are what is charged, all at one interval.
func (s *subscription) rate() billing.Rate {
	rate := billing.Rate{Currency: s.Currency}
	plain, told := !s.Items.HasMore && len(s.Items.Data) > 0 && s.Discount == nil && len(s.Discounts) == 0, true
	var amount int64
	for i, item := range s.Items.Data {
		p := item.Price
		if p.Recurring == nil || i > 0 && (p.Recurring.Interval != rate.Interval || p.Recurring.Count != rate.Count) {
			return billing.Rate{Currency: rate.Currency}
		}
		rate.Currency, rate.Interval, rate.Count = cmp.Or(rate.Currency, p.Currency), p.Recurring.Interval, p.Recurring.Count
		if p.Recurring.metered() {
			continue
		}
		// A price shows only its first currency.
		plain = plain && len(item.Discounts) == 0 && p.Packages == nil && p.Currency != "" && p.Currency == rate.Currency
		if p.Amount == nil {
			told = false
		} else {
			amount += *p.Amount * item.item().Quantity
		}
	}
	if plain && told {
		rate.Amount, rate.Priced = amount, true
	}
	// No subscription shows its tiers, but a price's never change.
	rate.ByList = plain && !told
	return rate
}
