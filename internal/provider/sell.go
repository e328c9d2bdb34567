package provider

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
)

// Seller makes checkouts. Like the other calls that a buyer waits for, it returns
// a refusal that the caller can act on as a fault, under a code of Paidup's own.
type Seller interface {
	// MaxQuantity is the most that one checkout can sell.
	MaxQuantity() int64
	CreateCheckout(ctx context.Context, r CheckoutRequest) (Checkout, error)
	// ReadCheckout fails with the cause Missing where the provider has none.
	ReadCheckout(ctx context.Context, id string) (CheckoutResult, error)
}

// CheckoutRequest is a checkout to make.
type CheckoutRequest struct {
	Subject, Product string
	// Anonymous keeps the subject off the provider's customer. Its buyer may type anybody's
	// address, and would then own all that this customer buys later.
	Anonymous bool
	// Reference proves the subject, and goes into the checkout's metadata. Where a buyer
	// can write there too, BoundReference gives one that holds for one checkout alone.
	Reference      string
	BoundReference func(checkoutID string) string
	// CustomerID is who has paid for the subject before, where the provider would
	// otherwise make a new customer each time. It may be empty.
	CustomerID string
	// Quantity is fixed for the buyer. Zero means the product's least.
	Quantity   int64
	Email      string
	SuccessURL string

	// A provider that lacks one of these refuses it with Lacks.
	CancelURL, DiscountCode string
	// AllowDiscountCodes is nil to leave it to the provider.
	AllowDiscountCodes *bool
	TrialDays          int
	// Currency is in lower case.
	Currency string
}

// Lacks is the refusal of an option that a provider does not have.
func Lacks(option, instead string) error {
	return fault.New(fault.Invalid, "option_unsupported", "%s: the provider's checkouts have no such option; leave it out, and %s", option, instead)
}

// CheckoutIDPlaceholder stands for the checkout's id in a success URL.
const CheckoutIDPlaceholder = "{CHECKOUT_ID}"

// A provider's refusals of a checkout's fields.
var (
	ErrQuantityOutOfRange = fault.New(fault.Invalid, "quantity_out_of_range", "quantity: it is outside the product's bounds; paidup doctor shows them")
	ErrNotPerSeat         = fault.New(fault.Invalid, "not_per_seat", "quantity: this product is not sold by the seat or unit")
	ErrEmailRefused       = fault.New(fault.Invalid, "invalid_request", "email: the provider does not accept this address; leave it out, and the buyer types it")
	ErrSuccessURLRefused  = fault.New(fault.Invalid, "invalid_request", "success_url: the provider does not accept this URL")
	ErrCancelURLRefused   = fault.New(fault.Invalid, "invalid_request", "cancel_url: the provider does not accept this URL")
	ErrDiscountRefused    = fault.New(fault.Invalid, "invalid_discount_code", "discount_code: the provider has no such code, or it does not apply to this purchase")
	ErrCurrencyRefused    = fault.New(fault.Invalid, "currency_unavailable", "currency: the product has no price in it; add one at the provider, or leave it out")
)

// Unsellable is a provider's refusal of a product.
func Unsellable(productID string) error {
	return fault.New(fault.Conflict, "product_unavailable", "the provider cannot sell product %q; run paidup doctor to see why", productID)
}

// Checkout is a checkout that has been made. Its URL is a secret.
type Checkout struct {
	ID, URL   string
	ExpiresAt time.Time
}

// CheckoutResult is what has become of a checkout.
type CheckoutResult struct {
	// Subject is whom the checkout names, by the metadata key or the external id.
	Subject string
	// Closed reports that it will never be paid.
	Closed bool
	// Observations are its payment and, last, its purchase. They are empty until it
	// is paid and the provider's API shows that.
	Observations []billing.Observation
}

// Portal opens the provider's own pages for a customer.
type Portal interface {
	OpenPortal(ctx context.Context, customerID, returnURL string) (PortalSession, error)
}

// PortalSession is a signed-in link. It is a secret, and is never stored.
type PortalSession struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}
