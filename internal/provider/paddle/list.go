package paddle

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// overlap is read again, since a transaction's updated_at is not exact.
const overlap = 24 * time.Hour

// Listings have a query as their filter. A page holds only 30 transactions, so a
// scheduled run leaves out those that were complete already during the last, and
// every run leaves out renewals that are too old for a receipt.
func (c *client) Listings(scope provider.Scope) []provider.Listing {
	// Adjustments go first, so that a run never gives access only to end it. They are
	// silent because a chargeback turns "reversed" with no event.
	listings := []provider.Listing{{Kind: billing.Refund, Silent: true}}
	customers := []string{""}
	if scope.Subject != "" {
		// Nothing can be listed by custom data, so a subject has what is known to be its own.
		listings, customers = append(listings, scope.Singly()...), scope.CustomerIDs
	}
	for _, customer := range customers {
		listing := func(kind billing.Kind, since time.Time, query url.Values) provider.Listing {
			if customer != "" {
				query.Set("customer_id", customer)
			}
			if !since.IsZero() {
				query.Set("updated_at[GTE]", since.Add(-overlap).UTC().Format(time.RFC3339))
			}
			return provider.Listing{Kind: kind, Filter: query.Encode()}
		}
		paid := func(origins ...string) url.Values {
			return url.Values{"status": {"paid,completed"}, "origin": {strings.Join(origins, ",")}}
		}
		listings = append(listings,
			listing(billing.Subscription, time.Time{}, url.Values{"status": {"trialing,active,past_due,paused,canceled"}}),
			listing(billing.Order, scope.Since, paid("web", "api", "subscription_charge")),
			listing(billing.Order, scope.Began.Add(-billing.ReceiptWindow), paid("subscription_recurring", "subscription_update")))
	}
	return listings
}

func (c *client) List(ctx context.Context, l provider.Listing, cursor string) (provider.Page, error) {
	if l.Single() {
		return provider.ListOne(ctx, l, c, c)
	}
	from := collections[l.Kind]
	query, err := url.ParseQuery(l.Filter)
	if err != nil {
		return provider.Page{}, err
	}
	query["per_page"], query["include"] = []string{from.pageSize}, from.include
	items, next, err := c.page(ctx, provider.Request{Resource: from.name, Path: "/" + from.name, Query: query}, cursor)
	page := provider.Page{Next: next}
	for _, item := range items {
		s, unread := provider.DecodeObject(item, from.shape(), provider.Reading{MetadataKey: c.metadataKey})
		page.Rows = append(page.Rows, provider.RowOf(item, s, unread))
	}
	return page, err
}
