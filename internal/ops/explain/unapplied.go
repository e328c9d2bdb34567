package explain

import (
	"context"
	"slices"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// byUnapplied looks for an id in the events that could not be applied, which have left no other trace of it.
func (s *search) byUnapplied(ctx context.Context, l *ledger.Ledger, id string) {
	const why = "An event that could not be applied names it."
	for _, e := range take(s, func() ([]ledger.Unapplied, error) { return l.UnappliedNaming(ctx, id) }) {
		s.events[e.ID] = e.Event
		for _, subject := range e.Subjects {
			s.add(Match{Subject: subject, Why: why})
		}
		if len(e.Subjects) == 0 && e.CustomerID != "" {
			s.customer(ctx, take(s, func() (store.Customer, error) { return s.Customer(ctx, e.Connection, e.CustomerID) }), why)
		}
	}
}

// gatherUnapplied takes the events that could not be applied, and that name the subject.
func (x Explainer) gatherUnapplied(ctx context.Context, f *file) error {
	events, err := x.Ledger.UnappliedNaming(ctx, f.subject)
	for _, e := range events {
		if slices.Contains(e.Subjects, f.subject) {
			f.events[e.ID] = e.Event
		}
	}
	return err
}
