package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
)

// repair is an alert's remedy in the console's terms, since its own names commands.
type repair struct {
	title string
	// advice may hold {connection} and {target}, and code between backticks. Where it
	// is empty, the alert's own remedy serves.
	advice string
	// urgent marks a cause that keeps a payer from access, or soon will.
	urgent bool
	offers []offer
}

// offer is a button that an alert may have.
type offer int

const (
	offerGrant offer = iota
	offerReconcile
	offerFailed
	offerAbandoned
	offerPushes
	offerRefused
	offerReceipt
)

var repairs = map[string]repair{
	alert.NoSubject: {title: "Paid, but nobody has access", urgent: true, advice: "Find this buyer in your application, and assign the purchase to their subject."},
	alert.UnmappedProduct: {title: "A product that no plan names", urgent: true, offers: []offer{offerGrant},
		advice: "In `paidup.toml`, name the product under a plan's `products.{connection}` and restart. If it should give nothing, use a plan with no features."},
	alert.UnclassifiedOrder: {title: "An order that may be one-time", urgent: true, offers: []offer{offerGrant},
		advice: "If the product is sold once, put it in an offer named `once` in `paidup.toml` and restart. Otherwise dismiss this."},
	alert.UnknownItems: {title: "A purchase with unknown items", urgent: true, offers: []offer{offerReconcile, offerGrant},
		advice: "With `connections.{connection}.api_token` set, reconciling finds them. Or grant the plan, and dismiss this."},
	alert.FirstPaymentVoid: {title: "Access with no first payment",
		advice: "Collect the money, or cancel the subscription at the provider. If it may stay, dismiss this."},
	alert.ContestedOrder: {title: "Events disagree about an order", offers: []offer{offerReconcile},
		advice: "With `connections.{connection}.api_token` set, reconciling lets the provider decide. Or look at the order there, and dismiss this if Paidup is right."},
	alert.UnknownStatus: {title: "A status that Paidup does not know",
		advice: "Upgrade Paidup if there is a newer release, and run `paidup events replay --all`. If the last known state is right, dismiss this."},
	alert.RefundedPayment: {title: "Refunded, and still subscribed", advice: "If access should end, revoke the subscription at the provider. Then dismiss this."},
	alert.DisputedPayment: {title: "A subscription's payment was charged back", advice: "If the subscription still runs and access should end, revoke it at the provider. Then dismiss this."},
	alert.UntracedPayment: {title: "Money went back, for an unknown purchase", offers: []offer{offerReconcile},
		advice: "With `connections.{connection}.api_token` set, reconciling finds the purchase. Or look at the provider, and dismiss this if no access should end."},
	alert.PaymentUnchecked: {title: "Still past due, or paid in between?", urgent: true, offers: []offer{offerReconcile, offerGrant},
		advice: "With `connections.{connection}.api_token` set, reconciling finds out. Or look at the provider, grant the plan if it was paid, and dismiss this."},
	alert.UnknownReference: {title: "A purchase may have the wrong owner", urgent: true,
		advice: "Find this buyer in your application, and assign the purchase to their subject. If it has the right owner, dismiss this."},
	alert.FutureDate: {title: "The provider sent a date far ahead",
		advice: "If the clock of Paidup's database is behind, correct it and run `paidup events replay --all`. Compare the purchase with the provider's, and dismiss this if Paidup is right."},
	alert.PayingTwice: {title: "Paying twice for one plan", advice: "Cancel one of them at the provider, and consider a refund. If both are meant, dismiss this."},

	alert.FeaturesLost: {title: "A catalog edit took features from payers", urgent: true,
		advice: "If that was a mistake, put `paidup.toml` back as it was and restart. If it was meant, dismiss this."},
	alert.CatalogKept: {title: "The catalog in force is not the running one"},
	alert.WorkStalled: {title: "Background work has stalled", urgent: true},

	alert.FailingEvents: {title: "Events keep failing", urgent: true, offers: []offer{offerFailed},
		advice: "Each event says why. Paidup goes on retrying them until you abandon them."},
	alert.AbandonedEvents: {title: "Abandoned events", offers: []offer{offerAbandoned},
		advice: "Each event says why. Fix the cause and retry them, or dismiss this if they do not matter."},
	alert.ChatFormat: {title: "The endpoint sends chat messages", urgent: true, offers: []offer{offerReconcile},
		advice: "Set the endpoint's format to raw at the provider, then reconcile. The next event clears this alert."},

	alert.TokenRefused: {title: "The API token is refused", urgent: true,
		advice: "Make a new token with the scopes that Paidup's page on the provider lists, set `connections.{connection}.api_token` and restart."},
	alert.RateLimited:      {title: "The provider's rate limit is reached"},
	alert.APIVersionGone:   {title: "The API version is gone", urgent: true},
	alert.APIVersionEnding: {title: "The API version is ending"},
	alert.APIVersionReplaced: {title: "Paidup is using a newer API version",
		advice: "Upgrade Paidup if there is a newer release. If not, check with `paidup doctor` that all still works, then dismiss this."},
	alert.EndpointDisabled: {title: "The endpoint is disabled", urgent: true, offers: []offer{offerReconcile},
		advice: "Enable the endpoint at the provider, then reconcile: what happened meanwhile is never sent."},
	alert.MissingWebhooks: {title: "Webhooks went missing",
		advice: "Access is right again. Check the endpoint's URL, secret, events and delivery log at the provider, then dismiss this."},
	alert.RunIncomplete: {title: "A reconciliation did not finish", offers: []offer{offerReconcile},
		advice: "Nothing unread was changed. Fix the cause if it is yours, and reconcile again."},

	alert.TargetFailing: {title: "Pushes are failing", urgent: true, offers: []offer{offerPushes},
		advice: "Fix the target, or `pushes.{target}` in `paidup.toml`. It gets each subject's latest state when it answers again."},
	alert.ChannelFailing: {title: "Notifications are failing",
		advice: "Fix the channel, or its settings under `[notify]`. Then send it a test from the Notifications page."},
	alert.MailFailing: {title: "Mail is failing", offers: []offer{offerRefused},
		advice: "Check the mail service and the `[mail]` settings. Queued receipts go out when it works again; refused ones wait for you."},
	alert.ReceiptUnknown: {title: "A receipt may not have been sent", offers: []offer{offerReceipt},
		advice: "Look in the mail service's log. If it was sent, dismiss this."},
}

// repairFor also serves for a code that only a newer replica knows.
func repairFor(a alert.Alert) repair {
	r := repairs[a.Code]
	r.title = cmp.Or(r.title, a.Code)
	r.advice = strings.NewReplacer("{connection}", a.Connection, "{target}", a.Target).Replace(cmp.Or(r.advice, a.Remedy))
	return r
}

func (r repair) has(o offer) bool { return slices.Contains(r.offers, o) }

func (r repair) tone() tone {
	if r.urgent {
		return bad
	}
	return warn
}
