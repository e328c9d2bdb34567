package polar

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

func (c *client) MaxQuantity() int64 { return 10_000 }

// counting is how a product's quantity is named and where it starts. The zero
// counting is a product that has none.
type counting struct {
	seats, units bool
	least        int64
}

// countingOf asks once for each product, since its kind of price never changes.
// Its tiers can, so it asks again where the caller needs the least quantity.
func (c *client) countingOf(ctx context.Context, productID string, needsLeast bool) (counting, error) {
	if known, ok := c.countings.Load(productID); ok && (!needsLeast || known == counting{}) {
		return known.(counting), nil
	}
	var product struct {
		Prices []struct {
			AmountType   string `json:"amount_type"`
			MinimumUnits int64  `json:"minimum_units"`
			SeatTiers    struct {
				MinimumSeats int64 `json:"minimum_seats"`
			} `json:"seat_tiers"`
		} `json:"prices"`
	}
	err := c.api.Do(ctx, provider.Request{Resource: "products", Path: "/v1/products/" + url.PathEscape(productID)}, provider.Into(&product))
	if provider.CauseOf(err) == provider.Missing || provider.RefusalOf(err).Status == http.StatusUnprocessableEntity {
		err = provider.Unsellable(productID)
	}
	if err != nil {
		return counting{}, err
	}
	var n counting
	for _, p := range product.Prices {
		n.seats, n.units = n.seats || p.AmountType == "seat_based", n.units || p.AmountType == "unit_based"
		n.least = max(n.least, p.MinimumUnits, p.SeatTiers.MinimumSeats)
	}
	c.countings.Store(productID, n)
	return n, nil
}

// checkoutCreate leaves out what is unset, since later versions refuse null.
type checkoutCreate struct {
	Products           []string          `json:"products"`
	ExternalCustomerID string            `json:"external_customer_id,omitempty"`
	CustomerEmail      string            `json:"customer_email,omitempty"`
	Metadata           map[string]string `json:"metadata"`
	SuccessURL         string            `json:"success_url,omitempty"`
	ReturnURL          string            `json:"return_url,omitempty"`
	DiscountID         string            `json:"discount_id,omitempty"`
	AllowDiscountCodes *bool             `json:"allow_discount_codes,omitempty"`
	TrialInterval      string            `json:"trial_interval,omitempty"`
	TrialCount         int               `json:"trial_interval_count,omitempty"`
	Currency           string            `json:"currency,omitempty"`

	Seats    int64 `json:"seats,omitempty"`
	MinSeats int64 `json:"min_seats,omitempty"`
	MaxSeats int64 `json:"max_seats,omitempty"`
	Units    int64 `json:"units,omitempty"`
	MinUnits int64 `json:"min_units,omitempty"`
	MaxUnits int64 `json:"max_units,omitempty"`
}

