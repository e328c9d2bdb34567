package paddle

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
)

func (c *client) MaxQuantity() int64 { return 999_999_999 }

var errNoPage = fault.New(fault.Conflict, "checkout_page_missing",
	"Paddle has no page to open the checkout on; in its checkout settings, set the default payment link to your own page, on an approved domain")

type (
	transactionCreate struct {
		Items      []itemCreate `json:"items"`
		CustomerID string       `json:"customer_id,omitempty"`
		DiscountID string       `json:"discount_id,omitempty"`
		Currency   string       `json:"currency_code,omitempty"`
	}
	itemCreate struct {
		PriceID  string `json:"price_id"`
		Quantity int64  `json:"quantity"`
	}
)

func post(collection, path string, body any) provider.Request {
	return provider.Request{Resource: collection + ":write", Method: http.MethodPost, Path: path, Body: body}
}

func (c *client) CreateCheckout(ctx context.Context, r provider.CheckoutRequest) (checkout provider.Checkout, err error) {
	switch {
	case r.CancelURL != "":
		return checkout, provider.Lacks("cancel_url", "put a link back on your checkout page")
	case r.AllowDiscountCodes != nil:
		return checkout, provider.Lacks("allow_discount_codes", "set showAddDiscounts in Paddle.js on your checkout page")
	case r.TrialDays > 0:
		return checkout, provider.Lacks("trial_days", "sell a price that has a trial")
	}
	discountID, err := c.discountID(ctx, r.DiscountCode)
	if err == nil && r.Quantity == 0 {
		var p price
		err = malformedIsMissing(c.api.Do(ctx, provider.Request{Resource: "prices", Path: "/prices/" + url.PathEscape(r.Product), Optional: true}, unwrap(&p)))
		r.Quantity = max(1, p.Quantity.Min)
	}
	if err == nil && r.CustomerID == "" && r.Email != "" {
		r.CustomerID, err = c.newCustomer(ctx, r.Email)
	}
	var made struct {
		ID       string `json:"id"`
		Checkout struct {
			URL string `json:"url"`
		} `json:"checkout"`
	}
	if err == nil {
		body := transactionCreate{[]itemCreate{{r.Product, r.Quantity}}, r.CustomerID, discountID, strings.ToUpper(r.Currency)}
		err = c.api.Do(ctx, post("transactions", "/transactions", body), unwrap(&made))
	}
	if err != nil {
		return checkout, provider.RefusalOf(err).Explain(checkoutRefusal(err, r.Product))
	}

	page, err := url.Parse(made.Checkout.URL)
	if err != nil || !page.IsAbs() || !provider.ValidID(made.ID) {
		return checkout, errNoPage
	}
	if err := c.mark(ctx, made.ID, r.BoundReference(made.ID)); err != nil {
		return checkout, err
	}
	if r.SuccessURL != "" {
		// Only Paddle.js takes a success URL, so the seller's page has to pass it on.
		query := page.Query()
		query.Set("success_url", strings.ReplaceAll(r.SuccessURL, provider.CheckoutIDPlaceholder, made.ID))
		page.RawQuery = query.Encode()
	}
	return provider.Checkout{ID: made.ID, URL: page.String()}, nil
}

func (c *client) discountID(ctx context.Context, code string) (string, error) {
	if code == "" {
		return "", nil
	}
	found, err := provider.All[struct {
		ID string `json:"id"`
		// The API applies any discount by its id, even one that buyers may not redeem.
		Redeemable bool `json:"enabled_for_checkout"`
	}](ctx, c.page, look("discounts", url.Values{"code": {code}, "status": {"active"}}))
	if err != nil || len(found) == 0 || !found[0].Redeemable {
		return "", cmp.Or[error](err, provider.ErrDiscountRefused)
	}
	return found[0].ID, nil
}

// mark puts a reference in a transaction's custom data. That takes a call of its own,
// since the reference is bound to an id that Paddle chooses.
func (c *client) mark(ctx context.Context, id, reference string) error {
	r := post("transactions", "/transactions/"+url.PathEscape(id), struct {
		CustomData map[string]string `json:"custom_data"`
	}{map[string]string{provider.ReferenceKey: reference}})
	r.Method, r.Continues = http.MethodPatch, true
	return c.api.Do(ctx, r, unwrap(new(record)))
}

