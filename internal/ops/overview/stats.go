package overview

import (
	"cmp"
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/store"
)

// maxHistory is how many days of history one answer holds.
const maxHistory = 366

// periodStart is the first instant of the period of new and churned: today, and the 29 days before it.
func periodStart(now time.Time) time.Time { return now.UTC().Truncate(day).Add(-(days - 1) * day) }

// Stats count subjects by how they pay.
type Stats struct {
	CountedAt time.Time `json:"counted_at" doc:"A large database is counted every five minutes."`
	Subjects  int64     `json:"subjects" doc:"All that Paidup has seen."`
	Behind    int64     `json:"behind" doc:"Subjects that Paidup has yet to count again, after an upgrade, a new catalog or an end by the clock."`

	Paying    int64 `json:"paying" doc:"Subjects with a subscription that gives access and is not free. Includes past_due and canceling."`
	PastDue   int64 `json:"past_due" doc:"Paying subjects with a failed renewal."`
	Canceling int64 `json:"canceling" doc:"Paying subjects whose subscriptions all end or pause before the next charge."`
	Trialing  int64 `json:"trialing" doc:"Subjects on a provider's trial or Paidup's own, and not paying."`
	OneTime   int64 `json:"one_time" doc:"Subjects with access from a paid one-time order, and neither paying nor trialing."`

	PeriodStart time.Time `json:"period_start" doc:"The start of the last 30 days in UTC, today included."`
	New         int64     `json:"new" doc:"Subjects that began to pay for the first time since period_start."`
	Churned     int64     `json:"churned" doc:"Subjects that Paidup saw paying, that stopped since period_start, and that do not pay now."`

	Revenue

	RecordedSince string `json:"recorded_since,omitempty" format:"date" doc:"The first day of all history."`
	History       []Day  `json:"history" nullable:"false" doc:"Oldest first. A day that was not recorded is left out."`
}

// Day is the last count of one day.
type Day struct {
	Date     string `json:"date" format:"date" doc:"In UTC."`
	Paying   int64  `json:"paying"`
	Trialing int64  `json:"trialing"`
	Revenue
}

// Stats returns the figures, with so many days of history; zero means 30.
func (s Overseer) Stats(ctx context.Context, history int) (Stats, error) {
	if history < 0 || history > maxHistory {
		return Stats{}, fault.New(fault.Invalid, "invalid_history", "history must be from 1 to %d days; paidup export has the older ones", maxHistory)
	}
	s.Ledger.CatchUp(ctx)
	c, err := s.PlanCounts.Read(ctx)
	if err != nil {
		return Stats{}, err
	}
	last := dayOf(c)
	recorded, errDays := s.DB.Days(ctx, last.Start.Add(-time.Duration(cmp.Or(history, days)-1)*day), last.Start)
	first, errFirst := s.DB.FirstDay(ctx)
	if known(c) {
		recorded, first = append(recorded, last), billing.Earliest(first, last.Start)
	}
	stats := Stats{
		CountedAt: c.CountedAt, Subjects: c.Subjects, Behind: c.Behind, Paying: last.Paying, Trialing: last.Trialing,
		PastDue: c.Statuses[entitlement.PastDue], Canceling: c.Statuses[entitlement.Canceling], OneTime: c.Statuses[entitlement.OneTime],
		PeriodStart: c.PeriodStart, New: c.New, Churned: c.Churned, Revenue: showRevenue(c.MRR, c.Unpriced), History: []Day{},
	}
	if !first.IsZero() {
		stats.RecordedSince = first.Format(time.DateOnly)
	}
	for _, d := range recorded {
		stats.History = append(stats.History, showDay(d))
	}
	return stats, cmp.Or(errDays, errFirst)
}

func showDay(d store.Day) Day {
	return Day{Date: d.Start.Format(time.DateOnly), Paying: d.Paying, Trialing: d.Trialing, Revenue: showRevenue(d.MRR, d.Unpriced)}
}
