package paidup

import (
	"context"
	"errors"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
)

// Submission is an app's proof of a purchase in the App Store or Google Play.
type Submission struct {
	_ [0]func()

	// Subject is who is signed in. Take it from your own session.
	Subject string `json:"subject"`
	// Connection is needed where there are several app stores.
	Connection string `json:"connection,omitempty"`
	// SignedTransaction is the App Store's proof: the transaction's jwsRepresentation.
	SignedTransaction string `json:"signed_transaction,omitempty"`
	// PurchaseToken is Google Play's, together with a ProductType of "subscription" or "one_time".
	PurchaseToken string `json:"purchase_token,omitempty"`
	ProductType   string `json:"product_type,omitempty"`
}

// StoreToken returns the UUID that a subject's app passes to a store with each purchase, which
// makes the purchase that subject's. It is always the same for one subject.
func (p *Paidup) StoreToken(ctx context.Context, subject string) (string, error) {
	return p.app.Ledger.StoreToken(ctx, subject)
}

// Submit gives access as soon as an app has bought or restored something. It is safe to repeat. It reports
// [ErrNotPaid] while the payment is pending, and the [ErrorCode] "not_your_purchase" for somebody else's.
func (p *Paidup) Submit(ctx context.Context, s Submission) (PurchaseResult, error) {
	proof := provider.Submission{SignedTransaction: s.SignedTransaction, PurchaseToken: s.PurchaseToken, ProductType: s.ProductType}
	return result(p.app.Shop.Submit(ctx, s.Subject, s.Connection, proof))
}

// ManageURL returns the app store's page for the subscription that an error is about, such as
// one with the [ErrorCode] "managed_by_store". It is "" for any other.
func ManageURL(err error) string {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return f.ManageURL
	}
	return ""
}
