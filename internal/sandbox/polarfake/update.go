package polarfake

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

var prorationNames = []string{books.BillLater: "prorate", books.BillNow: "invoice", books.NextPeriod: "next_period"}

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
	write   func() books.Subscription
	refusal reply
}

func patchSubscription(c call, in subscriptionUpdate) reply {
	kinds := []bool{in.Seats != nil, in.Units != nil, in.ProductID != nil, in.CancelAtPeriodEnd != nil, in.Revoke}
	if first := slices.Index(kinds, true); first < 0 || slices.Contains(kinds[first+1:], true) {
		return invalid("body", "SubscriptionUpdate", "", "Send one of seats, units, product_id, cancel_at_period_end and revoke")
	}
	when := c.settings.Proration
	if in.Proration != nil {
		when = books.Proration(slices.Index(prorationNames, *in.Proration))
	}
	if when < 0 || when == books.BillNothing {
		return invalid("body", "proration_behavior", "", "Input should be 'invoice', 'prorate' or 'next_period'")
	}
	s, ok := books.ByID(c.Subscriptions, c.PathValue("id"))
	if !ok {
		return missingObject
	}
	v := in.judge(c.desk, s, when)
	if v.write == nil {
		return v.refusal
	}
	if refusal := c.settings.nextChange; refusal != nil {
		c.settings.nextChange = nil
		return *refusal
	}
	return reply{http.StatusOK, c.subscriptionOf(v.write())}
}

func (in subscriptionUpdate) judge(desk *books.Desk, s books.Subscription, when books.Proration) verdict {
	ended := s.Status == books.Ended || s.Status == books.TrialEnded
	item := s.Items[0]
	if when == books.NextPeriod {
		item = s.NextItems()[0]
	}
	switch uncancel := in.CancelAtPeriodEnd != nil && !*in.CancelAtPeriodEnd; {
	case uncancel && ended:
		return verdict{refusal: failure(http.StatusGone, "ResourceUnavailable", "This subscription has ended.")}
	case uncancel && s.Scheduled != books.Cancel:
		return verdict{refusal: failure(http.StatusBadRequest, "BadRequest", "This subscription is not set to cancel.")}
	case ended, s.Scheduled == books.Cancel && !uncancel && !in.Revoke:
		return verdict{refusal: alreadyCanceled}
	case in.Revoke:
		return verdict{write: func() books.Subscription { return desk.End(s) }}
	case !s.Running():
		return verdict{refusal: failure(http.StatusForbidden, "InactiveSubscription", "This subscription is not active.")}
	case in.CancelAtPeriodEnd != nil:
		return verdict{write: func() books.Subscription { return desk.SetCancellation(s, !uncancel) }}
	case in.ProductID != nil:
		p, ok := desk.Product(*in.ProductID)
		if why := productRefusal(p, ok, desk.CanMove(item, p)); why != "" {
			return verdict{refusal: invalid("body", "product_id", *in.ProductID, why)}
		}
		return judgeItem(desk, s, desk.ItemOf(p, item.Quantity), when)
	}
	pricing, noun, quantity := books.PerSeat, "Seat", in.Seats
	if in.Units != nil {
		pricing, noun, quantity = books.PerUnit, "Unit", in.Units
	}
	refusal := func(name, detail string) verdict {
		return verdict{refusal: failure(http.StatusBadRequest, fmt.Sprintf(name, noun), detail)}
	}
	switch least, most := item.Bounds(); {
	case item.Pricing != pricing:
		return refusal("NotA%sBasedSubscription", "This subscription has another kind of price.")
	case *quantity < least:
		return refusal("BelowMinimum%ss", fmt.Sprintf("The minimum is %d.", least))
	case *quantity > most:
		return refusal("AboveMaximum%ss", fmt.Sprintf("The maximum is %d.", most))
	}
	return judgeItem(desk, s, desk.ItemOf(item.Product, *quantity), when)
}

func productRefusal(p books.Product, exists, canMove bool) string {
	switch {
	case !exists:
		return "Product does not exist."
	case !p.OnSale():
		return "Product is archived or a draft."
	case p.Months == 0:
		return "Product is not recurring."
	case !canMove:
		return "A subscription by the seat or unit can move only to a product that is too."
	}
	return ""
}

// judgeItem writes nothing where the subscription has that item already.
func judgeItem(desk *books.Desk, s books.Subscription, item books.Item, when books.Proration) verdict {
	change := desk.Preview(s, []books.Item{item}, when)
	switch {
	case item.ID == s.Items[0].ID && item.Quantity == s.Items[0].Quantity:
		return verdict{write: func() books.Subscription { return s }}
	case change.Declined():
		return verdict{refusal: failure(http.StatusPaymentRequired, "PaymentFailed", "The card was declined.")}
	}
	return verdict{write: func() books.Subscription { return desk.Apply(change) }}
}
