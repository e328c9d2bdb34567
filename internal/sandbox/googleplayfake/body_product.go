package googleplayfake

import (
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

type productBody struct {
	Kind                 string        `json:"kind"`
	RegionCode           string        `json:"regionCode"`
	OrderID              string        `json:"orderId,omitempty"`
	Account              string        `json:"obfuscatedExternalAccountId,omitempty"`
	CompletionTime       time.Time     `json:"purchaseCompletionTime,omitzero"`
	AcknowledgementState string        `json:"acknowledgementState"`
	State                purchaseState `json:"purchaseStateContext"`
	Test                 *testContext  `json:"testPurchaseContext,omitempty"`
	LineItems            []productItem `json:"productLineItem"`
}

type purchaseState struct {
	State string `json:"purchaseState"`
}

type testContext struct {
	FopType string `json:"fopType"`
}

type productItem struct {
	ProductID string       `json:"productId"`
	Offer     productOffer `json:"productOfferDetails"`
}

type productOffer struct {
	Quantity           int64  `json:"quantity"`
	RefundableQuantity int64  `json:"refundableQuantity,omitempty"`
	ConsumptionState   string `json:"consumptionState"`
}

var purchaseStates = map[books.Status]string{books.Paid: "PURCHASED", books.Pending: "PENDING", books.Void: "CANCELLED"}

// product returns what a token reads as, and false for one that the state does not have.
func (d *dialect) product(s books.State, purchaseToken string) (productBody, bool) {
	n, _ := numbersIn(purchaseToken)
	p, ok := books.Nth(s.Payments, n)
	if !ok || p.Cause != books.Buy || purchaseToken != token(oneTime, p.Record, 0) {
		return productBody{}, false
	}
	item := p.Items[0]
	left := item.Quantity
	for _, v := range voidsOf(p) {
		if left -= v.quantity; v.quantity == 0 {
			left = 0
		}
	}
	body := productBody{
		Kind: "androidpublisher#productPurchaseV2", RegionCode: "US", Account: s.StoreToken(p.Checkout), CompletionTime: millis(p.PaidAt),
		AcknowledgementState: d.acknowledgementState(purchaseToken), State: purchaseState{purchaseStates[p.Status]},
		LineItems: []productItem{{item.ID, productOffer{item.Quantity, left, "CONSUMPTION_STATE_YET_TO_BE_CONSUMED"}}},
	}
	if p.Status == books.Paid {
		body.OrderID = orderID(p)
	}
	if !d.realMoney {
		body.Test = &testContext{"TEST"}
	}
	return body, true
}
