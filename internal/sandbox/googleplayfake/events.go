package googleplayfake

import (
	"cmp"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// Notification is what Google Play publishes. It has one of the four kinds of content.
type Notification struct {
	Version      string                    `json:"version"`
	PackageName  string                    `json:"packageName"`
	EventTime    int64                     `json:"eventTimeMillis,string"`
	Subscription *SubscriptionNotification `json:"subscriptionNotification,omitempty"`
	OneTime      *OneTimeNotification      `json:"oneTimeProductNotification,omitempty"`
	Voided       *VoidedNotification       `json:"voidedPurchaseNotification,omitempty"`
	Test         *TestNotification         `json:"testNotification,omitempty"`
}

// SubscriptionNotification says that a subscription has changed.
type SubscriptionNotification struct {
	Version       string `json:"version"`
	Type          int    `json:"notificationType"`
	PurchaseToken string `json:"purchaseToken"`
}

// OneTimeNotification says that a product was paid for (1), or never will be (2).
type OneTimeNotification struct {
	Version       string `json:"version"`
	Type          int    `json:"notificationType"`
	PurchaseToken string `json:"purchaseToken"`
	SKU           string `json:"sku"`
}

// VoidedNotification says that an order of a subscription (1) or a product (2) was voided, in full (1) or in part (2).
type VoidedNotification struct {
	PurchaseToken string `json:"purchaseToken"`
	OrderID       string `json:"orderId"`
	ProductType   int    `json:"productType"`
	RefundType    int    `json:"refundType"`
}

// TestNotification is what Play Console's button sends.
type TestNotification struct {
	Version string `json:"version"`
}

const version = "1.0"

type notificationType struct {
	number int
	name   string
}

var (
	recovered = notificationType{1, "SUBSCRIPTION_RECOVERED"}
	renewed   = notificationType{2, "SUBSCRIPTION_RENEWED"}
	purchased = notificationType{4, "SUBSCRIPTION_PURCHASED"}
	canceled  = notificationType{3, "SUBSCRIPTION_CANCELED"}
	ended     = notificationType{13, "SUBSCRIPTION_EXPIRED"}
)

var sequences = map[books.Verb][]notificationType{
	books.Subscribe: {purchased}, books.ChangePlan: {purchased}, books.TopUp: {purchased}, books.Reinstate: {purchased},
	// The books call it a change of seats when a deferred change is taken back.
	books.ChangeSeats: {purchased},
	books.Renew:       {renewed},
	books.FailRenewal: {{6, "SUBSCRIPTION_IN_GRACE_PERIOD"}},
	books.Hold:        {{5, "SUBSCRIPTION_ON_HOLD"}},
	books.Recover:     {recovered},
	books.GiveUp:      {canceled, ended},
	books.Cancel:      {canceled},
	books.Uncancel:    {{7, "SUBSCRIPTION_RESTARTED"}},
	books.Expire:      {ended},
	books.Revoke:      {{12, "SUBSCRIPTION_REVOKED"}},
	books.PauseLater:  {{11, "SUBSCRIPTION_PAUSE_SCHEDULE_CHANGED"}},
	books.Suspend:     {{10, "SUBSCRIPTION_PAUSED"}},
	books.Resume:      {recovered},
}

func (d *dialect) Tell(c books.Occurrence, s books.State, send books.Send) {
	tell := func(name string, n Notification) {
		n.Version, n.PackageName, n.EventTime = version, d.PackageName, c.Sent.UnixMilli()
		send(name, func(r books.Record) books.Event { return envelope(messageID(r), name, n, c.Sent) })
	}
	switch p := c.Payment; {
	case c.Subscription != nil:
		for _, t := range d.follow(c) {
			tell(t.name, Notification{Subscription: &SubscriptionNotification{version, t.number, d.newestToken(*c.Subscription)}})
		}
	case c.Refund != nil || c.Dispute != nil:
		voids := voidsOf(*p)
		if v, ok := books.Nth(voids, len(voids)); ok && (c.Refund != nil && v.of == *c.Refund || c.Dispute != nil && v.of == *c.Dispute) {
			voided := VoidedNotification{d.tokenOf(s, *p), orderID(*p), 1, 1}
			if p.Cause == books.Buy {
				voided.ProductType = 2
			}
			if v.quantity > 0 {
				voided.RefundType = 2
			}
			tell("VOIDED_PURCHASE", Notification{Voided: &voided})
		}
	case p == nil:
	case p.Status == books.Paid:
		tell("ONE_TIME_PRODUCT_PURCHASED", Notification{OneTime: &OneTimeNotification{version, 1, d.tokenOf(s, *p), p.Items[0].ID}})
	case p.Status == books.Void:
		tell("ONE_TIME_PRODUCT_CANCELED", Notification{OneTime: &OneTimeNotification{version, 2, d.tokenOf(s, *p), p.Items[0].ID}})
	}
}

// follow notes what happened to a subscription, and returns the notifications of it.
func (d *dialect) follow(c books.Occurrence) []notificationType {
	sub, types := *c.Subscription, sequences[c.Verb]
	before := d.Last[sub.N]
	d.Last[sub.N] = sub
	switch {
	case c.Verb == books.Recover && !before.Held:
		return []notificationType{renewed}
	case c.Verb != books.Subscribe && len(types) > 0 && types[0] == purchased:
		next := succession{Before: before, At: c.At, Resubscribed: c.Verb == books.Reinstate, Deferred: len(sub.Next) > 0}
		d.Successions[sub.N] = append(d.Successions[sub.N], next)
	}
	return types
}

func messageID(r books.Record) string { return "1369" + r.Serial }

// envelope is Pub/Sub's, which gives two of its fields in both spellings.
func envelope(id, name string, content any, at time.Time) books.Event {
	type message struct {
		Data         []byte    `json:"data"`
		MessageID    string    `json:"messageId"`
		MessageID2   string    `json:"message_id"`
		PublishTime  time.Time `json:"publishTime"`
		PublishTime2 time.Time `json:"publish_time"`
	}
	return books.Event{ID: id, Type: name, Body: books.JSON(struct {
		Message      message `json:"message"`
		Subscription string  `json:"subscription"`
	}{message{books.JSON(content), id, id, millis(at), millis(at)}, "projects/example-project/subscriptions/paidup"})}
}

// Event returns a push of any notification. Its version, package name and time are filled in where they are missing.
func (p *Play) Event(n Notification) books.Event {
	p.Locked(func(desk *books.Desk) {
		n.Version, n.PackageName = cmp.Or(n.Version, version), cmp.Or(n.PackageName, p.PackageName)
		n.EventTime = cmp.Or(n.EventTime, desk.Now.UnixMilli())
	})
	return p.RawEvent(n)
}

// RawEvent returns a push whose data is any value's JSON.
func (p *Play) RawEvent(content any) (e books.Event) {
	p.Locked(func(desk *books.Desk) {
		p.made++
		e = envelope("2470"+strconv.Itoa(p.made), "", content, desk.Now)
	})
	return e
}
