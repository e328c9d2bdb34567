package appstore

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// renewal is what will become of a subscription. Its times are in Unix milliseconds.
type renewal struct {
	// Renews is 0 once the buyer has cancelled.
	Renews *int `json:"autoRenewStatus"`
	// Date is when the latest transaction expires.
	Date      int64 `json:"renewalDate"`
	GraceEnds int64 `json:"gracePeriodExpiresDate"`
	// Price is for Product, in thousandths.
	Product string `json:"autoRenewProductId"`
	Price   *int64 `json:"renewalPrice"`
}

// The statuses of a subscription.
const (
	active = iota + 1
	expired
	retrying
	inGrace
	revoked
)

var statusWords = map[int]string{active: "active", expired: "expired", retrying: "billing_retry", inGrace: "grace_period", revoked: "revoked"}

// notified returns what a notification shows. A refund's may hold an earlier transaction than the
// latest, which says nothing of the product or the period that runs now.
func (s snapshot) notified(reversal bool) []billing.Copy {
	switch {
	case s.Type != autoRenewable || s.latest():
		return []billing.Copy{s.shown()}
	case s.test || s.Ownership == familyShared:
		// Nobody paid, so no money has gone back.
	case (s.Revoked != 0 || reversal) && !s.Upgraded && s.renewal != nil:
		return s.payment()
	}
	return []billing.Copy{s.facts()}
}

func (s snapshot) latest() bool {
	switch {
	case s.status == 0 || s.Upgraded:
		return false
	case s.renewal != nil && s.renewal.Date != 0:
		return s.renewal.Date == s.Expires
	case s.Revoked != 0:
		return s.status == revoked
	}
	// Without renewal info, it would undo a cancellation.
	return s.renewal != nil
}

// subscription never sets Final, since one that has ended can come back under its id.
func (s snapshot) subscription() *billing.State {
	next, status := *cmp.Or(s.renewal, &renewal{}), s.status
	if s.Revoked != 0 {
		status = revoked
	}
	state := &billing.State{
		ProviderStatus: cmp.Or(statusWords[status], strconv.Itoa(status)),
		// Of several seats, each member's transaction shows the whole group's count.
		Items:     []billing.Item{{Product: s.Product, Quantity: 1}},
		StartedAt: provider.Millis(cmp.Or(s.FirstBought, s.Bought)), PeriodStart: provider.Millis(s.Bought), PeriodEnd: provider.Millis(s.Expires),
		Rate: s.rate(next),
	}
	switch status {
	case active:
		state.Status = billing.Active
		if s.Discount == "FREE_TRIAL" {
			state.Status = billing.Trialing
		}
		if next.Renews != nil && *next.Renews == 0 {
			state.EndsAt = state.PeriodEnd
		}
	case inGrace:
		state.Status, state.PastDueAt, state.ServedUntil = billing.PastDue, state.PeriodEnd, provider.Millis(next.GraceEnds)
	case retrying:
		state.Status, state.PastDueAt, state.ServedUntil = billing.PastDue, state.PeriodEnd, provider.Millis(s.lastServed(next))
	case expired:
		state.Status, state.EndsAt = billing.Ended, provider.Millis(s.lastServed(next))
	case revoked:
		state.Status, state.EndsAt = billing.Ended, provider.Millis(s.Revoked)
	default:
		state.Status = billing.Unknown
	}
	return state
}

// lastServed returns when a subscription that gives no access stopped. It is always past.
func (s snapshot) lastServed(next renewal) int64 {
	for _, end := range []int64{max(next.GraceEnds, s.Expires), s.Expires, s.Bought} {
		if !provider.Millis(end).After(s.at) {
			return end
		}
	}
	return s.at.UnixMilli()
}

// rate is the price of the next period where that is known, since this one's may be an offer's.
func (s snapshot) rate(next renewal) billing.Rate {
	price := s.Price
	if next.Price != nil && next.Product == s.Product {
		price = next.Price
	}
	if price == nil || s.Currency == "" {
		return billing.Rate{}
	}
	return billing.Rate{Amount: s.minor(*price), Priced: true, Currency: strings.ToLower(s.Currency)}
}