// malformedIsMissing is for the read of an id that did not come from Paddle, which
// answers one of another form as it does a route that is gone. Such a read must be
// Optional, or a mistyped id would raise an alert about the API's version.
func malformedIsMissing(err error) error {
	if refused := provider.RefusalOf(err); refused.Status == http.StatusBadRequest || refused.Code == "invalid_url" {
		refused.Cause = provider.Missing
	}
	return err
}

func checkoutRefusal(err error, priceID string) error {
	switch refused := provider.RefusalOf(err); {
	case refused.Code == "transaction_default_checkout_url_not_set" || refused.Code == "transaction_checkout_url_domain_is_not_approved":
		return errNoPage
	case refused.Code == "transaction_checkout_not_enabled":
		return fault.New(fault.Conflict, "checkout_not_enabled",
			"Paddle has not approved this account for checkouts yet; finish its verification in Paddle's dashboard, and use the sandbox meanwhile")
	case refused.Code == "transaction_item_quantity_out_of_range" || strings.HasSuffix(refused.Field, "quantity"):
		return provider.ErrQuantityOutOfRange
	case strings.Contains(refused.Code+refused.Field, "discount"):
		return provider.ErrDiscountRefused
	case strings.Contains(refused.Code+refused.Field, "currency"):
		return provider.ErrCurrencyRefused
	case refused.Field == "email":
		return provider.ErrEmailRefused
	case refused.Cause == provider.Missing || refused.Code == "entity_archived" || strings.Contains(refused.Code+refused.Field, "price"):
		return provider.Unsellable(priceID)
	}
	return err
}

// newCustomer is the only way to fill in an address. It returns "" where the address
// is a customer's already, since nothing shows that the buyer is that customer.
func (c *client) newCustomer(ctx context.Context, email string) (string, error) {
	var made record
	r := post("customers", "/customers", struct {
		Email string `json:"email"`
	}{email})
	r.Optional = true
	err := c.api.Do(ctx, r, unwrap(&made))
	if refused := provider.RefusalOf(err); refused.Code == "customer_already_exists" || refused.Cause == provider.ScopeMissing {
		return "", nil
	}
	return made.ID, err
}

func (c *client) ReadCheckout(ctx context.Context, id string) (result provider.CheckoutResult, err error) {
	var t transaction
	order, err := c.fetch(ctx, billing.Ref{Kind: billing.Order, ID: id}, &t, provider.Request{Optional: true})
	err = malformedIsMissing(err)
	result.Subject, result.Closed = t.CustomData.Text(c.metadataKey), t.Status == "canceled"
	switch {
	case err != nil || transactionStatuses[t.Status] != billing.Paid:
	case !t.recurs():
		result.Observations = []billing.Observation{order}
	// The subscription is made a moment after the payment.
	case t.SubscriptionID != "":
		began, err := c.fetch(ctx, billing.Ref{Kind: billing.Subscription, ID: t.SubscriptionID}, new(subscription), provider.Request{Continues: true})
		if err != nil {
			return result, err
		}
		result.Observations = []billing.Observation{order, began}
	}
	return result, err
}

// OpenPortal drops the return URL, since Paddle's portal has no way back.
func (c *client) OpenPortal(ctx context.Context, customerID, _ string) (provider.PortalSession, error) {
	var made struct {
		URLs struct {
			General struct {
				Overview string `json:"overview"`
			} `json:"general"`
		} `json:"urls"`
	}
	err := c.api.Do(ctx, portalRequest(customerID), unwrap(&made))
	if err == nil && made.URLs.General.Overview == "" {
		err = &provider.CallError{Cause: provider.Malformed, Message: "the portal session has no link; check api_url"}
	}
	return provider.PortalSession{URL: made.URLs.General.Overview}, err
}

func portalRequest(customerID string) provider.Request {
	return post("portal-sessions", "/customers/"+url.PathEscape(customerID)+"/portal-sessions", struct{}{})
}
