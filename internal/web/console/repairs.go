package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
)

// repair is an alert's remedy in the console's terms, since its own names commands.
type repair struct {
	// title is the alert's own.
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

const (
	thenReconcile = "Then reconcile; this alert clears when that is done and a delivery has got in. "
	thenCatchUp   = thenReconcile + "Or have the provider resend, and dismiss this."
)

var repairs = map[string]repair{
	alert.NoSubject: {urgent: true, advice: "Find this buyer in your application, and assign the purchase to their subject."},
	alert.UnmappedProduct: {urgent: true, offers: []offer{offerGrant},
		advice: "In `paidup.toml`, name the product under a plan's `products.{connection}` and restart. If it should give nothing, use a plan with no features."},
	alert.UnclassifiedOrder: {urgent: true, offers: []offer{offerGrant},
		advice: "If the product is sold once, put it in an offer named `once` in `paidup.toml` and restart. Otherwise dismiss this."},
	alert.UnknownItems: {urgent: true, offers: []offer{offerReconcile, offerGrant},
		advice: "With `connections.{connection}.api_token` set, reconciling finds them. Or grant the plan, and dismiss this."},
	alert.FirstPaymentVoid: {
		advice: "Collect the money, or cancel the subscription at the provider. If it may stay, dismiss this."},
	alert.ContestedOrder: {offers: []offer{offerReconcile},
		advice: "With `connections.{connection}.api_token` set, reconciling lets the provider decide. Or look at the order there, and dismiss this if Paidup is right."},
	alert.UnknownStatus: {
		advice: "Upgrade Paidup if there is a newer release, and run `paidup events replay --all`. If the last known state is right, dismiss this."},
	alert.RefundedPayment: {advice: "If access should end, revoke the subscription at the provider, which clears this. Otherwise, or where only the store can, dismiss it."},
	alert.DisputedPayment: {advice: "If the subscription still runs and access should end, revoke it at the provider. Then dismiss this."},
	alert.UntracedPayment: {offers: []offer{offerReconcile},
		advice: "With `connections.{connection}.api_token` set, reconciling finds the purchase. Or look at the provider, and dismiss this if no access should end."},
	alert.PaymentUnchecked: {urgent: true, offers: []offer{offerReconcile, offerGrant},
		advice: "With `connections.{connection}.api_token` set, reconciling finds out. Or look at the provider, grant the plan if it was paid, and dismiss this."},
	alert.UnknownReference: {urgent: true,
		advice: "Find this buyer in your application, and assign the purchase to their subject. If it has the right owner, dismiss this."},
	alert.FutureDate: {
		advice: "If the clock of Paidup's database is behind, correct it and run `paidup events replay --all`. Compare the purchase with the provider's, and dismiss this if Paidup is right."},
	alert.PayingTwice: {advice: "Cancel one of them at the provider, and consider a refund. In an app store, ask the buyer to cancel. If both are meant, dismiss this."},

	alert.Unacknowledged: {urgent: true,
		advice: "If it has no owner, assign it. If no plan names its product, add it under `products.{connection}` in `paidup.toml` and restart. " +
			"Otherwise Paidup keeps trying: see the log, and run `paidup doctor` to check its permissions."},
	alert.PurchaseMissing: {
		advice: "Check that `connections.{connection}` names the right app, and run `paidup doctor`. If the purchase may stay, dismiss this."},
	alert.TermMissing: {
		advice: "In `paidup.toml`, give the product's plan a length, such as `lasts = \"30d\"`, and restart. If it should never end, dismiss this."},

	alert.FeaturesLost: {urgent: true,
		advice: "If that was a mistake, put `paidup.toml` back as it was and restart. If it was meant, dismiss this."},
	alert.WorkStalled: {urgent: true},

	alert.FailingEvents: {urgent: true, offers: []offer{offerFailed},
		advice: "Each event says why. Paidup goes on retrying them until you abandon them."},
	alert.AbandonedEvents: {offers: []offer{offerAbandoned},
		advice: "Each event says why. Fix the cause and retry them, or dismiss this if they do not matter."},
	alert.ChatFormat: {urgent: true, offers: []offer{offerReconcile},
		advice: "Set the endpoint's format to raw at the provider, then reconcile. The next event clears this alert."},
	alert.WrongURL: {urgent: true, offers: []offer{offerReconcile},
		advice: "At the provider, make the endpoint's URL end in `/webhooks/{connection}`, in the same letter case. " + thenCatchUp},
	alert.BadSignature: {urgent: true, offers: []offer{offerReconcile},
		advice: "Put the endpoint's secret in `connections.{connection}.webhook_secrets` and restart. If it is there, check this host's clock. " + thenCatchUp},
	alert.Mismatched: {urgent: true, offers: []offer{offerReconcile},
		advice: "The log names the setting that differs. Correct it in `connections.{connection}` or at the store. " + thenReconcile +
			"If the deliveries were not meant for this server, dismiss this."},
	alert.BodyTooLarge: {urgent: true, offers: []offer{offerReconcile}, advice: "Raise `max_body_bytes` and restart. " + thenCatchUp},
	alert.NotStored: {urgent: true, offers: []offer{offerReconcile},
		advice: "The log has the cause, such as the database, or a store's keys that cannot be fetched. The provider's next try clears this alert. If it has given up, reconcile, and dismiss this."},

	alert.TokenRefused: {urgent: true,
		advice: "For an app store, run `paidup doctor`, which says what its key lacks. Elsewhere, make a new token with the scopes that Paidup's page on the provider lists, set `connections.{connection}.api_token` and restart."},
	alert.APIVersionGone: {urgent: true},
	alert.APIVersionReplaced: {
		advice: "Upgrade Paidup if there is a newer release. If not, check with `paidup doctor` that all still works, then dismiss this."},
	alert.EndpointDisabled: {urgent: true, offers: []offer{offerReconcile},
		advice: "Enable the endpoint at the provider, then reconcile: what happened meanwhile is never sent."},
	alert.MissingWebhooks: {
		advice: "Access is right again. At the provider, check the endpoint's URL and its other settings, and any delivery log, then dismiss this."},
	alert.RunIncomplete: {offers: []offer{offerReconcile},
		advice: "Nothing unread was changed. Fix the cause if it is yours, and reconcile again."},

	alert.TargetFailing: {urgent: true, offers: []offer{offerPushes},
		advice: "Fix the target, or `pushes.{target}` in `paidup.toml`. It gets each subject's latest state when it answers again."},
	alert.NoticesFailing: {
		advice: "Fix the target, or `pushes.{target}` in `paidup.toml`. The Pushes page shows what is waiting."},
	alert.ChannelFailing: {
		advice: "Fix the channel, or its settings under `[notify]`. Then send it a test from the Notifications page."},
	alert.MailFailing: {offers: []offer{offerRefused},
		advice: "Check the mail service and the `[mail]` settings. Queued receipts go out when it works again; refused ones wait for you."},
	alert.MailMissing: {
		advice: "Put `[mail]` back in `paidup.toml` and restart, and they go out. If they are not wanted, dismiss this."},
	alert.ReceiptUnknown: {offers: []offer{offerReceipt},
		advice: "Look in the mail service's log. If it was sent, dismiss this."},
}

// repairFor also serves for a code that only a newer replica knows.
func repairFor(a alert.Alert) repair {
	r := repairs[a.Code]
	r.title = alert.Title(a.Code)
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
