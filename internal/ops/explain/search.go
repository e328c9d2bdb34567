package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// maxMatches bounds a search, and maxSearchBytes is longer than any id or address.
const (
	maxMatches     = 50
	maxSearchBytes = 320
)

// Search finds subjects, and purchases that have none, by a whole subject, email, id or licence key.
func (x Explainer) Search(ctx context.Context, text string) (ids.Page[Match], error) {
	found, err := x.find(ctx, text)
	return ids.Page[Match]{Items: found.matches}, err
}

// search is one search. Its methods do nothing after the first error.
type search struct {
	store.Queries
	// catalog is the one in force.
	catalog entitlement.Catalog
	matches []Match
	orphans []store.Object
	// buyers and events are those that were met on the way, for when they lead nowhere.
	buyers map[buyer]bool
	events map[int64]store.Event
	// key is the licence key that the text named, and likeKey marks a text that is one, or may be a mistyped one.
	key     store.LicenseKey
	likeKey bool
	err     error
}

func (x Explainer) find(ctx context.Context, text string) (*search, error) {
	s := &search{Queries: x.DB.Queries, matches: []Match{}, buyers: map[buyer]bool{}, events: map[int64]store.Event{}}
	revision, err := x.Ledger.Catalog(ctx)
	if err != nil {
		return s, err
	}
	s.catalog = revision.Catalog
	if s.byKey(ctx, text) {
		return s, s.err
	}
	s.likeKey = x.Devices != "" && usage.Key(text).Resembles()
	// A subject is compared exactly, but what is pasted from a mail often has space around it.
	id := strings.TrimSpace(text)
	if text == "" || len(text) > maxSearchBytes || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) {
		return s, fault.New(fault.Invalid, "invalid_subject", "give a subject, a buyer's email or an id, as one line of up to %d bytes", maxSearchBytes)
	}
	email := cmp.Or(billing.EmailIn(id), id)
	for _, name := range slices.Compact([]string{text, id, email}) {
		if billing.CheckSubject(name) == nil && take(s, func() (bool, error) { return s.Knows(ctx, name) }) {
			s.add(Match{Subject: name, Why: "It is the subject's own id."})
		}
	}
	for _, c := range take(s, func() ([]store.Customer, error) { return s.CustomersByEmail(ctx, email, maxMatches) }) {
		s.customer(ctx, c, fmt.Sprintf("It is the email of customer %s.", c.ID))
	}
	s.byOwnID(ctx, id)
	s.byProviderID(ctx, id)
	if len(s.matches) == 0 {
		s.byUnapplied(ctx, x.Ledger, id)
	}
	return s, s.err
}

// take runs a query unless an earlier one failed. Finding nothing is no failure.
func take[T any](s *search, query func() (T, error)) (found T) {
	if s.err == nil {
		found, s.err = query()
		if errors.Is(s.err, store.ErrNotFound) {
			s.err = nil
		}
	}
	return found
}

func (s *search) add(m Match) {
	known := slices.ContainsFunc(s.matches, func(n Match) bool { return n.Subject == m.Subject && n.Purchase == m.Purchase })
	if !known && m.Subject+m.Purchase != "" && len(s.matches) < maxMatches {
		s.matches = append(s.matches, m)
	}
}

func (s *search) byOwnID(ctx context.Context, id string) {
	for _, prefix := range []ids.Prefix{ids.Purchase, ids.Payment} {
		if row, ok := prefix.Parse(id); ok {
			s.object(ctx, take(s, func() (store.Object, error) { return s.ObjectByID(ctx, row) }), "It is Paidup's id for a purchase or a payment.")
		}
	}
	if row, ok := ids.Event.Parse(id); ok {
		s.event(ctx, take(s, func() (store.Event, error) { return s.Event(ctx, row) }))
	}
	if row, ok := ids.LicenseKey.Parse(id); ok && len(s.matches) == 0 {
		s.licenseKey(ctx, take(s, func() (store.LicenseKey, error) { return s.LicenseKey(ctx, row) }), "It is the id of licence key %s.")
	}
	if row, ok := ids.Grant.Parse(id); ok {
		s.add(Match{Subject: take(s, func() (store.Grant, error) { return s.Grant(ctx, row) }).Subject, Why: "It is the id of a grant."})
	}
}

