package googleplay

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// subscription leaves out what can hold personal details: the buyer's profile, and their answers to the survey on cancelling.
type subscription struct {
	State           string     `json:"subscriptionState"`
	Lines           []line     `json:"lineItems"`
	Started         *time.Time `json:"startTime"`
	Acknowledgement string     `json:"acknowledgementState"`
	Test            *struct{}  `json:"testPurchase"`
	Account         accountID  `json:"externalAccountIdentifiers"`
	Canceled        struct {
		Replaced *struct{} `json:"replacementCancellation"`
	} `json:"canceledStateContext"`
	// Linked is the token that this one replaces.
	Linked string `json:"linkedPurchaseToken"`
	// Expired is the one before a resubscription in the Play Store. It shows only until the acknowledgement.
	Expired struct {
		Token   string    `json:"expiredPurchaseToken"`
		Account accountID `json:"expiredExternalAccountIdentifiers"`
	} `json:"outOfAppPurchaseContext"`
}

type accountID struct {
	Value string `json:"obfuscatedExternalAccountId"`
}

type line struct {
	Product string    `json:"productId"`
	Expires time.Time `json:"expiryTime"`
	Order   string    `json:"latestSuccessfulOrderId"`
	Offer   struct {
		BasePlan string `json:"basePlanId"`
	} `json:"offerDetails"`
	Phase struct {
		Trial *struct{} `json:"freeTrial"`
	} `json:"offerPhase"`
	Prepaid  *struct{} `json:"prepaidPlan"`
	Renewing struct {
		Price struct {
			Currency string `json:"currencyCode"`
			Units    number `json:"units"`
			Nanos    int64  `json:"nanos"`
		} `json:"recurringPrice"`
	} `json:"autoRenewingPlan"`
}

// A subscription that is cancelled runs until it expires, and one on hold is still being charged.
var subscriptionStatuses = provider.Statuses{
	"ACTIVE": billing.Active, "CANCELED": billing.Active, "IN_GRACE_PERIOD": billing.PastDue, "ON_HOLD": billing.PastDue,
	"PAUSED": billing.Paused, "EXPIRED": billing.Ended, "PENDING": billing.NeverPaid, "PENDING_PURCHASE_CANCELED": billing.NeverPaid,
}

func (s *subscription) test() bool { return s.Test != nil }

func (s *subscription) copies(own billing.Copy, now time.Time) []billing.Copy {
	own.State = s.state(now)
	for _, l := range s.Lines {
		own.Facts.CheckoutID = cmp.Or(own.Facts.CheckoutID, firstOrder(l.Order))
	}
	within := acknowledgeWithin
	if length := own.State.PeriodEnd.Sub(own.State.StartedAt); s.prepaid() && length > 0 && length < 7*24*time.Hour {
		within = length / 2
	}
	if s.test() {
		within = acknowledgeTestWithin
	}
	noteAcknowledgement(&own, s.Acknowledgement, within, now)
	token := cmp.Or(s.Linked, s.Expired.Token)
	if token == "" || token == own.Handle {
		own.Facts.StoreToken = storeToken(cmp.Or(s.Account.Value, s.Expired.Account.Value))
		return []billing.Copy{own}
	}
	before := named(billing.Subscription, token)
	own.Facts.Follows, own.Facts.StoreToken = before.ID, storeToken(s.Account.Value)
	if s.Linked == "" {
		// That account is the old purchase's. As this one's, it would undo an operator's move.
		before.Facts.StoreToken = storeToken(s.Expired.Account.Value)
	} else if s.paid(own.State.Status) {
		// A change that waits for its payment may be called off, and then the old subscription stands.
		before.Facts.ReplacedBy = own.ID
	}
	return []billing.Copy{own, before}
}

// paid reports whether the subscription ever began. One that was called off may read as expired, with no start.
func (s *subscription) paid(status billing.Status) bool {
	return !status.Unpaid() && status != billing.Unknown && (status != billing.Ended || s.Started != nil)
}

func (s *subscription) prepaid() bool {
	return slices.ContainsFunc(s.Lines, func(l line) bool { return l.Prepaid != nil })
}

// state ends access by the clock only where nothing will be charged again. Google goes on trying in
// silence for days after an expiry, and its policy forbids a cut-off meanwhile.
func (s *subscription) state(now time.Time) *billing.State {
	word := strings.TrimPrefix(s.State, "SUBSCRIPTION_STATE_")
	state := &billing.State{
		Status: subscriptionStatuses.Of(word), ProviderStatus: word, Final: word == "PENDING_PURCHASE_CANCELED", StartedAt: provider.UTC(s.Started),
	}
	var last time.Time
	for _, l := range s.owned(now) {
		item := billing.Item{Product: l.Product, Quantity: 1}
		if l.Offer.BasePlan != "" {
			item.Price = l.Product + ":" + l.Offer.BasePlan
		}
		state.Items, state.PeriodEnd = append(state.Items, item), billing.Earliest(state.PeriodEnd, l.Expires.UTC())
		if l.Expires.After(last) {
			last = l.Expires.UTC()
		}
		if l.Phase.Trial != nil && state.Status == billing.Active && len(state.Items) == 1 {
			state.Status = billing.Trialing
		}
		l.addPrice(&state.Rate)
	}
	switch bridged := last.Add(acknowledgeWithin); {
	case (word == "EXPIRED" || word == "CANCELED") && s.Canceled.Replaced != nil && now.Before(bridged):
		// Its buyer pays under a new token, which this one does not name. It stands in until that is known, or
		// until Google would have refunded that for want of an acknowledgement.
		state.Status, state.EndsAt, state.RunsOut = billing.Active, bridged, true
	case word == "ON_HOLD":
		state.ServedUntil = pastOf(now, last, state.StartedAt)
	case word == "CANCELED" && last.IsZero():
		state.Status = billing.Ended
	case word == "EXPIRED" && last.After(now):
	case word == "EXPIRED" || word == "CANCELED" || s.prepaid():
		state.EndsAt, state.RunsOut = last, s.prepaid()
	}
	return state
}

// pastOf returns the first of some times that has passed, or else now.
func pastOf(now time.Time, times ...time.Time) time.Time {
	for _, t := range times {
		if !t.IsZero() && !t.After(now) {
			return t
		}
	}
	return now
}

// owned leaves out the item that a deferred change has yet to begin, and later the one that it has ended.
func (s *subscription) owned(now time.Time) []line {
	// Where all have expired, as while Google renews in silence, those that ran longest stand.
	return slices.DeleteFunc(slices.Clone(s.Lines), func(l line) bool {
		return !l.Expires.After(now) && slices.ContainsFunc(s.Lines, func(other line) bool { return other.Expires.After(l.Expires) })
	})
}

// addPrice adds the list price. What the buyer paid, after offers and with tax, is not told.
func (l line) addPrice(rate *billing.Rate) {
	if price := l.Renewing.Price; price.Currency != "" {
		rate.Amount += pricing.Minor(int64(price.Units), 1, price.Currency) + pricing.Minor(price.Nanos, 1e9, price.Currency)
		rate.Priced, rate.Currency = true, strings.ToLower(price.Currency)
	}
}
