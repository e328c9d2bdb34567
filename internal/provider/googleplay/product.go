package googleplay

import (
	"cmp"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// product is a one-time purchase. It has no price, and does not say whether it is consumable.
type product struct {
	State struct {
		Word string `json:"purchaseState"`
	} `json:"purchaseStateContext"`
	Lines []struct {
		Product string `json:"productId"`
		Offer   struct {
			Quantity   int64 `json:"quantity"`
			Refundable int64 `json:"refundableQuantity"`
		} `json:"productOfferDetails"`
	} `json:"productLineItem"`
	Order           string     `json:"orderId"`
	Paid            *time.Time `json:"purchaseCompletionTime"`
	Account         string     `json:"obfuscatedExternalAccountId"`
	Acknowledgement string     `json:"acknowledgementState"`
	Test            *struct{}  `json:"testPurchaseContext"`
}

var productStatuses = provider.Statuses{"PURCHASED": billing.Paid, "PENDING": billing.Pending, "CANCELLED": billing.Void}

func (p *product) test() bool { return p.Test != nil }

func (p *product) copies(own billing.Copy, now time.Time) []billing.Copy {
	state := &billing.State{Status: productStatuses.Of(p.State.Word), ProviderStatus: p.State.Word, StartedAt: provider.UTC(p.Paid)}
	for _, line := range p.Lines {
		state.Items = append(state.Items, billing.Item{Product: line.Product, Quantity: max(line.Offer.Quantity, 1)})
		// Google leaves out a zero, so only a void can say that nothing is left.
		if left := line.Offer.Refundable; state.Status == billing.Paid && len(p.Lines) == 1 && left > 0 && left < line.Offer.Quantity {
			state.Status, state.Units = billing.PartiallyRefunded, line.Offer.Quantity-left
		}
	}
	if len(state.Items) == 0 {
		state.Lacks = billing.LacksItems
	}
	if state.Status == billing.Void && p.Paid != nil {
		state.Status = billing.Refunded
	}
	state.Final = state.Status == billing.Void
	own.State, own.Facts.StoreToken, own.Facts.CheckoutID = state, storeToken(p.Account), firstOrder(p.Order)
	within := acknowledgeWithin
	if p.test() {
		within = acknowledgeTestWithin
	}
	noteAcknowledgement(&own, p.Acknowledgement, within, now)
	return []billing.Copy{own}
}

const (
	// acknowledgeWithin is how long after a payment Google refunds what is not acknowledged.
	acknowledgeWithin     = 3 * 24 * time.Hour
	acknowledgeTestWithin = 3 * time.Minute
)

// storeToken takes the account id that an app passed. A purchase token is one payer's for good, so it needs no date.
func storeToken(account string) billing.StoreToken {
	if account != "" && !provider.ValidID(account) {
		// It is none of Paidup's, and must not make the purchase unreadable.
		account = idOf(account)
	}
	return billing.StoreToken{Value: account}
}

func noteAcknowledgement(c *billing.Copy, acknowledgement string, within time.Duration, now time.Time) {
	c.Facts.Acknowledged = acknowledgement == "ACKNOWLEDGEMENT_STATE_ACKNOWLEDGED"
	if !c.Facts.Acknowledged && !c.State.Status.Unpaid() {
		c.Facts.AcknowledgeBy = cmp.Or(c.State.StartedAt, now).Add(within)
	}
}

// firstOrder returns the number by which a buyer's receipt and Play Console know a purchase, or "". A renewal's adds ".." and a count.
func firstOrder(number string) string {
	if first, _, _ := strings.Cut(number, ".."); provider.ValidID(first) {
		return first
	}
	return ""
}
