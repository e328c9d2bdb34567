package stripe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// The API's collections.
const (
	subscriptions   = "subscriptions"
	sessions        = "checkout/sessions"
	invoices        = "invoices"
	invoicePayments = "invoice_payments"
	refunds         = "refunds"
	disputes        = "disputes"
	prices          = "prices"
)

var (
	shapes = map[string]func() provider.Object{
		subscriptions: func() provider.Object { return new(subscription) },
		sessions:      func() provider.Object { return new(session) },
		invoices:      func() provider.Object { return new(invoice) },
		refunds:       func() provider.Object { return new(refund) },
		disputes:      func() provider.Object { return new(dispute) },
	}
	// expansions save a further call for each object.
	expansions = map[string][]string{sessions: {"line_items", "payment_intent"}, invoices: {"payments"}}
)

func (c *client) Readable() []billing.Kind {
	return []billing.Kind{billing.Subscription, billing.Order, billing.Charge, billing.Refund, billing.Dispute}
}

func (c *client) Read(ctx context.Context, ref billing.Ref) (billing.Observation, error) {
	collection := string(ref.Kind) + "s"
	switch {
	case ref.Kind == billing.Charge:
		return c.readCharge(ctx, ref)
	case ref.Kind == billing.Order && strings.HasPrefix(ref.ID, "cs_"):
		collection = sessions
	case ref.Kind == billing.Order:
		collection = invoices
	}
	s, err := c.fetch(ctx, collection, ref.ID, shapes[collection](), false)
	if err == nil && (len(s.Copies) == 0 || s.Copies[0].Ref != ref) {
		// Such as a session that began a subscription, which is no order.
		s.Copies = append([]billing.Copy{{Ref: ref}}, s.Copies...)
	}
	if err != nil {
		return s, err
	}
	paid := provider.Request{Resource: invoices, Path: "/v1/" + invoices, Query: url.Values{"subscription": {ref.ID}, "status": {"paid"}}}
	return s, provider.CheckPayments(ctx, &s.Copies[0], c.page, paid, (*invoice).paidAt)
}

// fetch reads one object with all of its items.
func (c *client) fetch(ctx context.Context, collection, id string, into provider.Object, continues bool) (billing.Observation, error) {
	return c.object(ctx, collection, id, into, provider.Request{Resource: collection, Query: url.Values{"expand[]": expansions[collection]}, Continues: continues})
}

// object makes a call whose answer is one object. It fills in the request's path.
func (c *client) object(ctx context.Context, collection, id string, into provider.Object, r provider.Request) (billing.Observation, error) {
	r.Path = "/v1/" + collection + "/" + url.PathEscape(id)
	err := c.api.Do(ctx, r, func(body []byte) error {
		var named link
		if json.Unmarshal(body, &named) != nil || named.ID != id {
			return errors.New("it is not JSON, or is about another object")
		}
		_, err := provider.DecodeObject(body, into, c.reading())
		return err
	})
	if err == nil {
		err = c.complete(ctx, into)
	}
	if err != nil {
		return billing.Observation{}, err
	}
	return provider.Checked(into.Translate(c.reading()))
}

func (c *client) reading() provider.Reading { return provider.Reading{MetadataKey: c.metadataKey} }

// complete fetches the items of an object that shows only its first few.
func (c *client) complete(ctx context.Context, o provider.Object) error {
	switch o := o.(type) {
	case *subscription:
		return o.Items.complete(ctx, c, provider.Request{Resource: subscriptions, Path: "/v1/subscription_items", Query: url.Values{"subscription": {o.ID}}})
	case *session:
		if o.Mode == "payment" {
			return o.Lines.complete(ctx, c, provider.Request{Resource: sessions, Path: "/v1/" + sessions + "/" + url.PathEscape(o.ID) + "/line_items"})
		}
	case *invoice:
		if o.first() {
			return o.Lines.complete(ctx, c, provider.Request{Resource: invoices, Path: "/v1/" + invoices + "/" + url.PathEscape(o.ID) + "/lines"})
		}
	}
	return nil
}

