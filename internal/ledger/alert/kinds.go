package alert

type kind struct {
	title string
	// remedy may hold {id}, {purchase}, {connection} and {about}.
	remedy string
	// dismissible marks a past fact, or a cause that the seller may have meant.
	dismissible bool
	// needsToken marks what only the provider's API can show or clear.
	needsToken bool
	// endedByEvent marks a fault of the endpoint, which any later event disproves.
	endedByEvent bool
}

const (
	orDismiss     = `paidup alerts dismiss {id} --reason "…"`
	thenReconcile = "Then run paidup reconcile; this alert clears when that is done and a delivery has got in. "
	thenCatchUp   = thenReconcile + "Or have the provider resend, and then: " + orDismiss
)

var kinds = map[string]kind{
	NoSubject: {
		title:  "Paid, but nobody has access",
		remedy: `Find out whose it is, then run: paidup assign {purchase} SUBJECT --reason "…"`,
	},
	UnmappedProduct: {
		title:  "A product that no plan names",
		remedy: "Name the product under a plan's products.{connection} and restart. If it should give nothing, use a plan with no features.",
	},
	UnclassifiedOrder: {
		title:       "An order that may be one-time",
		remedy:      `If the product is sold once, put it in an offer named "once" and restart. Otherwise: ` + orDismiss,
		dismissible: true,
	},
	UnknownItems: {
		title:       "A purchase with unknown items",
		remedy:      "Set connections.{connection}.api_token and run paidup reconcile. Or grant the plan, and then: " + orDismiss,
		dismissible: true,
	},
	FirstPaymentVoid: {
		title:       "Access with no first payment",
		remedy:      "Collect the money, or cancel the subscription at the provider. If it may stay: " + orDismiss,
		dismissible: true,
	},
	ContestedOrder: {
		title:       "Events disagree about an order",
		remedy:      "Set api_token and run paidup reconcile, so that the provider decides. Or look at the order there, and if Paidup is right: " + orDismiss,
		dismissible: true,
	},
	UnknownStatus: {
		title:       "A status that Paidup does not know",
		remedy:      "Upgrade Paidup if there is a newer release, and run paidup events replay --all. If the last known state is right: " + orDismiss,
		dismissible: true,
	},
	RefundedPayment: {
		title:       "Refunded, and still subscribed",
		remedy:      "If access should end, revoke the subscription at the provider, which clears this. Otherwise, or where only the store can: " + orDismiss,
		dismissible: true,
	},
	DisputedPayment: {
		title:       "A subscription's payment was charged back",
		remedy:      "If the subscription still runs and access should end, revoke it at the provider. Then: " + orDismiss,
		dismissible: true,
	},
	UntracedPayment: {
		title:       "Money went back, for an unknown purchase",
		remedy:      "Set connections.{connection}.api_token and run paidup reconcile. Or look at the provider, and if no access should end: " + orDismiss,
		dismissible: true,
	},
	PaymentUnchecked: {
		title:       "Still past due, or paid in between?",
		remedy:      "Set connections.{connection}.api_token and run paidup reconcile. Or look at the provider, grant the plan if it was paid, and then: " + orDismiss,
		dismissible: true,
	},
	UnknownReference: {
		title:       "A purchase may have the wrong owner",
		remedy:      `Find out whose it is, then run: paidup assign {purchase} SUBJECT --reason "…". If it has the right owner: ` + orDismiss,
		dismissible: true,
	},
	FutureDate: {
		title:       "The provider sent a date far ahead",
		remedy:      "If the clock of Paidup's database is behind, correct it and run paidup events replay --all. Compare the purchase with the provider's, and if Paidup is right: " + orDismiss,
		dismissible: true,
	},
	PayingTwice: {
		title:       "Paying twice for one plan",
		remedy:      "Cancel one of them at the provider, and consider a refund. In an app store, ask the buyer to cancel. If both are meant: " + orDismiss,
		dismissible: true,
	},
	Unacknowledged: {
		title: "The store will refund a purchase",
		remedy: `If it has no owner: paidup assign {purchase} SUBJECT --reason "…". If no plan names its product, add it under products.{connection} and restart. ` +
			"Otherwise Paidup keeps trying: see the log, and run paidup doctor to check its permissions.",
	},
	PurchaseMissing: {
		title:       "The store denies a purchase",
		remedy:      "Check that connections.{connection} names the right app, and run paidup doctor. If the purchase may stay: " + orDismiss,
		dismissible: true,
	},
	TermMissing: {
		title:       "Sold for a time, and given for good",
		remedy:      `Give the product's plan a length, such as lasts = "30d", and restart. If it should never end: ` + orDismiss,
		dismissible: true,
	},
	FeaturesLost: {
		title:       "A catalog edit took features from payers",
		remedy:      "If that was a mistake, put the catalog back as it was and restart. If it was meant: " + orDismiss,
		dismissible: true,
	},
	CatalogKept: {
		title:  "The catalog in force is not the running one",
		remedy: "Start Paidup with the newer file again. To go back to the older one anyway, start it once with --accept-access-loss.",
	},
	WorkStalled: {
		title:  "Background work has stalled",
		remedy: "Look in the server's log for the cause, and check the database and the network to it. The work goes on by itself once it can.",
	},
	FailingEvents: {
		title:  "Events are failing",
		remedy: "See why with paidup events list --state failed. They are retried by themselves; paidup events abandon ID stops that.",
	},
	AbandonedEvents: {
		title:       "Abandoned events",
		remedy:      "See why with paidup events list --state abandoned, fix the cause, and run paidup events retry --all. If they do not matter: " + orDismiss,
		dismissible: true,
	},
	ChatFormat: {
		title:        "The endpoint sends chat messages",
		remedy:       "Set the endpoint's format to raw at the provider, then run paidup reconcile. The next event clears this alert.",
		dismissible:  true,
		endedByEvent: true,
	},
	WrongURL: {
		title:       "Deliveries came to a wrong address",
		remedy:      "At the provider, make the endpoint's URL end in /webhooks/{connection}, in the same letter case. " + thenCatchUp,
		dismissible: true,
	},
	BadSignature: {
		title:       "Deliveries had a bad signature",
		remedy:      "Put the endpoint's secret in connections.{connection}.webhook_secrets and restart. If it is there, check this host's clock. " + thenCatchUp,
		dismissible: true,
	},
	Mismatched: {
		title:       "A store's deliveries do not match the connection",
		remedy:      "The log names what differs. Correct it in connections.{connection} or at the store, or correct this host's clock. " + thenReconcile + "If the deliveries were not meant for this server: " + orDismiss,
		dismissible: true,
	},
	BodyTooLarge: {
		title:       "Deliveries were too large",
		remedy:      "Raise max_body_bytes and restart. " + thenCatchUp,
		dismissible: true,
	},
	NotStored: {
		title:       "A delivery was not stored",
		remedy:      "The log has the cause, such as the database, or a store's keys that cannot be fetched. The provider's next try clears this alert. If it has given up, run paidup reconcile, and then: " + orDismiss,
		dismissible: true,
	},
	TokenRefused: {
		title:      "The API token or key is refused",
		remedy:     "For an app store, run paidup doctor, which says what its key lacks. Elsewhere, make a new token with the scopes that the provider's page lists, set connections.{connection}.api_token and restart.",
		needsToken: true,
	},
	RateLimited: {
		title:      "The provider's rate limit is reached",
		remedy:     "Paidup waits and tries again. If this lasts, lower connections.{connection}.api_requests_per_minute.",
		needsToken: true,
	},
	APIVersionGone: {
		title:      "The API version is gone",
		remedy:     "Check api_url, and remove connections.{connection}.api_version if it is set. Otherwise upgrade Paidup.",
		needsToken: true,
	},
	APIVersionEnding: {
		title:      "The API version is ending",
		remedy:     "Before then, remove connections.{connection}.api_version or set it to a current version. If it is not set, upgrade Paidup.",
		needsToken: true,
	},
	APIVersionReplaced: {
		title:       "Paidup is using a newer API version",
		remedy:      "Upgrade Paidup if there is a newer release. If not, check with paidup doctor that all still works, and then: " + orDismiss,
		dismissible: true,
		needsToken:  true,
	},
	EndpointDisabled: {
		title:        "The endpoint is disabled",
		remedy:       "Enable the endpoint at the provider, then run paidup reconcile: what happened meanwhile is never sent.",
		needsToken:   true,
		endedByEvent: true,
	},
	MissingWebhooks: {
		title:       "Webhooks went missing",
		remedy:      "Access is right again. At the provider, check the endpoint's URL and its other settings, and any delivery log. Then: " + orDismiss,
		dismissible: true,
	},
	RunIncomplete: {
		title:      "A reconciliation did not finish",
		remedy:     "Nothing unread was changed. Fix the cause if it is yours, and run paidup reconcile --connection {connection}.",
		needsToken: true,
	},
	TargetFailing: {
		title:  "Pushes are failing",
		remedy: "See paidup pushes list, and fix the target or pushes.{about}. It gets each subject's latest state when it answers again.",
	},
	NoticesFailing: {
		title:  "Notices are failing",
		remedy: "See paidup pushes list, and fix the target or pushes.{about}. When it answers again, it gets the last week's notices that are still true.",
	},
	ChannelFailing: {
		title:  "Notifications are failing",
		remedy: "See why with paidup notify list, fix that channel or its settings under [notify], and prove it with paidup notify test.",
	},
	MailFailing: {
		title:  "Mail is failing",
		remedy: "Check the mail service and the [mail] settings. Queued receipts go out when it works again; for refused ones, run paidup receipts retry --refused.",
	},
	MailMissing: {
		title:       "Mail to buyers waits, and mail is not set up",
		remedy:      "Put [mail] back and restart, and they go out. If they are not wanted: " + orDismiss,
		dismissible: true,
	},
	ReceiptUnknown: {
		title:       "A mail to a buyer may not have been sent",
		remedy:      "Look in the mail service's log. If it was not sent: paidup receipts retry {about}. If it was: " + orDismiss,
		dismissible: true,
	},
}
