package alert

import (
	"maps"
	"slices"
	"strings"
)

// The codes of alerts. They are stable.
const (
	NoSubject         = "no_subject"
	UnmappedProduct   = "unmapped_product"
	UnclassifiedOrder = "unclassified_order"
	UnknownItems      = "unknown_items"
	FirstPaymentVoid  = "first_payment_void"
	ContestedOrder    = "contested_order"
	UnknownStatus     = "unknown_status"
	RefundedPayment   = "refunded_payment"
	DisputedPayment   = "disputed_payment"
	UntracedPayment   = "untraced_payment"
	PaymentUnchecked  = "payment_unchecked"
	UnknownReference  = "unknown_reference"
	FutureDate        = "future_date"
	PayingTwice       = "paying_twice"

	FeaturesLost = "features_lost"
	CatalogKept  = "catalog_kept"
	WorkStalled  = "work_stalled"

	FailingEvents   = "failing_events"
	AbandonedEvents = "abandoned_events"
	ChatFormat      = "chat_format"

	TokenRefused       = "token_refused"
	RateLimited        = "rate_limited"
	APIVersionGone     = "api_version_gone"
	APIVersionEnding   = "api_version_ending"
	APIVersionReplaced = "api_version_replaced"
	EndpointDisabled   = "endpoint_disabled"
	MissingWebhooks    = "missing_webhooks"
	RunIncomplete      = "reconciliation_incomplete"

	TargetFailing  = "target_failing"
	MailFailing    = "mail_failing"
	ReceiptUnknown = "receipt_unknown"
	ChannelFailing = "channel_failing"
)

type kind struct {
	// remedy may hold {id}, {purchase}, {connection} and {about}.
	remedy string
	// dismissible marks a past fact, or a cause that the seller may have meant.
	dismissible bool
	// needsToken marks what only the provider's API can show or clear.
	needsToken bool
	// endedByEvent marks a fault of the endpoint, which any later event disproves.
	endedByEvent bool
}

const orDismiss = `paidup alerts dismiss {id} --reason "…"`

