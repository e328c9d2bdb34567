package paddlefake

import (
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

type (
	subscription struct {
		sale
		StartedAt   stamp             `json:"started_at"`
		PausedAt    stamp             `json:"paused_at"`
		CanceledAt  stamp             `json:"canceled_at"`
		NextBilled  stamp             `json:"next_billed_at"`
		Cycle       *cycle            `json:"billing_cycle"`
		Period      *span             `json:"current_billing_period"`
		Scheduled   *scheduled        `json:"scheduled_change"`
		Import      map[string]string `json:"import_meta"`
		Transaction string            `json:"transaction_id,omitempty"`
	}
	scheduled struct {
		Action string `json:"action"`
		At     stamp  `json:"effective_at"`
	}
)

var (
	subscriptionStatuses = map[books.Status]string{books.Trialing: "trialing", books.Active: "active", books.PastDue: "past_due", books.Paused: "paused", books.Ended: "canceled"}
	scheduledActions     = map[books.Verb]string{books.Cancel: "cancel", books.PauseLater: "pause"}
)

func subscriptionOf(s books.Subscription) subscription {
	r := recordOf(s.ID, subscriptionStatuses[s.Status], s.Record)
	shown := subscription{sale: saleOf(r, s.Customer, s.Currency, s.Metadata, s.Items), StartedAt: stamp(s.Created)}
	shown.Cycle = shown.Items[0].Price.Cycle
	for place, i := range s.Items {
		shown.Items[place].Recurring, shown.Items[place].Product = true, productOf(i.Product)
		if s.Status == books.Trialing {
			shown.Items[place].Trial = spanOf(s.Created, s.TrialEnd)
		}
	}
	if s.Running() && s.Scheduled == "" {
		shown.NextBilled = stamp(s.PeriodEnd)
	}
	switch s.Status {
	case books.Ended:
		shown.CanceledAt = stamp(s.StatusAt)
	case books.Paused:
		shown.PausedAt = stamp(s.StatusAt)
	default:
		shown.Period = spanOf(s.PeriodStart, s.PeriodEnd)
	}
	if s.Scheduled != "" {
		shown.Scheduled = &scheduled{scheduledActions[s.Scheduled], stamp(s.PeriodEnd)}
	}
	if s.ImportedFrom != "" {
		shown.Import = map[string]string{"external_id": s.ImportedFrom, "imported_from": "elsewhere"}
	}
	return shown
}

// bill is a transaction that is yet to be made.
type bill struct {
	Period      *span       `json:"billing_period"`
	Details     details     `json:"details"`
	Adjustments [0]struct{} `json:"adjustments"`
}

func billOf(items []books.Item, total int64, period *span) *bill {
	p := books.Payment{Items: items, Total: total}
	p.Tax = p.TaxShare()
	return &bill{Period: period, Details: detailsOf(p)}
}

func previewOf(c books.Change, now time.Time) any {
	s := c.After
	shown := struct {
		subscription
		Now  *bill `json:"immediate_transaction"`
		Next *bill `json:"next_transaction"`
	}{subscription: subscriptionOf(s)}
	if c.Due > 0 {
		shown.Now = billOf(s.Items, c.Due, spanOf(now, s.PeriodEnd))
	}
	if s.Scheduled == "" {
		shown.Next = billOf(s.Items, s.NextTotal(), spanOf(s.PeriodEnd, s.PeriodEnd.AddDate(0, s.Items[0].Months, 0)))
	}
	return shown
}
