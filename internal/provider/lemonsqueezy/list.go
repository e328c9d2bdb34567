package lemonsqueezy

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

const pageSize = "100"

// Listings have a collection, with an optional query, as their filter. They always go
// back to the first sale: nothing filters by the time of a change, and no event
// announces that an old order was found fraudulent.
func (c *client) Listings(scope provider.Scope) (listings []provider.Listing) {
	if scope.Subject == "" {
		// Subscriptions go first, so that their first orders are known as payments.
		return []provider.Listing{
			{Kind: billing.Subscription, Filter: subscriptions}, {Kind: billing.Order, Filter: orders}, {Kind: billing.Order, Filter: invoices},
		}
	}
	// The API shows no custom data, so a subject has only what is known to be its own.
	listings = scope.Singly()
	for _, ref := range scope.Purchases {
		if ref.Kind == billing.Subscription {
			listings = append(listings, provider.Listing{Kind: billing.Order, Filter: invoices + "?" + url.Values{"filter[subscription_id]": {ref.ID}}.Encode()})
		}
	}
	return listings
}

// listPage is the envelope of every list.
type listPage struct {
	Data     []json.RawMessage `json:"data"`
	Included included          `json:"included"`
	Meta     struct {
		Page struct {
			LastPage *int   `json:"lastPage"`
			Total    *int64 `json:"total"`
		} `json:"page"`
	} `json:"meta"`
}

func (p *listPage) decode(body []byte) error {
	err := provider.Decode(body, p)
	if err == nil && (p.Data == nil || p.Meta.Page.LastPage == nil || p.Meta.Page.Total == nil) {
		err = errors.New(`it lacks "data" or the counts in "meta.page"`)
	}
	return err
}

func (c *client) List(ctx context.Context, l provider.Listing, cursor string) (page provider.Page, err error) {
	if l.Single() {
		return provider.ListOne(ctx, l, c, nil)
	}
	collection, filter, _ := strings.Cut(l.Filter, "?")
	query, err := url.ParseQuery(filter)
	if err != nil {
		return page, err
	}
	query.Set("filter[store_id]", string(c.store))
	answer, next, err := c.page(ctx, collection, query, cursor)
	if err != nil {
		return page, err
	}
	// Lists are newest first. A sale during the walk adds to the later pages' count
	// but lands on the first, so only that page's count can be held against the rows.
	if pageNumber(cursor) == 1 {
		page.Total = *answer.Meta.Page.Total
	}
	page.Next = next
	page.Rows, err = c.rows(ctx, collection, &answer)
	return page, err
}

func pageNumber(cursor string) int {
	number, _ := strconv.Atoi(cursor)
	return max(number, 1)
}

// page reads one page of a collection, and returns the cursor of the next, or "".
func (c *client) page(ctx context.Context, collection string, query url.Values, cursor string) (answer listPage, next string, err error) {
	number := pageNumber(cursor)
	query.Set("page[number]", strconv.Itoa(number))
	query.Set("page[size]", pageSize)
	err = c.api.Do(ctx, get(collection, query), answer.decode)
	if err == nil && number < *answer.Meta.Page.LastPage {
		next = strconv.Itoa(number + 1)
	}
	return answer, next, err
}

func (c *client) rows(ctx context.Context, collection string, answer *listPage) ([]provider.Row, error) {
	rows := make([]provider.Row, len(answer.Data))
	gone := map[id]bool{}
	for i, item := range answer.Data {
		var o object
		var s billing.Observation
		err := provider.Decode(item, &o)
		if err == nil {
			s, err = c.observeRead(&o, answer.Included)
		}
		switch {
		case errors.Is(err, errOtherStore):
			err = nil
		case err == nil:
			if err := c.classify(ctx, &o, &s.Copies[0], gone); err != nil {
				return nil, err
			}
		}
		rows[i] = provider.RowOf(item, s, err)
		// An initial invoice has no copy to take its id from.
		if row := &rows[i]; collection == invoices && row.ID != "" {
			row.ID = invoicePrefix + strings.TrimPrefix(row.ID, invoicePrefix)
		}
	}
	return rows, nil
}
