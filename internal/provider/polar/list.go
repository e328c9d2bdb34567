package polar

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// pageSize is the most that Polar gives.
const pageSize = "100"

// Listings never filters by status, so that ended subscriptions are listed too.
func (c *client) Listings(scope provider.Scope) []provider.Listing {
	// Polar has no event for a dispute, and a lost one leaves its order "paid".
	// Disputes go first, so that a run never gives access only to take it back.
	// They are few, and cannot be listed by customer, so a subject's run has them all.
	listings := []provider.Listing{{Kind: billing.Dispute, Silent: true}}
	if scope.Subject == "" {
		return append(listings, provider.Listing{Kind: billing.Subscription}, provider.Listing{Kind: billing.Order})
	}

	filters := []url.Values{{"external_customer_id": {scope.Subject}}}
	if c.metadataKey != "" {
		filters = append(filters, url.Values{"metadata[" + c.metadataKey + "]": {scope.Subject}})
	}
	for _, id := range scope.CustomerIDs {
		filters = append(filters, url.Values{"customer_id": {id}})
	}
	for _, filter := range filters {
		listings = append(listings,
			provider.Listing{Kind: billing.Subscription, Filter: filter.Encode()}, provider.Listing{Kind: billing.Order, Filter: filter.Encode()})
	}
	return listings
}

// listPage is the envelope of every list.
type listPage[T any] struct {
	Items      *[]T `json:"items"`
	Pagination *struct {
		TotalCount *int64 `json:"total_count"`
		MaxPage    *int   `json:"max_page"`
	} `json:"pagination"`
}

func (p *listPage[T]) decode(body []byte) error {
	if err := provider.Decode(body, p); err != nil {
		return err
	}
	if p.Items == nil || p.Pagination == nil || p.Pagination.TotalCount == nil || p.Pagination.MaxPage == nil {
		return errors.New(`it lacks "items" or the counts in "pagination"`)
	}
	return nil
}

func (c *client) List(ctx context.Context, l provider.Listing, cursor string) (provider.Page, error) {
	r := resources[l.Kind]
	query, err := url.ParseQuery(l.Filter)
	if err != nil {
		return provider.Page{}, err
	}
	// Pages are plain offsets, so only oldest first keeps a new sale from shifting them.
	query.Set("sorting", r.oldestFirst)
	// A collection's path ends in a slash, or Polar redirects.
	answer, next, err := c.page(ctx, provider.Request{Resource: r.name, Path: "/v1/" + r.name + "/", Query: query}, cursor)
	if err != nil {
		return provider.Page{}, err
	}
	page := provider.Page{Total: *answer.Pagination.TotalCount, Next: next}
	for _, item := range *answer.Items {
		s, err := c.decode(item, r.shape(), time.Time{})
		page.Rows = append(page.Rows, provider.RowOf(item, s, err))
	}
	return page, nil
}

// page returns the page whose number the cursor is, and the next one's or "".
func (c *client) page(ctx context.Context, r provider.Request, cursor string) (answer listPage[json.RawMessage], next string, err error) {
	number, _ := strconv.Atoi(cursor)
	number = max(number, 1)
	query := url.Values{"page": {strconv.Itoa(number)}, "limit": {pageSize}}
	maps.Copy(query, r.Query)
	r.Query = query
	err = c.api.Do(ctx, r, answer.decode)
	if err == nil && number < *answer.Pagination.MaxPage {
		next = strconv.Itoa(number + 1)
	}
	return answer, next, err
}
