package polarfake

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// prorationNames are Polar's names for the values of [Proration].
var prorationNames = []string{Prorate: "prorate", Invoice: "invoice", NextPeriod: "next_period"}

var alreadyCanceled = failure(http.StatusForbidden, "AlreadyCanceledSubscription",
	"This subscription is already canceled or will be at the end of the period.")

type subscriptionUpdate struct {
	counts
	ProductID         *string `json:"product_id"`
	Proration         *string `json:"proration_behavior"`
	CancelAtPeriodEnd *bool   `json:"cancel_at_period_end"`
	Revoke            bool    `json:"revoke"`
}

// A verdict on an update is the write that it needs, or else a refusal.
type verdict struct {
	write   func()
	refusal reply
}

func (f *Fake) patchSubscription(r *http.Request, in subscriptionUpdate) reply {
	kinds := []bool{in.Seats != nil, in.Units != nil, in.ProductID != nil, in.CancelAtPeriodEnd != nil, in.Revoke}
	if first := slices.Index(kinds, true); first < 0 || slices.Contains(kinds[first+1:], true) {
		return invalid("body", "SubscriptionUpdate", "", "Send one of seats, units, product_id, cancel_at_period_end and revoke")
	}
	when := f.settings.Proration
	if in.Proration != nil {
		when = Proration(slices.Index(prorationNames, *in.Proration))
		if when < 0 {
			return invalid("body", "proration_behavior", *in.Proration, "Input should be 'invoice', 'prorate' or 'next_period'")
		}
	}
	s, err := f.subscriptions.find(r.PathValue("id"))
	if err != nil {
		return missingObject
	}
	v := f.judge(s, in, when)
	if v.write == nil {
		return v.refusal
	}
	if refusal := f.faults.nextChange; refusal != nil {
		f.faults.nextChange = nil
		return *refusal
	}
	v.write()
	return reply{http.StatusOK, f.subscriptionBody(s, f.now)}
}

func (f *Fake) judge(s *subscription, in subscriptionUpdate, when Proration) verdict {
	switch uncancel := in.CancelAtPeriodEnd != nil && !*in.CancelAtPeriodEnd; {
	case uncancel && s.endedAt != 0:
		return verdict{refusal: failure(http.StatusGone, "ResourceUnavailable", "This subscription has ended.")}
	case uncancel && !s.cancelAtPeriodEnd:
		return verdict{refusal: failure(http.StatusBadRequest, "BadRequest", "This subscription is not set to cancel.")}
	case uncancel:
		return verdict{write: func() { f.uncancel(s) }}
	case s.endedAt != 0:
		return verdict{refusal: alreadyCanceled}
	case in.Revoke:
		return verdict{write: func() { f.revoke(s, f.now) }}
	case s.cancelAtPeriodEnd:
		return verdict{refusal: alreadyCanceled}
	case !s.running():
		return verdict{refusal: failure(http.StatusForbidden, "InactiveSubscription", "This subscription is not active.")}
	case in.CancelAtPeriodEnd != nil:
		return verdict{write: func() { f.cancel(s) }}
	case in.ProductID != nil:
		return f.judgeProduct(s, *in.ProductID, when)
	case in.Seats != nil:
		return f.judgeQuantity(s, PerSeat, "Seat", *in.Seats, when)
	default:
		return f.judgeQuantity(s, PerUnit, "Unit", *in.Units, when)
	}
}

func (f *Fake) judgeQuantity(s *subscription, pricing Pricing, noun string, quantity int, when Proration) verdict {
	refusal := func(name, detail string) verdict {
		return verdict{refusal: failure(http.StatusBadRequest, fmt.Sprintf(name, noun), detail)}
	}
	switch least, most := s.product.bounds(); {
	case s.product.Pricing != pricing:
		return refusal("NotA%sBasedSubscription", "This subscription has another kind of price.")
	case quantity < least:
		return refusal("BelowMinimum%ss", "The minimum is "+strconv.Itoa(least)+".")
	case quantity > most:
		return refusal("AboveMaximum%ss", "The maximum is "+strconv.Itoa(most)+".")
	}
	return verdict{write: func() {
		if quantity != s.quantity {
			f.change(s, pendingUpdate{quantity: quantity}, when)
		}
	}}
}

func (f *Fake) judgeProduct(s *subscription, productID string, when Proration) verdict {
	refusal := func(message string) verdict {
		return verdict{refusal: invalid("body", "product_id", productID, message)}
	}
	p := f.products[productID]
	switch {
	case p == nil:
		return refusal("Product does not exist.")
	case !p.onSale():
		return refusal("Product is archived or a draft.")
	case p.Interval == OneTime:
		return refusal("Product is not recurring.")
	case p.Currency != s.product.Currency:
		return refusal("Product has no price in the subscription's currency.")
	}
	return verdict{write: func() {
		if p != s.product {
			f.change(s, pendingUpdate{product: p}, when)
		}
	}}
}