func (c *client) CreateCheckout(ctx context.Context, r provider.CheckoutRequest) (provider.Checkout, error) {
	counted, err := c.countingOf(ctx, r.Product, r.Quantity == 0)
	if err != nil {
		return provider.Checkout{}, err
	}
	// Polar drops the external id when the buyer types the address of a customer
	// that it has already. The reference reaches the purchase all the same.
	body := checkoutCreate{
		Products: []string{r.Product}, ExternalCustomerID: r.Subject, CustomerEmail: r.Email,
		Metadata: map[string]string{provider.ReferenceKey: r.Reference}, SuccessURL: r.SuccessURL,
		ReturnURL: r.CancelURL, AllowDiscountCodes: r.AllowDiscountCodes, Currency: r.Currency,
	}
	if r.Anonymous {
		body.ExternalCustomerID = ""
	}
	if r.TrialDays > 0 {
		body.TrialInterval, body.TrialCount = "day", r.TrialDays
	}
	body.DiscountID, err = c.discountID(ctx, r.DiscountCode)
	if err != nil {
		return provider.Checkout{}, err
	}
	// Without both bounds, the buyer could change the number on Polar's page.
	switch n := cmp.Or(r.Quantity, counted.least, 1); {
	case counted.seats:
		body.Seats, body.MinSeats, body.MaxSeats = n, n, n
	case counted.units:
		body.Units, body.MinUnits, body.MaxUnits = n, n, n
	case n > 1:
		return provider.Checkout{}, provider.ErrNotPerSeat
	}

	var made struct {
		ID        string    `json:"id"`
		URL       string    `json:"url"`
		ExpiresAt time.Time `json:"expires_at"`
	}
	err = c.api.Do(ctx, provider.Request{Resource: "checkouts", Method: http.MethodPost, Path: "/v1/checkouts/", Body: body}, func(body []byte) error {
		if err := provider.Decode(body, &made); err != nil || provider.ValidID(made.ID) && made.URL != "" {
			return err
		}
		return errors.New(`it lacks "id" or "url"`)
	})
	refused := provider.RefusalOf(err)
	switch refused.Field {
	case "seats", "min_seats", "max_seats", "units", "min_units", "max_units":
		err = provider.ErrQuantityOutOfRange
	case "products":
		err = provider.Unsellable(r.Product)
	case "customer_email":
		err = provider.ErrEmailRefused
	case "success_url":
		err = provider.ErrSuccessURLRefused
	case "return_url":
		err = provider.ErrCancelURLRefused
	case "discount_id":
		err = provider.ErrDiscountRefused
	case "currency":
		err = provider.ErrCurrencyRefused
	}
	return provider.Checkout{ID: made.ID, URL: made.URL, ExpiresAt: made.ExpiresAt.UTC()}, refused.Explain(err)
}

// discountID reads the whole list, which has no filter by code.
func (c *client) discountID(ctx context.Context, code string) (string, error) {
	if code == "" {
		return "", nil
	}
	discounts, err := listAll[struct {
		ID   string `json:"id"`
		Code string `json:"code"`
	}](ctx, c, provider.Request{Resource: "discounts", Path: "/v1/discounts/", Optional: true})
	for _, d := range discounts {
		if strings.EqualFold(d.Code, code) {
			return d.ID, nil
		}
	}
	return "", cmp.Or[error](err, provider.ErrDiscountRefused)
}

// ReadCheckout goes by way of the order. The checkout itself names none, and its
// subscription_id stays null after a purchase.
func (c *client) ReadCheckout(ctx context.Context, id string) (result provider.CheckoutResult, err error) {
	var checkout struct {
		Status             string            `json:"status"`
		ExternalCustomerID string            `json:"external_customer_id"`
		Metadata           provider.Metadata `json:"metadata"`
	}
	err = c.api.Do(ctx, provider.Request{Resource: "checkouts", Path: "/v1/checkouts/" + url.PathEscape(id)}, provider.Into(&checkout))
	if refused := provider.RefusalOf(err); refused.Status == http.StatusUnprocessableEntity {
		// That is Polar's answer to an id that is no UUID.
		refused.Cause = provider.Missing
	}
	result.Subject, result.Closed = checkout.ExternalCustomerID, checkout.Status == "expired" || checkout.Status == "failed"
	result.Subject = cmp.Or(checkout.Metadata.Text(c.metadataKey), result.Subject)
	// "confirmed" only means that the buyer has pressed the button.
	if err != nil || checkout.Status != "succeeded" {
		return result, err
	}

	orders, err := c.List(ctx, provider.Listing{Kind: billing.Order, Filter: url.Values{"checkout_id": {id}}.Encode()}, "")
	if err != nil || len(orders.Rows) == 0 {
		return result, err
	}
	order := orders.Rows[0]
	if order.Err != nil || order.Observation.Copies[0].Facts.CheckoutID != id {
		return result, &provider.CallError{Cause: provider.Malformed, Message: "the checkout's order is not what the API documents"}
	}
	observations := []billing.Observation{order.Observation}
	if subscription := order.Observation.Copies[0].Facts.SubscriptionID; subscription != "" {
		s, err := c.Read(ctx, billing.Ref{Kind: billing.Subscription, ID: subscription})
		if provider.CauseOf(err) == provider.Missing {
			return result, nil
		}
		if err != nil {
			return result, err
		}
		observations = append(observations, s)
	}
	result.Observations = observations
	return result, nil
}
