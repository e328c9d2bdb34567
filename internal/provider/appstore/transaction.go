package appstore

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// purchase is one as a notification or the API shows it. Only a subscription has all three parts.
type purchase struct {
	SignedTransaction string `json:"signedTransactionInfo"`
	SignedRenewal     string `json:"signedRenewalInfo"`
	Status            int    `json:"status"`
}

// transaction is one payment. Its times are in Unix milliseconds.
type transaction struct {
	claims
	ID        string `json:"transactionId"`
	Product   string `json:"productId"`
	Type      string `json:"type"`
	Quantity  int64  `json:"quantity"`
	Token     string `json:"appAccountToken"`
	Ownership string `json:"inAppOwnershipType"`
	Discount  string `json:"offerDiscountType"`
	Upgraded  bool   `json:"isUpgraded"`
	// Price is in thousandths.
	Price    *int64 `json:"price"`
	Currency string `json:"currency"`

	FirstBought int64 `json:"originalPurchaseDate"`
	Bought      int64 `json:"purchaseDate"`
	Expires     int64 `json:"expiresDate"`
	Revoked     int64 `json:"revocationDate"`
}

// The types of product.
const (
	autoRenewable = "Auto-Renewable Subscription"
	nonRenewing   = "Non-Renewing Subscription"
	nonConsumable = "Non-Consumable"
	consumable    = "Consumable"
)

const familyShared = "FAMILY_SHARED"

// testPrefix starts the id of a sandbox purchase on a live connection. The id then says which host
// to ask, and cannot be that of a real one.
const testPrefix = "sandbox:"

// snapshot is a purchase, decoded, as of a moment.
type snapshot struct {
	transaction
	// renewal is nil where there was none.
	renewal *renewal
	status  int
	at      time.Time
	test    bool
}

// snapshot takes the moment from the transaction where at is zero.
func (r *receiver) snapshot(p purchase, at time.Time) (s snapshot, err error) {
	if err := decode(p.SignedTransaction, &s.transaction); err != nil {
		return s, fmt.Errorf("the transaction cannot be read: %w", err)
	}
	if p.SignedRenewal != "" {
		if err := decode(p.SignedRenewal, &s.renewal); err != nil {
			return s, fmt.Errorf("the renewal info cannot be read: %w", err)
		}
	}
	s.status, s.at, s.test = p.Status, cmp.Or(at, s.signedAt()), r.live && s.Environment == sandbox
	switch {
	case s.Type != autoRenewable && s.Type != nonRenewing && s.Type != nonConsumable && s.Type != consumable:
		return s, errors.New("the transaction is for a type of product that this release does not know")
	case s.OriginalID == "" || s.Bought == 0 || s.Type == autoRenewable && s.Expires == 0:
		return s, errors.New("the transaction lacks its original id or its dates")
	}
	return s, nil
}

func (s snapshot) idOf(id string) string {
	if s.test {
		return testPrefix + id
	}
	return id
}

// facts returns the purchase's copy with no state. Renewals and restores have ids of their
// own, so the purchase has that of its first transaction.
func (s snapshot) facts() billing.Copy {
	c := billing.Copy{Ref: billing.Ref{Kind: billing.Subscription, ID: s.idOf(s.OriginalID)}}
	c.Facts.StoreFacts = billing.StoreFacts{Store: true, Test: s.test, Shared: s.Ownership == familyShared, ForATime: s.Type == nonRenewing}
	if s.Token != "" {
		// A renewal is paid up to a day before the period that it is dated by.
		c.Facts.StoreToken = billing.StoreToken{Value: strings.ToLower(s.Token), PaidAt: billing.Earliest(provider.Millis(s.Bought), s.at)}
	}
	if s.Type != autoRenewable {
		c.Kind, c.Facts.Billing = billing.Order, billing.OneTime
	}
	return c
}

// shown returns the purchase's copy, taking its transaction for the latest.
func (s snapshot) shown() billing.Copy {
	c := s.facts()
	if c.Kind == billing.Subscription {
		c.State = s.subscription()
		return c
	}
	c.State = s.paid()
	c.State.Items = []billing.Item{{Product: s.Product, Quantity: max(s.Quantity, 1)}}
	c.State.StartedAt = provider.Millis(cmp.Or(s.FirstBought, s.Bought))
	if s.Price != nil && !s.test && !c.Facts.Shared {
		c.State.Money = billing.Money{Amount: s.minor(*s.Price), Currency: strings.ToLower(s.Currency)}
	}
	return c
}

// paid goes by the date of revocation alone, since a part of the price goes back only together with all access.
func (s snapshot) paid() *billing.State {
	if s.Revoked != 0 {
		return &billing.State{Status: billing.Refunded, ProviderStatus: "revoked"}
	}
	return &billing.State{Status: billing.Paid, ProviderStatus: "purchased"}
}

// payment returns a subscription's transaction as an order, which matters only once it has gone back.
func (s snapshot) payment() []billing.Copy {
	subscription := s.facts()
	return []billing.Copy{{
		Ref: billing.Ref{Kind: billing.Order, ID: s.idOf(s.ID)}, State: s.paid(),
		Facts: billing.Facts{Billing: billing.Recurring, SubscriptionID: subscription.ID},
	}, subscription}
}

func (s snapshot) minor(thousandths int64) int64 {
	return pricing.Minor(thousandths, 1000, strings.ToUpper(s.Currency))
}
