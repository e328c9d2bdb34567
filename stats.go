package paidup

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/overview"
)

// Stats count subjects by how they pay. Trials and grants are not paying. Its JSON is
// that of the HTTP API, and docs/operations/stats.md defines each figure.
type Stats struct {
	// CountedAt is up to five minutes ago in a large database.
	CountedAt time.Time `json:"counted_at"`
	Subjects  int64     `json:"subjects"`
	// Behind is how many subjects have yet to be counted again, as after a new catalog.
	Behind int64 `json:"behind"`
	// Paying includes PastDue and Canceling.
	Paying    int64 `json:"paying"`
	PastDue   int64 `json:"past_due"`
	Canceling int64 `json:"canceling"`
	Trialing  int64 `json:"trialing"`
	OneTime   int64 `json:"one_time"`
	// New and Churned are since PeriodStart: the last 30 days in UTC.
	PeriodStart time.Time `json:"period_start"`
	New         int64     `json:"new"`
	Churned     int64     `json:"churned"`
	Revenue
	// RecordedSince is the first date of all history.
	RecordedSince string `json:"recorded_since,omitempty"`
	// History is oldest first, without the days on which Paidup did not run.
	History []StatsDay `json:"history"`
}

// StatsDay is the last count of one day.
type StatsDay struct {
	// Date is in UTC, in the form of [time.DateOnly].
	Date     string `json:"date"`
	Paying   int64  `json:"paying"`
	Trialing int64  `json:"trialing"`
	Revenue
}

// Revenue is what recurs each month. A year counts as twelve months.
type Revenue struct {
	// MRR has an amount for each currency, since they are never added together.
	MRR []Money `json:"mrr"`
	// Unpriced counts the paying subscriptions whose amount the provider has not told.
	Unpriced int64 `json:"unpriced"`
}

// Money is an amount in minor units.
type Money struct {
	Currency string `json:"currency"`
	Amount   int64  `json:"amount"`
}

// ListedSubject is a subject in the list of them all.
type ListedSubject struct {
	Subject string `json:"subject"`
	// Status is the first that applies of "past_due", "active", "canceling", "trialing",
	// "one_time", "free", "granted" and "none". It is empty just after an upgrade.
	Status string   `json:"status,omitempty"`
	Plans  []string `json:"plans"`
	Revenue
	FirstPayingAt time.Time `json:"first_paying_at,omitzero"`
	ChurnedAt     time.Time `json:"churned_at,omitzero"`
}

// SubjectFilter picks subjects. The zero SubjectFilter picks all.
type SubjectFilter struct {
	_ [0]func()

	Plan string
	// Status is that of a [ListedSubject], or "paying", "new" or "churned".
	Status string
}

// SubjectPage is a page of subjects, in the order of their ids.
type SubjectPage struct {
	Items []ListedSubject `json:"items"`
	// NextCursor is nil on the last page.
	NextCursor *string `json:"next_cursor"`
}

// Stats returns the figures, with up to 366 days of history; zero means 30.
func (p *Paidup) Stats(ctx context.Context, days int) (Stats, error) {
	return publicOf[Stats](p.app.Overseer.Stats(ctx, days))
}

// Subjects lists the subjects that Paidup has seen.
func (p *Paidup) Subjects(ctx context.Context, f SubjectFilter, page Page) (SubjectPage, error) {
	filter := overview.SubjectFilter{Plan: f.Plan, Status: f.Status, Cursor: page.Cursor, Limit: page.Limit}
	return publicOf[SubjectPage](p.app.Overseer.Subjects(ctx, filter))
}
