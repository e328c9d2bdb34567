package stripe

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
)

const (
	portalSessions     = "billing_portal/sessions"
	maxClientReference = 200
)

func (c *client) MaxQuantity() int64 { return 999_999 }

// recurrence is how a price is billed, which never changes. It is zero for once.
type recurrence struct {
	Interval string `json:"interval"`
	Count    int    `json:"interval_count"`
	Usage    string `json:"usage_type"`
}

func (r recurrence) metered() bool { return r.Usage == "metered" }

func (c *client) recurrenceOf(ctx context.Context, priceID string) (recurrence, error) {
	if known, ok := c.billings.Load(priceID); ok {
		return known.(recurrence), nil
	}
	var p struct {
		Recurring recurrence `json:"recurring"`
	}
	err := c.api.Do(ctx, provider.Request{Resource: prices, Path: "/v1/" + prices + "/" + url.PathEscape(priceID)}, provider.Into(&p))
	if provider.CauseOf(err) == provider.Missing {
		return p.Recurring, provider.Unsellable(priceID)
	}
	if err == nil {
		c.billings.Store(priceID, p.Recurring)
	}
	return p.Recurring, err
}

func (c *client) CreateCheckout(ctx context.Context, r provider.CheckoutRequest) (provider.Checkout, error) {
	if r.SuccessURL == "" {
		return provider.Checkout{}, fault.New(fault.Invalid, "invalid_request", "success_url: Stripe needs one; give the page that the buyer returns to")
	}
	billed, err := c.recurrenceOf(ctx, r.Product)
	if err != nil {
		return provider.Checkout{}, err
	}
	promotion, err := c.promotionID(ctx, r.DiscountCode)
	if err != nil {
		return provider.Checkout{}, err
	}
	if billed.metered() && r.Quantity > 1 {
		return provider.Checkout{}, provider.ErrNotPerSeat
	}
	if isGuest(r.CustomerID) {
		r.CustomerID = ""
	}
	made, err := c.create(ctx, sessions, c.checkoutForm(r, billed, promotion))
	if provider.RefusalOf(err).Field == "customer" {
		// The seller has deleted them since.
		r.CustomerID = ""
		made, err = c.create(ctx, sessions, c.checkoutForm(r, billed, promotion))
	}
	refused := provider.RefusalOf(err)
	switch {
	case refused.Field == "line_items[0][quantity]" || refused.Code == "amount_too_large":
		err = provider.ErrQuantityOutOfRange
	case strings.HasPrefix(refused.Field, "line_items"):
		err = provider.Unsellable(r.Product)
	case refused.Field == "customer_email":
		err = provider.ErrEmailRefused
	case refused.Field == "success_url":
		err = provider.ErrSuccessURLRefused
	case refused.Field == "cancel_url":
		err = provider.ErrCancelURLRefused
	case strings.HasPrefix(refused.Field, "discounts") || strings.HasPrefix(refused.Code, "promotion_code") || strings.HasPrefix(refused.Code, "coupon"):
		err = provider.ErrDiscountRefused
	case refused.Field == "currency":
		err = provider.ErrCurrencyRefused
	}
	return provider.Checkout{ID: made.ID, URL: made.URL, ExpiresAt: made.ExpiresAt.time()}, refused.Explain(err)
}

// promotionID returns the id behind a code that buyers know.
func (c *client) promotionID(ctx context.Context, code string) (string, error) {
	if code == "" {
		return "", nil
	}
	found, err := provider.All[link](ctx, c.page, look("promotion_codes", url.Values{"code": {code}, "active": {"true"}}))
	if err != nil || len(found) == 0 {
		return "", cmp.Or[error](err, provider.ErrDiscountRefused)
	}
	return found[0].ID, nil
}

