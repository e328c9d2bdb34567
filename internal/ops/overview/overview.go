// Package overview says at a glance how Paidup is doing. It reads no finished
// event, so it costs the same after a million.
package overview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

// Overview is how Paidup stands.
type Overview struct {
	At               time.Time `json:"at"`
	Well             bool      `json:"well" doc:"No alert is open. A provider's delivery that is turned away opens one."`
	OpenAlerts       int64     `json:"open_alerts"`
	UnfinishedEvents int64     `json:"unfinished_events" doc:"Those that are pending or failed."`

	Connections []ConnectionState `json:"connections" nullable:"false"`
	Days        []Period          `json:"days" nullable:"false" doc:"Deliveries in the last 30 days, oldest first."`
	Hours       []Period          `json:"hours" nullable:"false" doc:"Deliveries in the last 48 hours, oldest first."`

	Subjects  int64       `json:"subjects" doc:"All that Paidup has seen."`
	Plans     []PlanCount `json:"plans" nullable:"false" doc:"Largest first. A subject counts for each plan that it holds."`
	CountedAt time.Time   `json:"counted_at" doc:"When the subjects were counted; a large database is counted every five minutes."`

	Recent []RecentChange `json:"recent_changes" nullable:"false" doc:"The five subjects that changed last, newest first."`
}

// ConnectionState is how one connection stands.
type ConnectionState struct {
	Name           string    `json:"name"`
	Provider       string    `json:"provider"`
	Mode           string    `json:"mode"`
	Reconcilable   bool      `json:"reconcilable" doc:"Whether it has an API token."`
	LastDeliveryAt time.Time `json:"last_delivery_at,omitzero" doc:"The last that was answered 200."`
	// TurningAway has no say in Well, since it may tell of a stranger's probe.
	TurningAway        string         `json:"turning_away,omitempty" enum:"unverified,refused,unavailable,misdirected" doc:"The outcome of the latest delivery, where that was in the last day and was not stored."`
	LastReconciliation *reconcile.Run `json:"last_reconciliation,omitempty" doc:"The newest of the whole account, dry runs aside."`
}

// PlanCount is how many subjects hold a plan.
type PlanCount struct {
	Plan     string `json:"plan"`
	Default  bool   `json:"default,omitempty"`
	Subjects int64  `json:"subjects"`
}

// Overseer puts overviews together.
type Overseer struct {
	DB         *store.DB
	Ledger     *ledger.Ledger
	Reconciler *reconcile.Reconciler
	Counter    *Counter
	PlanCounts PlanCounts
	Watch      Watch
}

// Overview returns how Paidup stands now.
func (s Overseer) Overview(ctx context.Context) (Overview, error) {
	s.Counter.Flush(ctx)
	o := Overview{At: s.DB.Now(), Connections: []ConnectionState{}, Plans: []PlanCount{}}
	revision, errCatalog := s.Ledger.Catalog(ctx)
	alerts, errAlerts := alert.Alerts{DB: s.DB}.Count(ctx)
	unfinished, errEvents := s.DB.CountUnfinished(ctx)
	counts, errCounts := s.PlanCounts.Read(ctx)
	recent, errRecent := s.Recent(ctx, 5)
	if err := cmp.Or(errCatalog, errAlerts, errEvents, errCounts, errRecent); err != nil {
		return o, err
	}
	o.Recent = recent
	o.OpenAlerts, o.UnfinishedEvents = store.Total(alerts), store.Total(unfinished)
	o.Well, o.Subjects, o.CountedAt = o.OpenAlerts == 0, counts.Subjects, counts.CountedAt

	for plan := range revision.Plans {
		o.Plans = append(o.Plans, PlanCount{Plan: plan, Default: plan == revision.Default, Subjects: counts.Plans[plan]})
	}
	slices.SortFunc(o.Plans, func(a, b PlanCount) int {
		return cmp.Or(cmp.Compare(b.Subjects, a.Subjects), cmp.Compare(a.Plan, b.Plan))
	})

	daily, hourly := newSeries(o.At, day, days), newSeries(o.At, time.Hour, hours)
	o.Days, o.Hours = daily.periods, hourly.periods
	for _, name := range slices.Sorted(maps.Keys(revision.Connections)) {
		counts, errCounts := s.DB.DeliveriesSince(ctx, name, o.Days[0].Start)
		c, err := s.connection(ctx, name, counts, o.At)
		if err := cmp.Or(errCounts, err); err != nil {
			return o, err
		}
		for _, d := range counts {
			daily.add(d.Hour, d.Outcome, d.Count)
			hourly.add(d.Hour, d.Outcome, d.Count)
		}
		c.Provider, c.Mode = revision.Connections[name].Provider, revision.Connections[name].Mode
		o.Connections = append(o.Connections, c)
	}
	return o, nil
}

func (s Overseer) connection(ctx context.Context, name string, counts []store.Deliveries, now time.Time) (c ConnectionState, err error) {
	c = ConnectionState{Name: name, Reconcilable: slices.Contains(s.Reconciler.Reconcilable(), name)}
	c.LastDeliveryAt, err = s.DB.LastStoredDelivery(ctx, name)
	if err != nil {
		return c, err
	}
	newest := latest(c.LastDeliveryAt, now.Add(-day))
	for _, d := range counts {
		if turnedAway(d.Outcome) && d.LastAt.After(newest) {
			c.TurningAway, newest = d.Outcome, d.LastAt
		}
	}
	c.LastReconciliation, err = s.Reconciler.Last(ctx, name)
	return c, err
}
