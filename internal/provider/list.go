package provider

import (
	"context"
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/billing"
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
	// Began is the start of this run, and Since that of the last complete one, or
	// zero. They let a provider leave out what cannot have changed.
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
	// Silent marks objects for which the provider sends no webhooks.
	Silent bool `json:"silent,omitempty"`
}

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
	// Sighting is empty for a row that is not Paidup's business, which is only counted.
	Sighting billing.Sighting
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
func RowOf(item json.RawMessage, s billing.Sighting, err error) Row {
	if err == nil && len(s.Copies) > 0 && s.Copies[0].State != nil {
		return Row{ID: s.Copies[0].ID, Sighting: s}
	}
	var named struct {
		ID string `json:"id"`
	}
	if json.Unmarshal(item, &named) != nil || !ValidID(named.ID) {
		named.ID = ""
	}
	return Row{ID: named.ID, Sighting: s, Err: err}
}
