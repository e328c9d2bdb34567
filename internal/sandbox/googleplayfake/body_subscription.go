package googleplayfake

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const expired = "SUBSCRIPTION_STATE_EXPIRED"

type subscriptionBody struct {
	Kind                 string        `json:"kind"`
	RegionCode           string        `json:"regionCode"`
	StartTime            time.Time     `json:"startTime"`
	State                string        `json:"subscriptionState"`
	LinkedPurchaseToken  string        `json:"linkedPurchaseToken,omitempty"`
	AcknowledgementState string        `json:"acknowledgementState"`
	Account              accountIDs    `json:"externalAccountIdentifiers,omitzero"`
	OutOfApp             *outOfApp     `json:"outOfAppPurchaseContext,omitempty"`
	Canceled             *cancellation `json:"canceledStateContext,omitempty"`
	Paused               *pause        `json:"pausedStateContext,omitempty"`
	TestPurchase         *struct{}     `json:"testPurchase,omitempty"`
	Etag                 string        `json:"etag"`
	LineItems            []lineItem    `json:"lineItems"`
}

type accountIDs struct {
	Obfuscated string `json:"obfuscatedExternalAccountId"`
}

type outOfApp struct {
	ExpiredToken   string     `json:"expiredPurchaseToken"`
	ExpiredAccount accountIDs `json:"expiredExternalAccountIdentifiers,omitzero"`
}

type cancellation struct {
	User      *userCancellation `json:"userInitiatedCancellation,omitempty"`
	System    *struct{}         `json:"systemInitiatedCancellation,omitempty"`
	Developer *struct{}         `json:"developerInitiatedCancellation,omitempty"`
	Replaced  *struct{}         `json:"replacementCancellation,omitempty"`
}

type userCancellation struct {
	CancelTime time.Time `json:"cancelTime"`
}

type pause struct {
	AutoResumeTime time.Time `json:"autoResumeTime"`
}

type lineItem struct {
	ProductID    string              `json:"productId"`
	ExpiryTime   time.Time           `json:"expiryTime,omitzero"`
	LatestOrder  string              `json:"latestSuccessfulOrderId,omitempty"`
	AutoRenewing *autoRenewing       `json:"autoRenewingPlan,omitempty"`
	Prepaid      *struct{}           `json:"prepaidPlan,omitempty"`
	Offer        offer               `json:"offerDetails"`
	Phase        map[string]struct{} `json:"offerPhase,omitempty"`
	Replacement  *replacement        `json:"deferredItemReplacement,omitempty"`
}

type autoRenewing struct {
	Enabled bool  `json:"autoRenewEnabled,omitempty"`
	Price   money `json:"recurringPrice"`
}

type money struct {
	CurrencyCode string `json:"currencyCode"`
	Units        int64  `json:"units,omitempty,string"`
	Nanos        int64  `json:"nanos,omitempty"`
}

type offer struct {
	BasePlanID string `json:"basePlanId"`
}

type replacement struct {
	ProductID string `json:"productId"`
}

// subscription returns what a token reads as, and false for one that the state does not have.
func (d *dialect) subscription(s books.State, purchaseToken string) (subscriptionBody, bool) {
	n, nth := numbersIn(purchaseToken)
	sub, ok := books.Nth(s.Subscriptions, n)
	successions := d.successionsOf(sub)
	if !ok || nth < 0 || nth > len(successions) || purchaseToken != token(subscription, sub.Record, nth) {
		return subscriptionBody{}, false
	}
	replaced := nth < len(successions)
	if replaced {
		sub = successions[nth].Before
	}
	body := subscriptionBody{
		Kind: "androidpublisher#subscriptionPurchaseV2", RegionCode: "US", StartTime: millis(sub.Created), State: stateOf(sub),
		AcknowledgementState: d.acknowledgementState(purchaseToken), Account: d.accountOf(s, sub, successions[:nth]),
		Canceled: cancellationOf(sub), Etag: PurchaseID(purchaseToken + strconv.Itoa(sub.Revision))[:16], LineItems: lineItems(s, sub),
	}
	if !d.realMoney {
		body.TestPurchase = &struct{}{}
	}
	if sub.Status == books.Paused {
		body.Paused = &pause{millis(sub.StatusAt.AddDate(0, 1, 0))}
	}
	if replaced && body.State != expired && !expiryOf(sub).After(s.Now) {
		body.State, body.Canceled = expired, &cancellation{Replaced: &struct{}{}}
	}
	if nth == 0 {
		return body, true
	}
	from, oldToken := successions[nth-1], token(subscription, sub.Record, nth-1)
	body.StartTime = millis(from.At)
	if _, acknowledged := d.Acknowledged[purchaseToken]; !from.Resubscribed {
		body.LinkedPurchaseToken = oldToken
	} else if !acknowledged {
		body.OutOfApp = &outOfApp{oldToken, d.accountOf(s, sub, successions[:nth-1])}
	}
	// After a deferred change the old item stays on the list, once it has expired.
	if old := from.Before; from.Deferred && old.Items[0].ID != sub.Items[0].ID {
		item := itemOf(old, old.Items[0], false)
		item.ExpiryTime, item.LatestOrder = millis(books.Earliest(old.PeriodEnd, s.Now)), s.LastPaid(old).ID
		body.LineItems = append([]lineItem{item}, body.LineItems...)
	}
	return body, true
}

