package checkout

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// Request asks for a checkout.
type Request struct {
	Subject string `json:"subject"`
	Plan    string `json:"plan"`
	// Offer and Connection are needed where the plan has several.
	Offer      string `json:"offer,omitempty" doc:"Needed where the plan has several."`
	Connection string `json:"connection,omitempty" doc:"The default is checkout_connection, or the only one that sells the plan."`
	// Quantity is fixed for the buyer. The default is the product's least.
	Quantity *int64 `json:"quantity,omitempty" doc:"Seats or units, which the buyer cannot change. The default is the product's least."`
	// SuccessURL may hold {CHECKOUT_ID}, which the provider replaces.
	SuccessURL string `json:"success_url,omitempty" doc:"Where the buyer returns. The provider replaces {CHECKOUT_ID} in it."`
	Email      string `json:"email,omitempty" doc:"Fills in the buyer's address. Paidup does not keep it."`
	// AllowMultiple sells a second subscription in a group in which the subject has one.
	AllowMultiple bool `json:"allow_multiple,omitempty" doc:"Sells a second subscription in a group in which the subject has one."`

	CancelURL          string `json:"cancel_url,omitempty" doc:"Where the buyer goes back to without paying. Not at Paddle."`
	DiscountCode       string `json:"discount_code,omitempty" doc:"A code of the provider's, which is applied for the buyer."`
	AllowDiscountCodes *bool  `json:"allow_discount_codes,omitempty" doc:"Whether the buyer may enter a code. The default is the provider's. Not at Paddle."`
	TrialDays          int    `json:"trial_days,omitempty" doc:"Begins the subscription with the provider's own trial, of up to 730 days. Not at Paddle."`
	Currency           string `json:"currency,omitempty" doc:"An ISO 4217 code in which the product has a price."`

	// IdempotencyKey, where set, makes a repeat return the first checkout.
	IdempotencyKey string `json:"-"`
}

// Checkout is a checkout to send the buyer to.
type Checkout struct {
	// ID is the provider's, and is what {CHECKOUT_ID} becomes.
	ID         string    `json:"id" doc:"The provider's id, which is what {CHECKOUT_ID} becomes."`
	Connection string    `json:"connection"`
	URL        string    `json:"url"`
	ExpiresAt  time.Time `json:"expires_at,omitzero"`
}

// Create makes a checkout for a subject. It is stored before its URL is handed
// out, so no purchase can come of one that Paidup does not know.
func (s *Shop) Create(ctx context.Context, r Request) (Checkout, error) {
	if r.IdempotencyKey == "" {
		return s.mint(ctx, r, store.Checkout{})
	}
	text, err := json.Marshal(r)
	if err != nil {
		return Checkout{}, err
	}
	keyed := store.Checkout{RequestKey: fmt.Sprintf("%x", sha256.Sum256([]byte(r.IdempotencyKey))), RequestHash: fmt.Sprintf("%x", sha256.Sum256(text))}
	// A double click makes one call. Two replicas may each make one; the key's
	// unique row then picks the checkout that both hand out.
	_, err, _ = s.minting.Do(keyed.RequestKey+keyed.RequestHash, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*providerTimeout)
		defer cancel()
		if first, err := s.DB.CheckoutByKey(ctx, keyed.RequestKey); err != nil || first.ProviderID != "" {
			return nil, err
		}
		return s.mint(ctx, r, keyed)
	})
	if err != nil {
		return Checkout{}, err
	}
	first, err := s.DB.CheckoutByKey(ctx, keyed.RequestKey)
	if err == nil && first.RequestHash != keyed.RequestHash {
		return Checkout{}, fault.New(fault.Invalid, "idempotency_key_reused", "this Idempotency-Key was used for another checkout; use a new key for each")
	}
	return Checkout{ID: first.ProviderID, Connection: first.Connection, URL: first.URL, ExpiresAt: first.ExpiresAt}, err
}

func (s *Shop) mint(ctx context.Context, r Request, row store.Checkout) (Checkout, error) {
	o, seller, err := s.check(ctx, r)
	if err != nil {
		return Checkout{}, err
	}
	references, err := s.Ledger.References(ctx)
	if err != nil {
		return Checkout{}, err
	}
	seal := func(checkoutID string) string { return references.Seal(r.Subject, o.connection, checkoutID) }
	request := provider.CheckoutRequest{
		Subject: r.Subject, Reference: seal(""), BoundReference: seal, Product: o.product, Email: r.Email, SuccessURL: r.SuccessURL,
		CancelURL: r.CancelURL, DiscountCode: strings.TrimSpace(r.DiscountCode), AllowDiscountCodes: r.AllowDiscountCodes,
		TrialDays: r.TrialDays, Currency: strings.ToLower(r.Currency), Anonymous: billing.IsLicenseSubject(r.Subject),
	}
	if r.Quantity != nil {
		request.Quantity = *r.Quantity
	}
	request.CustomerID, err = s.payer(ctx, r.Subject, o.connection)
	if err != nil {
		return Checkout{}, err
	}
	made, err := call(ctx, func(ctx context.Context) (provider.Checkout, error) { return seller.CreateCheckout(ctx, request) })
	if err != nil {
		return Checkout{}, s.failed(ctx, o.connection, err)
	}
	row.Connection, row.ProviderID, row.Subject, row.ExpiresAt = o.connection, made.ID, r.Subject, made.ExpiresAt
	if row.RequestKey != "" {
		row.URL = made.URL
	} else if request.Anonymous {
		row.KeptUntil = s.DB.Now().Add(keepUnpaid)
	}
	if err := s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.InsertCheckout(ctx, row) }); err != nil {
		return Checkout{}, err
	}
	return Checkout{ID: made.ID, Connection: o.connection, URL: made.URL, ExpiresAt: made.ExpiresAt}, nil
}