var kinds = map[string]kind{
	NoSubject: {
		remedy: `Find out whose it is, then run: paidup assign {purchase} SUBJECT --reason "…"`,
	},
	UnmappedProduct: {
		remedy: "Name the product under a plan's products.{connection} and restart. If it should give nothing, use a plan with no features.",
	},
	UnclassifiedOrder: {
		remedy:      `If the product is sold once, put it in an offer named "once" and restart. Otherwise: ` + orDismiss,
		dismissible: true,
	},
	UnknownItems: {
		remedy:      "Set connections.{connection}.api_token and run paidup reconcile. Or grant the plan, and then: " + orDismiss,
		dismissible: true,
	},
	FirstPaymentVoid: {
		remedy:      "Collect the money, or cancel the subscription at the provider. If it may stay: " + orDismiss,
		dismissible: true,
	},
	ContestedOrder: {
		remedy:      "Set api_token and run paidup reconcile, so that the provider decides. Or look at the order there, and if Paidup is right: " + orDismiss,
		dismissible: true,
	},
	UnknownStatus: {
		remedy:      "Upgrade Paidup if there is a newer release, and run paidup events replay --all. If the last known state is right: " + orDismiss,
		dismissible: true,
	},
	RefundedPayment: {
		remedy:      "If access should end, revoke the subscription at the provider. Then: " + orDismiss,
		dismissible: true,
	},
	DisputedPayment: {
		remedy:      "If the subscription still runs and access should end, revoke it at the provider. Then: " + orDismiss,
		dismissible: true,
	},
	UntracedPayment: {
		remedy:      "Set connections.{connection}.api_token and run paidup reconcile. Or look at the provider, and if no access should end: " + orDismiss,
		dismissible: true,
	},
	PaymentUnchecked: {
		remedy:      "Set connections.{connection}.api_token and run paidup reconcile. Or look at the provider, grant the plan if it was paid, and then: " + orDismiss,
		dismissible: true,
	},
	UnknownReference: {
		remedy:      `Find out whose it is, then run: paidup assign {purchase} SUBJECT --reason "…". If it has the right owner: ` + orDismiss,
		dismissible: true,
	},
	FutureDate: {
		remedy:      "If the clock of Paidup's database is behind, correct it and run paidup events replay --all. Compare the purchase with the provider's, and if Paidup is right: " + orDismiss,
		dismissible: true,
	},
	PayingTwice: {
		remedy:      "Cancel one of them at the provider, and consider a refund. If both are meant: " + orDismiss,
		dismissible: true,
	},
	FeaturesLost: {
		remedy:      "If that was a mistake, put the catalog back as it was and restart. If it was meant: " + orDismiss,
		dismissible: true,
	},
	CatalogKept: {
		remedy: "Start Paidup with the newer file again. To go back to the older one anyway, start it once with --accept-access-loss.",
	},
	WorkStalled: {
		remedy: "Look in the server's log for the cause, and check the database and the network to it. The work goes on by itself once it can.",
	},
	FailingEvents: {
		remedy: "See why with paidup events list --state failed. They are retried by themselves; paidup events abandon ID stops that.",
	},
	AbandonedEvents: {
		remedy:      "See why with paidup events list --state abandoned, fix the cause, and run paidup events retry --all. If they do not matter: " + orDismiss,
		dismissible: true,
	},
	ChatFormat: {
		remedy:       "Set the endpoint's format to raw at the provider, then run paidup reconcile. The next event clears this alert.",
		dismissible:  true,
		endedByEvent: true,
	},
	TokenRefused: {
		remedy:     "Make a new token with the scopes that the provider's page lists, set connections.{connection}.api_token and restart.",
		needsToken: true,
	},
	RateLimited: {
		remedy:     "Paidup waits and tries again. If this lasts, lower connections.{connection}.api_requests_per_minute.",
		needsToken: true,
	},
	APIVersionGone: {
		remedy:     "Check api_url, and remove connections.{connection}.api_version if it is set. Otherwise upgrade Paidup.",
		needsToken: true,
	},
	APIVersionEnding: {
		remedy:     "Before then, remove connections.{connection}.api_version or set it to a current version. If it is not set, upgrade Paidup.",
		needsToken: true,
	},
	APIVersionReplaced: {
		remedy:      "Upgrade Paidup if there is a newer release. If not, check with paidup doctor that all still works, and then: " + orDismiss,
		dismissible: true,
		needsToken:  true,
	},
	EndpointDisabled: {
		remedy:       "Enable the endpoint at the provider, then run paidup reconcile: what happened meanwhile is never sent.",
		needsToken:   true,
		endedByEvent: true,
	},
	MissingWebhooks: {
		remedy:      "Access is right again. Check the endpoint's URL, secret, events and delivery log at the provider. Then: " + orDismiss,
		dismissible: true,
	},
	RunIncomplete: {
		remedy:     "Nothing unread was changed. Fix the cause if it is yours, and run paidup reconcile --connection {connection}.",
		needsToken: true,
	},
	TargetFailing: {
		remedy: "See paidup pushes list, and fix the target or pushes.{about}. It gets each subject's latest state when it answers again.",
	},
	ChannelFailing: {
		remedy: "See why with paidup notify list, fix that channel or its settings under [notify], and prove it with paidup notify test.",
	},
	MailFailing: {
		remedy: "Check the mail service and the [mail] settings. Queued receipts go out when it works again; for refused ones, run paidup receipts retry --refused.",
	},
	ReceiptUnknown: {
		remedy:      "Look in the mail service's log. If it was not sent: paidup receipts retry {about}. If it was: " + orDismiss,
		dismissible: true,
	},
}

// Codes returns the code of every kind of alert.
func Codes() []string { return slices.Sorted(maps.Keys(kinds)) }

func (k kind) remedyFor(a Alert, about string) string {
	return strings.NewReplacer("{id}", a.ID, "{purchase}", a.Purchase, "{connection}", a.Connection, "{about}", about).Replace(k.remedy)
}