func (c *client) checkoutForm(r provider.CheckoutRequest, billed recurrence, promotionID string) url.Values {
	form := url.Values{"mode": {"payment"}, "line_items[0][price]": {r.Product}, "metadata[" + provider.ReferenceKey + "]": {r.Reference}}
	if billed.Interval != "" {
		form.Set("mode", "subscription")
		// A subscription does not name its session, and its events can come first.
		form.Set("subscription_data[metadata]["+provider.ReferenceKey+"]", r.Reference)
	} else if r.CustomerID == "" {
		// A guest would have no portal.
		form.Set("customer_creation", "always")
	}
	if !billed.metered() {
		form.Set("line_items[0][quantity]", strconv.FormatInt(cmp.Or(r.Quantity, 1), 10))
	}
	if r.CustomerID != "" {
		form.Set("customer", r.CustomerID)
	} else if r.Email != "" {
		form.Set("customer_email", r.Email)
	}
	for key, value := range map[string]string{
		"success_url": strings.ReplaceAll(r.SuccessURL, provider.CheckoutIDPlaceholder, "{CHECKOUT_SESSION_ID}"),
		"cancel_url":  r.CancelURL, "currency": r.Currency, "discounts[0][promotion_code]": promotionID,
	} {
		if value != "" {
			form.Set(key, value)
		}
	}
	// Stripe refuses even "false" beside a discount, and that is its default.
	if r.AllowDiscountCodes != nil && *r.AllowDiscountCodes {
		form.Set("allow_promotion_codes", "true")
	}
	if r.TrialDays > 0 {
		form.Set("subscription_data[trial_period_days]", strconv.Itoa(r.TrialDays))
	}
	c.tax.addTo(form)
	// This is only for people who search Stripe's dashboard.
	if utf8.RuneCountInString(r.Subject) <= maxClientReference {
		form.Set(clientReferenceKey, r.Subject)
	}
	return form
}

// hosted is a session of Checkout's or of the portal's.
type hosted struct {
	ID        string  `json:"id"`
	URL       string  `json:"url"`
	ExpiresAt seconds `json:"expires_at"`
}

func (c *client) create(ctx context.Context, collection string, form url.Values) (made hosted, err error) {
	r := provider.Request{Resource: collection + ":write", Method: http.MethodPost, Path: "/v1/" + collection, Body: form}
	err = c.api.Do(ctx, r, func(body []byte) error {
		if err := provider.Decode(body, &made); err != nil || provider.ValidID(made.ID) && made.URL != "" {
			return err
		}
		return errors.New(`it lacks "id" or "url"`)
	})
	return made, err
}

func (c *client) ReadCheckout(ctx context.Context, id string) (result provider.CheckoutResult, err error) {
	var checkout session
	seen, err := c.fetch(ctx, sessions, id, &checkout, false)
	if err != nil {
		return result, err
	}
	result.Subject, result.Closed = checkout.facts(c.reading()).Metadata.Subject, checkout.Status == "expired"
	switch {
	case len(seen.Copies) == 0:
	case checkout.Mode == "subscription":
		began, err := c.fetch(ctx, subscriptions, checkout.Subscription.ID, new(subscription), true)
		if err != nil {
			return result, err
		}
		result.Observations = []billing.Observation{seen, began}
	case seen.Copies[0].State.Status == billing.Void:
		result.Closed = true
	default:
		result.Observations = []billing.Observation{seen}
	}
	return result, nil
}

func (c *client) OpenPortal(ctx context.Context, customerID, returnURL string) (provider.PortalSession, error) {
	if isGuest(customerID) {
		return provider.PortalSession{}, fault.New(fault.NotFound, "no_customer", "the subject bought as a guest, and Stripe has no portal for guests")
	}
	form := url.Values{"customer": {customerID}}
	if returnURL != "" {
		form.Set("return_url", returnURL)
	}
	made, err := c.create(ctx, portalSessions, form)
	if provider.RefusalOf(err).Field == "customer" {
		err = fault.New(fault.NotFound, "no_customer", "Stripe no longer has the subject's customer, so there is no portal; make a checkout")
	}
	return provider.PortalSession{URL: made.URL}, err
}