// payer returns the customer whom a subject's portal would open as, or "". Reusing
// them keeps the subject's invoices and cards in one place.
func (s *Shop) payer(ctx context.Context, subject, connection string) (string, error) {
	if s.Providers[connection].ExternalIDs {
		return "", nil
	}
	p, err := s.portalPurchase(ctx, subject, connection)
	if err == nil {
		err = s.checkSoleOwner(ctx, p)
	}
	if _, refused := errors.AsType[*fault.Error](err); refused {
		return "", nil
	}
	return p.CustomerID, err
}

const maxTrialDays = 730

// A code has no comma, which a provider's filter would take for a list.
var discountCode, currencyCode = regexp.MustCompile(`^\s*[\w-]{0,256}\s*$`), regexp.MustCompile(`^([a-zA-Z]{3})?$`)

func (r Request) checkOptions(o offer) error {
	switch {
	case r.TrialDays < 0 || r.TrialDays > maxTrialDays:
		return invalid("trial_days: it must be from 1 to %d", maxTrialDays)
	case r.TrialDays > 0 && o.name == entitlement.OnceOffer:
		return invalid("trial_days: a one-time purchase has no trial; leave it out")
	case !currencyCode.MatchString(r.Currency):
		return invalid("currency: it must be a code of three letters, such as eur")
	case !discountCode.MatchString(r.DiscountCode):
		return provider.ErrDiscountRefused
	case r.DiscountCode != "" && r.AllowDiscountCodes != nil && *r.AllowDiscountCodes:
		return invalid("allow_discount_codes: a checkout takes one code; send this or discount_code")
	}
	return errors.Join(checkURL("success_url", r.SuccessURL), checkURL("cancel_url", r.CancelURL))
}

// check refuses all that it can without asking the provider.
func (s *Shop) check(ctx context.Context, r Request) (offer, provider.Seller, error) {
	o, err := s.offer(ctx, r.Plan, r.Connection, r.Offer)
	if _, bad := mail.ParseAddress(r.Email); bad != nil && r.Email != "" {
		err = errors.Join(err, invalid("email: it is not an email address"))
	}
	if err := errors.Join(ledger.CheckSubject(r.Subject), err, r.checkOptions(o)); err != nil {
		return o, nil, err
	}
	seller, err := able(s, o.connection, "make checkouts", func(c provider.Capabilities) provider.Seller { return c.Seller })
	if err == nil {
		err = checkQuantity(r.Quantity, seller.MaxQuantity())
	}
	if err != nil || r.AllowMultiple || o.name == entitlement.OnceOffer {
		return o, seller, err
	}
	revision, err := s.Ledger.Catalog(ctx)
	if err != nil {
		return o, nil, err
	}
	inGroup := func(item ledger.Item) bool {
		return item.Plan != "" && revision.GroupOf(item.Plan) == revision.GroupOf(r.Plan) && !item.Empty
	}
	held, subscribed, err := s.result(ctx, r.Subject, func(p ledger.Purchase) bool {
		// Leaving one provider for another is a new subscription beside one that is ending.
		moving := p.Connection != o.connection && p.Next != nil && p.Next.What == "access_ends" && p.Next.Reason == billing.Canceled
		return running(p) && !moving && slices.ContainsFunc(p.Items, inGroup)
	})
	if !subscribed {
		return o, seller, err
	}
	link, remedy := s.ManageURL(held.Purchase), "change that with PATCH /v1/subjects/{subject}/subscription, send the buyer to the portal to mend a payment"
	if link != "" {
		remedy = "send the buyer to manage_url to change that in their app store"
	}
	refusal := fault.New(fault.Conflict, "already_subscribed", "the subject has plan %s through %s; %s, or set allow_multiple to sell a second",
		held.Purchase.Items[slices.IndexFunc(held.Purchase.Items, inGroup)].Plan, held.Purchase.ID, remedy)
	refusal.ManageURL = link
	return o, nil, refusal
}
