package paiduptest

import (
	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
)

// Buy buys a product in an app store, as an app does. storeToken is what [paidup.Paidup.StoreToken]
// returned, or empty. Set the proof's Subject, and pass it to [paidup.Paidup.Submit].
//
// Google Play's notifications only have Paidup ask, so there a control changes access with the next
// Submit, or about two seconds later if [paidup.Paidup.Run] is running.
func (e *Emulator) Buy(productID, storeToken string) (order Order, proof paidup.Submission, err error) {
	o, err := e.account.Buy(e.open, emulator.Purchase{ProductID: productID, StoreToken: storeToken, SkipStoreToken: storeToken == "", SkipSubmit: true})
	order, err = orderOf(o, err)
	return order, proofOf(o), err
}

// Restore returns the present proof of a subscription or a one-time order in an app store.
func (e *Emulator) Restore(id string) (paidup.Submission, error) {
	o, err := e.account.Restore(e.open, id, "")
	return proofOf(o), err
}

func proofOf(o emulator.Outcome) paidup.Submission {
	if o.Proof == nil {
		return paidup.Submission{}
	}
	return paidup.Submission{
		Connection: o.Order.Connection, SignedTransaction: o.Proof.SignedTransaction, PurchaseToken: o.Proof.PurchaseToken, ProductType: o.Proof.ProductType,
	}
}