func (l *list[T]) complete(ctx context.Context, c *client, r provider.Request) (err error) {
	if l.HasMore {
		r.Continues, l.HasMore = true, false
		l.Data, err = provider.All[T](ctx, c.page, r)
	}
	return err
}

// readCharge finds a PaymentIntent's order, and adds up its refunds. A charge's own
// total is not known to fall again when a refund fails.
func (c *client) readCharge(ctx context.Context, ref billing.Ref) (billing.Observation, error) {
	read := billing.Copy{Ref: ref}
	orderID, paid, err := c.trace(ctx, ref.ID)
	if err != nil || orderID == "" {
		// Should an order turn out to have it after all, that order says so.
		return billing.Observation{Copies: []billing.Copy{read}}, err
	}
	made, err := provider.All[refund](ctx, c.page, provider.Request{Resource: refunds, Path: "/v1/" + refunds, Query: url.Values{"payment_intent": {ref.ID}}, Continues: true})
	if err != nil {
		return billing.Observation{}, err
	}
	var refunded int64
	for _, r := range made {
		if refundStatuses[r.Status] == billing.Succeeded {
			refunded += r.Amount
		}
	}
	read.State, read.Facts.OrderID = chargeState(paid, refunded), orderID
	return provider.Observe(read)
}

// trace returns the session or the invoice that a PaymentIntent paid, or "".
func (c *client) trace(ctx context.Context, intent string) (orderID string, paid billing.Money, err error) {
	bought, err := provider.All[session](ctx, c.page, provider.Request{Resource: sessions, Path: "/v1/" + sessions, Query: url.Values{"payment_intent": {intent}}})
	if err != nil {
		return "", paid, err
	}
	if len(bought) > 0 {
		return bought[0].ID, billing.Money{Amount: bought[0].Total, Currency: bought[0].Currency}, nil
	}
	billed, err := provider.All[invoicePayment](ctx, c.page, provider.Request{
		Resource: invoices, Path: "/v1/" + invoicePayments, Continues: true,
		Query: url.Values{"payment[type]": {"payment_intent"}, "payment[payment_intent]": {intent}},
	})
	if err != nil || len(billed) == 0 {
		return "", paid, err
	}
	return billed[0].Invoice.ID, billing.Money{Amount: billed[0].Paid, Currency: billed[0].Currency}, nil
}

// page returns up to a hundred objects, and the cursor of the rest or "".
func (c *client) page(ctx context.Context, r provider.Request, cursor string) (items []json.RawMessage, next string, err error) {
	query := url.Values{"limit": {"100"}}
	maps.Copy(query, r.Query)
	if cursor != "" {
		query.Set("starting_after", cursor)
	}
	r.Query = query
	err = c.api.Do(ctx, r, func(body []byte) error {
		var answer struct {
			Data    []json.RawMessage `json:"data"`
			HasMore *bool             `json:"has_more"`
		}
		if err := provider.Decode(body, &answer); err != nil || answer.Data == nil || answer.HasMore == nil {
			return cmp.Or(err, errors.New(`it lacks "data" or "has_more"`))
		}
		items = answer.Data
		next, err = provider.CursorAfter(items, *answer.HasMore)
		return err
	})
	return items, next, err
}

func readRefusal(status int, body []byte) provider.Refusal {
	var answer struct {
		Error struct {
			Type  string `json:"type"`
			Code  string `json:"code"`
			Param string `json:"param"`
		} `json:"error"`
	}
	// Without a body, the status alone speaks.
	_ = json.Unmarshal(body, &answer)
	r := provider.Refusal{Code: answer.Error.Code, Field: answer.Error.Param}
	if answer.Error.Type == idempotencyError {
		r.Code = cmp.Or(r.Code, idempotencyError)
	}
	if status == http.StatusNotFound && r.Code != resourceMissing && r.Code != noInvoiceToCome {
		// A route that is gone must never be taken to mean that an object is.
		r.Cause = provider.VersionGone
	}
	return r
}

const (
	resourceMissing  = "resource_missing"
	idempotencyError = "idempotency_error"
	noInvoiceToCome  = "invoice_upcoming_none"
)