func (s *search) byProviderID(ctx context.Context, id string) {
	for _, o := range take(s, func() ([]store.Object, error) { return s.ObjectsByProviderID(ctx, id) }) {
		s.object(ctx, o, fmt.Sprintf("It is the provider's id for %s.", withArticle(string(o.Kind))))
	}
	const checkout = "It is the provider's id for a checkout."
	// The number of a renewal's order is that of the first, with ".." and a count.
	first, _, _ := strings.Cut(id, "..")
	for _, o := range take(s, func() ([]store.Object, error) { return s.ObjectsOfCheckout(ctx, first) }) {
		if o.Facts.Store {
			s.object(ctx, o, "It is the store's number for an order.")
		} else if first == id {
			s.object(ctx, o, checkout)
		}
	}
	token := strings.ToLower(id)
	s.add(Match{Subject: take(s, func() (string, error) { return s.StoreTokenSubject(ctx, token) }), Why: "It is this subject's store token."})
	for _, o := range take(s, func() ([]store.Object, error) { return s.ObjectsAwaiting(ctx, token) }) {
		s.object(ctx, o, "It is the store token of a purchase.")
	}
	for _, connection := range slices.Sorted(maps.Keys(s.catalog.Connections)) {
		s.add(Match{Subject: take(s, func() (string, error) { return s.CheckoutSubject(ctx, connection, id, id) }), Why: checkout})
		s.event(ctx, take(s, func() (store.Event, error) { return s.EventByKey(ctx, connection, id) }))
		// A customer whose only event failed has no row.
		c := take(s, func() (store.Customer, error) { return s.Customer(ctx, connection, id) })
		if c.Stored || len(take(s, func() ([]store.Event, error) { return s.EventsOfCustomer(ctx, connection, id, 1) })) > 0 {
			s.customer(ctx, c, "It is the provider's id for a customer.")
		}
	}
}

// object follows a refund, a dispute, a charge or a payment to its purchase.
func (s *search) object(ctx context.Context, o store.Object, why string) {
	for !ledger.MayBePurchase(&o.Object) && parent(&o).ID != "" {
		o = take(s, func() (store.Object, error) { return s.Object(ctx, o.Connection, parent(&o)) })
	}
	switch {
	case o.Subject != "":
		s.add(Match{Subject: o.Subject, Why: why})
	case ledger.MayBePurchase(&o.Object) && len(s.orphans) < maxMatches:
		s.add(Match{Purchase: ids.Purchase.Format(o.ID), Why: fmt.Sprintf("%s The %s has no subject.", why, o.Ref)})
		s.orphans = append(s.orphans, o)
	}
}

// parent is what an object pays for or takes money back from. Its ID may be empty.
func parent(o *store.Object) billing.Ref {
	if o.Kind == billing.Order {
		return billing.Ref{Kind: billing.Subscription, ID: o.Facts.SubscriptionID}
	}
	if ref := o.Facts.Adjusts(); o.Kind != billing.Subscription && ref != o.Ref {
		return ref
	}
	return billing.Ref{}
}

func (s *search) customer(ctx context.Context, c store.Customer, why string) {
	s.buyers[buyer{c.Connection, c.ID}] = true
	for _, o := range take(s, func() ([]store.Object, error) { return s.ObjectsOfCustomer(ctx, c.Connection, c.ID) }) {
		if ledger.MayBePurchase(&o.Object) {
			s.object(ctx, o, why)
		}
	}
	s.add(Match{Subject: c.ExternalID.Subject, Why: why})
}

// event goes by what the event wrote or, where that is nothing, by its customer.
func (s *search) event(ctx context.Context, e store.Event) {
	if e.ID == 0 {
		return
	}
	const why = "It is the id of an event."
	s.events[e.ID] = e
	before := len(s.matches)
	for _, entry := range take(s, func() ([]store.Entry, error) { return s.HistoryOfEvent(ctx, e.ID) }) {
		s.object(ctx, take(s, func() (store.Object, error) { return s.ObjectByID(ctx, entry.ObjectID) }), why)
	}
	if len(s.matches) == before && e.CustomerID != "" {
		s.customer(ctx, take(s, func() (store.Customer, error) { return s.Customer(ctx, e.Connection, e.CustomerID) }), why)
	}
}

// one returns the subject that was meant, or "" where what was found has none.
func (s *search) one(who string) (string, error) {
	var subjects []string
	for _, m := range s.matches {
		if m.Subject != "" {
			subjects = append(subjects, m.Subject)
		}
	}
	switch {
	case slices.Contains(subjects, who):
		return who, nil
	case len(subjects) > 1:
		return "", fault.New(fault.Conflict, "ambiguous_id", "%q leads to several subjects; ask for one of %q", who, subjects)
	case len(subjects) == 1:
		return subjects[0], nil
	case len(s.orphans)+len(s.buyers)+len(s.events) > 0:
		return "", nil
	case s.likeKey:
		return "", usage.ErrUnknownKey
	}
	return who, ledger.CheckSubject(who)
}
