package provider

import (
	"context"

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

// Scope is what Paidup knows of the one subject to reconcile. The zero Scope is
// the whole account.
type Scope struct {
	Subject     string
	CustomerIDs []string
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
	ID       string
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
