package overview

import (
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// ListedSubject is a subject in the list of them all.
type ListedSubject struct {
	Subject string             `json:"subject"`
	Status  entitlement.Status `json:"status,omitempty" enum:"past_due,active,canceling,trialing,one_time,free,granted,none" doc:"The first of these that applies. Absent just after an upgrade."`
	Plans   []string           `json:"plans" nullable:"false"`
	Revenue
	FirstPayingAt time.Time `json:"first_paying_at,omitzero" doc:"When it first began to pay."`
	ChurnedAt     time.Time `json:"churned_at,omitzero" doc:"When it stopped paying."`
}

// SubjectFilter picks a page of subjects. An empty Plan or Status picks all.
type SubjectFilter struct {
	Plan, Status, Cursor string
	Limit                int
}

// StatusFilters lists what a filter's Status can be: a figure of the stats, or a status.
func StatusFilters() []string {
	filters := []string{"paying", "new", "churned"}
	for _, s := range entitlement.Statuses {
		filters = append(filters, string(s))
	}
	return filters
}

// cursorPrefix keeps another list's cursor from passing for a subject.
const cursorPrefix = "subject "

// Subjects returns a page of subjects, in the order of their ids.
func (s Overseer) Subjects(ctx context.Context, f SubjectFilter) (ids.Page[ListedSubject], error) {
	page := ids.Page[ListedSubject]{Items: []ListedSubject{}}
	size, err := ids.PageSize(f.Limit)
	if err != nil {
		return page, err
	}
	filter, err := s.checkFilter(ctx, f)
	if err != nil {
		return page, err
	}
	s.Ledger.CatchUp(ctx)
	// One row more tells whether there is another page.
	rows, err := s.DB.Payers(ctx, filter, size+1)
	if err != nil {
		return page, err
	}
	if len(rows) > size {
		rows = rows[:size]
		page.NextCursor = new(base64.RawURLEncoding.EncodeToString([]byte(cursorPrefix + rows[size-1].Subject)))
	}
	lists := priceLists{}
	for _, r := range rows {
		if err := lists.load(ctx, s.DB, r.Charges); err != nil {
			return page, err
		}
		page.Items = append(page.Items, ListedSubject{
			Subject: r.Subject, Status: r.Status, Plans: append([]string{}, r.Held.Plans...),
			Revenue: showRevenue(lists.monthly(r.Charges)), FirstPayingAt: r.FirstPaying, ChurnedAt: r.Churned,
		})
	}
	return page, nil
}

func (s Overseer) checkFilter(ctx context.Context, f SubjectFilter) (filter store.PayerFilter, err error) {
	filter.Plan = f.Plan
	switch status := entitlement.Status(f.Status); {
	case status == "":
	case status == "paying":
		filter.Statuses = slices.DeleteFunc(slices.Clone(entitlement.Statuses), func(s entitlement.Status) bool { return !s.Paying() })
	case status == "new":
		filter.NewSince = periodStart(s.DB.Now())
	case status == "churned":
		filter.ChurnedSince = periodStart(s.DB.Now())
	case slices.Contains(entitlement.Statuses, status):
		filter.Statuses = []entitlement.Status{status}
	default:
		return filter, fault.New(fault.Invalid, "invalid_status", "there is no status %q; use one of %s", f.Status, strings.Join(StatusFilters(), ", "))
	}
	if f.Cursor != "" {
		text, err := base64.RawURLEncoding.DecodeString(f.Cursor)
		after, ours := strings.CutPrefix(string(text), cursorPrefix)
		if err != nil || !ours || billing.CheckSubject(after) != nil {
			return filter, ids.BadCursor()
		}
		filter.After = after
	}
	revision, err := s.Ledger.Catalog(ctx)
	if err != nil {
		return filter, err
	}
	if _, declared := revision.Plans[f.Plan]; f.Plan != "" && !declared {
		return filter, fault.New(fault.Invalid, "unknown_plan", "the catalog has no plan %q; use one of %s",
			f.Plan, strings.Join(slices.Sorted(maps.Keys(revision.Plans)), ", "))
	}
	return filter, nil
}
