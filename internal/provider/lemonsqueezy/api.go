package lemonsqueezy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

var (
	errOtherStore = errors.New("it belongs to another store; check store_id")
	errOtherMode  = errors.New("it belongs to the other mode; check that api_token was made in this connection's mode")
)

func (c *client) Readable() []billing.Kind {
	return []billing.Kind{billing.Subscription, billing.Order}
}

func (c *client) Read(ctx context.Context, ref billing.Ref) (s billing.Observation, err error) {
	collection, providerID := subscriptions, ref.ID
	if invoiceID, ok := strings.CutPrefix(ref.ID, invoicePrefix); ok {
		collection, providerID = invoices, invoiceID
	} else if ref.Kind == billing.Order {
		collection = orders
	}
	var answer struct {
		Data     object   `json:"data"`
		Included included `json:"included"`
	}
	request := get(collection, url.Values{})
	request.Path += "/" + url.PathEscape(providerID)
	err = c.api.Do(ctx, request, func(body []byte) (err error) {
		if err := provider.Decode(body, &answer); err != nil {
			return err
		}
		s, err = c.observeRead(&answer.Data, answer.Included)
		if err == nil && s.Copies[0].Ref != ref {
			err = provider.ErrOtherObject
		}
		return err
	})
	if err != nil {
		return billing.Observation{}, err
	}
	if collection == subscriptions {
		paid := get(invoices, url.Values{"filter[subscription_id]": {ref.ID}, "filter[status]": {"paid"}})
		return s, provider.CheckPayments(ctx, &s.Copies[0], c.newest, paid, func(o *object) time.Time { return o.Attributes.paidAt() })
	}
	return s, c.classify(ctx, &answer.Data, &s.Copies[0], map[id]bool{})
}

// newest is a Pager that reads only a list's first page.
func (c *client) newest(ctx context.Context, r provider.Request, _ string) ([]json.RawMessage, string, error) {
	var answer listPage
	err := c.api.Do(ctx, r, answer.decode)
	return answer.Data, "", err
}

// get returns the request for a collection. Orders come with their items.
func get(collection string, query url.Values) provider.Request {
	if collection == orders {
		query.Set("include", orderItems)
	}
	return provider.Request{Resource: collection, Path: "/v1/" + collection, Query: query}
}

// included are the items of the orders in an answer.
type included []resource[orderItem]

// complete adds what an order's own summary of its item leaves out.
func (in included) complete(order *object) {
	first := &order.Attributes.OrderItem
	for _, r := range in {
		if item := r.Attributes; r.Type == orderItems && item.OrderID == order.ID && cmp.Or(first.VariantID, item.VariantID) == item.VariantID {
			first.VariantID, first.ProductName = item.VariantID, cmp.Or(first.ProductName, item.ProductName)
			first.PriceID, first.Quantity = cmp.Or(first.PriceID, item.PriceID), cmp.Or(first.Quantity, item.Quantity)
			return
		}
	}
}

// observeRead is observe for an object from the API, whose token covers every store of
// the account and may be of the wrong mode.
func (c *client) observeRead(o *object, in included) (billing.Observation, error) {
	switch a := &o.Attributes; {
	case c.ofOtherStore(a.origin):
		return billing.Observation{}, errOtherStore
	case c.ofOtherMode(cmp.Or(a.TestMode, a.OrderItem.TestMode)):
		return billing.Observation{}, errOtherMode
	}
	in.complete(o)
	return c.observe(o, nil)
}

var categories = map[string]billing.Billing{
	"subscription": billing.Recurring, "one_time": billing.OneTime, "lead_magnet": billing.OneTime, "pwyw": billing.OneTime,
}

// classify tells an order's copy what it paid for, which only its price says. An
// edit in the dashboard makes a new price, so an answer is good for ever. gone
// spares the other rows of a page the call for a price that was not found.
func (c *client) classify(ctx context.Context, o *object, order *billing.Copy, gone map[id]bool) error {
	priceID := o.Attributes.OrderItem.PriceID
	if o.Type != orders || priceID == "" || gone[priceID] {
		return nil
	}
	if known, ok := c.prices.Load(priceID); ok {
		order.Facts.Billing = known.(billing.Billing)
		return nil
	}
	var answer struct {
		Data resource[struct {
			Category string `json:"category"`
		}] `json:"data"`
	}
	request := provider.Request{Resource: prices, Path: "/v1/" + prices + "/" + url.PathEscape(string(priceID)), Continues: true}
	err := c.api.Do(ctx, request, func(body []byte) error {
		err := provider.Decode(body, &answer)
		if err == nil && (answer.Data.Type != prices || answer.Data.ID != priceID) {
			err = provider.ErrOtherObject
		}
		return err
	})
	switch {
	case provider.CauseOf(err) == provider.Missing:
		// The order's state still counts, and an offer named "once" can say the rest.
		gone[priceID] = true
		return nil
	case err == nil:
		order.Facts.Billing = categories[answer.Data.Attributes.Category]
		c.prices.Store(priceID, order.Facts.Billing)
	}
	return err
}
