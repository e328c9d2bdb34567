package appstorefake

import (
	"fmt"

	"github.com/google/uuid"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// types holds the notificationType and the subtype of each verb.
var types = map[books.Verb][2]string{
	books.Buy:         {"ONE_TIME_CHARGE"},
	books.Subscribe:   {"SUBSCRIBED", "INITIAL_BUY"},
	books.Reinstate:   {"SUBSCRIBED", "RESUBSCRIBE"},
	books.Renew:       {"DID_RENEW"},
	books.Recover:     {"DID_RENEW", "BILLING_RECOVERY"},
	books.FailRenewal: {"DID_FAIL_TO_RENEW", "GRACE_PERIOD"},
	books.Hold:        {"GRACE_PERIOD_EXPIRED"},
	books.GiveUp:      {"EXPIRED", "BILLING_RETRY"},
	books.Expire:      {"EXPIRED", "VOLUNTARY"},
	books.Cancel:      {"DID_CHANGE_RENEWAL_STATUS", "AUTO_RENEW_DISABLED"},
	books.Uncancel:    {"DID_CHANGE_RENEWAL_STATUS", "AUTO_RENEW_ENABLED"},
	books.ChangePlan:  {"DID_CHANGE_RENEWAL_PREF", "UPGRADE"},
	books.Refund:      {"REFUND"},
	// Apple ends a subscription early only by taking back its last transaction.
	books.Revoke:     {"REFUND"},
	books.FailRefund: {"REFUND_REVERSED"},
}

func (d *dialect) Tell(c books.Occurrence, s books.State, send books.Send) {
	name, ok := types[c.Verb]
	if !ok {
		return
	}
	var n Notification
	if c.Payment != nil && c.Payment.Status == books.Paid {
		n = d.about(s, *c.Payment, c.Sent)
		n.UUID = d.uuid("payment", c.Payment.N, c.Payment.Revision)
	} else {
		n = d.about(s, s.LastPaid(*c.Subscription), c.Sent)
		n.UUID = d.uuid("subscription", c.Subscription.N, c.Subscription.Revision)
	}
	n.Type, n.Subtype = name[0], name[1]
	switch {
	case c.Verb == books.ChangePlan && c.Payment == nil:
		n.Subtype = "DOWNGRADE"
	case n.Type == "REFUND" && n.Transaction.RevocationType == "FAMILY_REVOKE":
		n.Type = "REVOKE"
	}
	d.notify(n, send)
}

func (d *dialect) notify(n Notification, send books.Send) {
	d.history = append(d.history, n)
	send(n.Type, func(books.Record) books.Event { return usual().Event(n) })
}

// uuid is made from what a notification tells of, and not from a count, so that an
// account that was restored repeats none.
func (d *dialect) uuid(of ...any) string {
	return uuid.NewSHA1(uuid.Nil, fmt.Appendln(nil, d.seed, d.environment, of)).String()
}
