package provider

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Lister walks the provider's listings, for reconciliation.
type Lister interface {
	// Listings returns what to walk, in order. For a subject it is asked again as
	// the scope grows, and only listings that it has not named before are walked.
	Listings(Scope) []Listing
	// List returns one page. The first has the cursor "".
	List(ctx context.Context, l Listing, cursor string) (Page, error)
}

// Scope is what to reconcile. It stays the same throughout a run, except that what
// is known of its subject grows.
type Scope struct {
	// Began is the start of this run, and Since that of the last complete one. They
	// let a provider leave out what cannot have changed. Since is zero in the first
	// run, and in any that an operator asks for.
	Began, Since time.Time

	// Subject is empty for the whole account. The rest is what Paidup knows of it.
	Subject     string
	CustomerIDs []string
	Purchases   []billing.Ref
	// CheckoutIDs are the newest checkouts that Paidup made for it, paid or not.
	CheckoutIDs []string
}

// Listing is one list of the provider's.
type Listing struct {
	Kind billing.Kind `json:"kind"`
	// Filter means something only to the provider.
	Filter string `json:"filter,omitempty"`
	// ID or CheckoutID makes it the listing of one object, which ListOne serves.
	ID         string `json:"id,omitempty"`
	CheckoutID string `json:"checkout_id,omitempty"`
	// Running makes it a read of each known purchase that may still change, for a provider
	// that lists none. Reconciliation serves it, and List is not asked.
	Running bool `json:"running,omitempty"`
	// Silent marks objects for which the provider sends no webhooks.
	Silent bool `json:"silent,omitempty"`
}

// Events is the Kind of a listing of the deliveries that a provider has made.
const Events billing.Kind = "event"

// Page is one page of a listing.
type Page struct {
	Rows []Row
	// Total is how many rows the provider counts in the whole listing, or zero
	// where it does not count.
	Total int64
	// Next is the cursor of the next page, and empty after the last.
	Next string
}

// Row is one object of a page.
type Row struct {
	// ID is empty where the row is too malformed to have one.
	ID string
	// Observation is empty for a row that is not Paidup's business, which is only counted.
	Observation billing.Observation
	// Delivery is set in its place, in a listing of Events. It goes through the inbox.
	Delivery *Delivery
	// Err says why the row could not be read. It does not spoil the others.
	Err error
}

// Inspector looks at the provider's webhook endpoints.
type Inspector interface {
	// Endpoints returns those that deliver to this connection.
	Endpoints(ctx context.Context) ([]Endpoint, error)
}

// Endpoint is a provider's webhook endpoint. Its URL and secret stay behind.
type Endpoint struct {
	ID      string
	Enabled bool
}

// RowOf returns the row for one of a page's JSON objects, which has an "id".
func RowOf(item json.RawMessage, s billing.Observation, err error) Row {
	if err == nil && len(s.Copies) > 0 && s.Copies[0].State != nil {
		return Row{ID: s.Copies[0].ID, Observation: s}
	}
	var named struct {
		ID string `json:"id"`
	}
	if json.Unmarshal(item, &named) != nil || !ValidID(named.ID) {
		named.ID = ""
	}
	return Row{ID: named.ID, Observation: s, Err: err}
}

// Singly returns a listing for each checkout and purchase of the scope's subject.
func (s Scope) Singly() (listings []Listing) {
	for _, id := range s.CheckoutIDs {
		listings = append(listings, Listing{Kind: billing.Order, CheckoutID: id})
	}
	for _, ref := range s.Purchases {
		listings = append(listings, Listing{Kind: ref.Kind, ID: ref.ID})
	}
	return listings
}

// Single reports whether a listing is of one object.
func (l Listing) Single() bool { return l.ID != "" || l.CheckoutID != "" }

// ListOne returns the only page of a single listing. seller is nil for a provider
// that makes no checkouts.
func ListOne(ctx context.Context, l Listing, r Reader, seller Seller) (page Page, err error) {
	var found CheckoutResult
	if seller != nil && l.CheckoutID != "" {
		found, err = seller.ReadCheckout(ctx, l.CheckoutID)
		if CauseOf(err) == Missing {
			// Nobody paid for it, or the provider would have kept it.
			return page, nil
		}
	} else {
		found.Observations = make([]billing.Observation, 1)
		found.Observations[0], err = r.Read(ctx, billing.Ref{Kind: l.Kind, ID: l.ID})
	}
	for i := 0; i < len(found.Observations) && err == nil; i++ {
		page.Rows = append(page.Rows, Row{ID: found.Observations[i].Copies[0].ID, Observation: found.Observations[i]})
	}
	return page, err
}

// CursorAfter returns the id of a page's last object if more follow, and else "".
func CursorAfter(items []json.RawMessage, more bool) (string, error) {
	if !more {
		return "", nil
	}
	if len(items) > 0 {
		if id := RowOf(items[len(items)-1], billing.Observation{}, nil).ID; id != "" {
			return id, nil
		}
	}
	return "", errors.New("it says that more follows, but not after what")
}

// maxPages bounds a list that is read whole, should it never end.
const maxPages = 100

// A Pager reads one page of a list. The first has the cursor "", and the last
// returns it.
type Pager func(ctx context.Context, r Request, cursor string) (items []json.RawMessage, next string, err error)

// All reads every page of a short list.
func All[T any](ctx context.Context, page Pager, r Request) (all []T, err error) {
	var cursor string
	for range maxPages {
		var items []json.RawMessage
		items, cursor, err = page(ctx, r, cursor)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			all = append(all, *new(T))
			if err := Decode(item, &all[len(all)-1]); err != nil {
				return nil, malformedRow(r, err)
			}
		}
		r.Continues = true
		if cursor == "" {
			return all, nil
		}
	}
	return nil, malformed(r, "the list has too many pages to read; check api_url")
}

func malformed(r Request, why string) error {
	return &CallError{Cause: Malformed, Message: "GET " + r.Path + ": " + why}
}

func malformedRow(r Request, err error) error {
	return malformed(r, "a row is not what the API documents: "+err.Error())
}
