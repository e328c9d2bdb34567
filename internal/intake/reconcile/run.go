package reconcile

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// A report names this many findings and problems, and counts the rest.
const (
	maxFindings = 100
	maxProblems = 20
)

// Run is a reconciliation as operators see it.
type Run struct {
	ID         string         `json:"id"`
	Connection string         `json:"connection"`
	Subject    string         `json:"subject,omitempty"`
	DryRun     bool           `json:"dry_run"`
	State      store.RunState `json:"state" enum:"running,complete,incomplete"`
	StartedAt  time.Time      `json:"started_at"`
	FinishedAt time.Time      `json:"finished_at,omitzero"`
	// WaitingUntil is set only for Follow's caller.
	WaitingUntil time.Time `json:"-"`
	Report
}

// Report is what a run has found so far.
type Report struct {
	Import   bool      `json:"import" doc:"Whether this is the connection's first run."`
	Listings []Tally   `json:"listings" nullable:"false"`
	Changes  int64     `json:"changes" doc:"Changes recorded to subjects' entitlements; in a dry run, an estimate."`
	Missed   int64     `json:"missed" doc:"Findings that a webhook should have brought."`
	Findings []Finding `json:"findings" nullable:"false" doc:"The first 100 objects that were new or had changed."`
	Problems []string  `json:"problems" nullable:"false" doc:"The first 20 reasons why the run is incomplete."`
	// ProblemCount includes those beyond Problems.
	ProblemCount int64    `json:"problem_count"`
	Notes        []string `json:"notes,omitempty" doc:"What could not be checked, without making the run incomplete."`
}

// CheckedNothing reports whether the run failed before it had read one object.
func (r Run) CheckedNothing() bool {
	return r.State == store.Incomplete && !slices.ContainsFunc(r.Listings, func(t Tally) bool { return t.Seen > 0 })
}

// Tally counts the objects of one kind.
type Tally struct {
	Kind    billing.Kind `json:"kind"`
	Counted int64        `json:"counted" doc:"How many the provider says there are."`
	Seen    int64        `json:"seen"`
	New     int64        `json:"new"`
	Changed int64        `json:"changed"`
}

// Finding is an object that Paidup did not know, or knew otherwise.
type Finding struct {
	Kind       billing.Kind   `json:"kind"`
	ProviderID string         `json:"provider_id"`
	Subject    string         `json:"subject,omitempty"`
	Was        billing.Status `json:"was,omitempty" doc:"Absent for a new object."`
	Status     billing.Status `json:"status"`
	Changed    string         `json:"changed,omitempty" doc:"What differed besides the status, in words."`
}

// run is a reconciliation being worked on.
type run struct {
	store.Run
	progress
}

// progress is what a run's row keeps as JSON.
type progress struct {
	Report `json:"report"`
	// Walked are the listings that are done with, and Walk is the one in hand.
	Walked []provider.Listing `json:"walked,omitempty"`
	Walk   *walk              `json:"walk,omitempty"`
	// Tries counts the failures of the present page.
	Tries int `json:"tries,omitempty"`
	// Stopped is set where no other listing would fare better than the one that failed.
	Stopped bool `json:"stopped,omitempty"`
	// Retired is set where the API token was removed, so that no run could clear an alert.
	Retired bool `json:"-"`
	// Losses counts the rows that wait to be merged last.
	Losses int `json:"losses,omitempty"`
	// RefundsUnread is set once refunds or disputes were missed, and OrdersLeft counts the
	// new orders that were left out since.
	RefundsUnread bool `json:"refunds_unread,omitempty"`
	OrdersLeft    int  `json:"orders_left,omitempty"`
	// SteppedAt is when the last step was recorded.
	SteppedAt time.Time `json:"stepped_at,omitzero"`
	// HistoryBefore is the start of the connection's first run. No webhook was owed
	// for what is older, and it raises no alert about the past.
	HistoryBefore time.Time `json:"history_before"`
	// Since is the start of the connection's last complete run, or zero to read all.
	Since time.Time `json:"since,omitzero"`
	// IncompleteBefore counts the incomplete runs directly before this one.
	IncompleteBefore int `json:"incomplete_before,omitempty"`
}

// walk is the place in one listing.
type walk struct {
	provider.Listing
	Cursor string `json:"cursor,omitempty"`
	Pages  int    `json:"pages,omitempty"`
	// Seen counts distinct rows. Counted is the provider's highest count, and
	// FirstCounted its count on the first page.
	Seen         int64 `json:"seen,omitempty"`
	Counted      int64 `json:"counted,omitempty"`
	FirstCounted int64 `json:"first_counted,omitempty"`
	// EmptyPages counts the latest pages in a row that brought no new row.
	EmptyPages int `json:"barren,omitempty"`
}

func decode(row store.Run, err error) (run, error) {
	r := run{Run: row}
	if err == nil && row.ID != 0 {
		err = json.Unmarshal([]byte(row.Data), &r.progress)
	}
	return r, err
}

func (r *run) encode() error {
	data, err := json.Marshal(r.progress)
	r.Data = string(data)
	return err
}

func (r *run) show() Run {
	report := r.Report
	report.Listings = append([]Tally{}, report.Listings...)
	report.Findings = append([]Finding{}, report.Findings...)
	report.Problems = make([]string, len(r.Problems))
	for i, problem := range r.Problems {
		report.Problems[i] = fault.Plain(problem)
	}
	return Run{
		ID: ids.Reconciliation.Format(r.ID), Connection: r.Connection, Subject: r.Subject, DryRun: r.DryRun,
		State: r.State, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt, Report: report,
	}
}

func (r *Report) tally(kind billing.Kind) *Tally {
	i := slices.IndexFunc(r.Listings, func(t Tally) bool { return t.Kind == kind })
	if i < 0 {
		i, r.Listings = len(r.Listings), append(r.Listings, Tally{Kind: kind})
	}
	return &r.Listings[i]
}

func (r *Report) problem(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	// A subject's run asks for the same listing in several ways.
	if slices.Contains(r.Problems, text) {
		return
	}
	r.ProblemCount++
	if len(r.Problems) < maxProblems {
		r.Problems = append(r.Problems, text)
	}
}