// accountOf is for the token that follows some successions. The Play Store passes no account id.
func (d *dialect) accountOf(s books.State, sub books.Subscription, after []succession) accountIDs {
	if last, ok := books.Nth(after, len(after)); ok && last.Resubscribed {
		return accountIDs{d.Acknowledged[token(subscription, sub.Record, len(after))].Account}
	}
	return accountIDs{s.StoreToken(sub.Checkout)}
}

func stateOf(sub books.Subscription) string {
	switch {
	case sub.Status == books.Ended:
		return expired
	case sub.Status == books.Paused:
		return "SUBSCRIPTION_STATE_PAUSED"
	case sub.Scheduled == books.Cancel && !sub.Prepaid:
		return "SUBSCRIPTION_STATE_CANCELED"
	case sub.Held:
		return "SUBSCRIPTION_STATE_ON_HOLD"
	case sub.Status == books.PastDue:
		return "SUBSCRIPTION_STATE_IN_GRACE_PERIOD"
	}
	return "SUBSCRIPTION_STATE_ACTIVE"
}

func expiryOf(sub books.Subscription) time.Time {
	switch {
	case sub.Status == books.PastDue:
		return sub.GraceUntil
	case sub.Status == books.Ended && !sub.PastDueAt.IsZero():
		return books.Earliest(sub.StatusAt, sub.PastDueAt.Add(setup.Grace))
	case !sub.Live():
		return sub.StatusAt
	}
	return sub.PeriodEnd
}

func cancellationOf(sub books.Subscription) *cancellation {
	switch {
	case sub.EndedBy == books.GiveUp:
		return &cancellation{System: &struct{}{}}
	case sub.EndedBy == books.Revoke:
		return &cancellation{Developer: &struct{}{}}
	case !sub.Prepaid && (sub.Scheduled == books.Cancel || sub.EndedBy == books.Expire):
		return &cancellation{User: &userCancellation{millis(sub.ScheduledAt)}}
	}
	return nil
}

// lineItems ends with the item of a deferred change, which has no expiry and no order yet.
func lineItems(s books.State, sub books.Subscription) []lineItem {
	renews := sub.Status != books.Ended && sub.Scheduled != books.Cancel
	changes := sub.NextItems()[0].ID != sub.Items[0].ID
	item := itemOf(sub, sub.Items[0], renews && !changes)
	item.ExpiryTime, item.LatestOrder = millis(expiryOf(sub)), s.LastPaid(sub).ID
	item.Phase = map[string]struct{}{"basePrice": {}}
	if sub.Status == books.Trialing {
		item.Phase = map[string]struct{}{"freeTrial": {}}
	}
	if !changes {
		return []lineItem{item}
	}
	next := itemOf(sub, sub.Next[0], renews)
	item.Replacement = &replacement{next.ProductID}
	return []lineItem{item, next}
}

// itemOf takes the base plan from a product's id, where that is written "product:baseplan".
func itemOf(sub books.Subscription, of books.Item, renews bool) lineItem {
	product, basePlan, _ := strings.Cut(of.ID, ":")
	item := lineItem{ProductID: product, Offer: offer{cmp.Or(basePlan, fmt.Sprintf("p%dm", of.Months))}}
	if sub.Prepaid {
		item.Prepaid = &struct{}{}
	} else {
		item.AutoRenewing = &autoRenewing{renews, money{strings.ToUpper(sub.Currency), of.Net() / 100, of.Net() % 100 * 1e7}}
	}
	return item
}

func millis(t time.Time) time.Time { return t.Truncate(time.Millisecond) }
