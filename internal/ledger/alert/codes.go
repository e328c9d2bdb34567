package alert

import (
	"cmp"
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

	Unacknowledged  = "unacknowledged"
	PurchaseMissing = "purchase_missing"
	TermMissing     = "term_missing"

	FeaturesLost = "features_lost"
	CatalogKept  = "catalog_kept"
	WorkStalled  = "work_stalled"

	FailingEvents   = "failing_events"
	AbandonedEvents = "abandoned_events"
	ChatFormat      = "chat_format"
	WrongURL        = "wrong_url"
	BadSignature    = "bad_signature"
	Mismatched      = "mismatched_delivery"
	BodyTooLarge    = "body_too_large"
	NotStored       = "not_stored"

	TokenRefused       = "token_refused"
	RateLimited        = "rate_limited"
	APIVersionGone     = "api_version_gone"
	APIVersionEnding   = "api_version_ending"
	APIVersionReplaced = "api_version_replaced"
	EndpointDisabled   = "endpoint_disabled"
	MissingWebhooks    = "missing_webhooks"
	RunIncomplete      = "reconciliation_incomplete"

	TargetFailing  = "target_failing"
	NoticesFailing = "notices_failing"
	MailFailing    = "mail_failing"
	MailMissing    = "mail_missing"
	ReceiptUnknown = "receipt_unknown"
	ChannelFailing = "channel_failing"
)

// Codes returns the code of every kind of alert.
func Codes() []string { return slices.Sorted(maps.Keys(kinds)) }

// Title says in a few words what a code means. It also serves for one that only a newer replica knows.
func Title(code string) string { return cmp.Or(kinds[code].title, code) }

func (k kind) remedyFor(a Alert, about string) string {
	return strings.NewReplacer("{id}", a.ID, "{purchase}", a.Purchase, "{connection}", a.Connection, "{about}", about).Replace(k.remedy)
}
