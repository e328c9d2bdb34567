package books

import (
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
)

// Dialect is how one provider tells of its books. Its methods are called one at a
// time, under the account's lock.
type Dialect interface {
	Setup() Setup
	// ID returns the provider's id for a new object. A product's record has its Key as ID.
	ID(Kind, Record) string
	// PaymentID returns the id that Paidup knows a payment by.
	PaymentID(Payment) string
	// Link returns the path and query of a checkout's page, which starts "/checkout/",
	// or of a portal's, which starts "/portal".
	Link(Kind, Record) string
	// Tell sends the events of an occurrence, in order. The state is the one after it.
	Tell(Occurrence, State, Send)
	// Sign returns a delivery's headers. It must not use the webhook package, which
	// would agree with its own mistakes.
	Sign(e Event, to Endpoint, now time.Time) http.Header
	// Serve answers an API request from a state, which may lag, and acts at the desk.
	Serve(w http.ResponseWriter, r *http.Request, s State, desk *Desk)
	// Fail answers with a status, in the provider's form for it.
	Fail(w http.ResponseWriter, status int)
}

// Send queues an event. It calls write only if the endpoint wants that type.
type Send func(eventType string, write func(Record) Event)

// Kind is a kind of object that has ids.
type Kind string

// The kinds.
const (
	OfProduct      Kind = "product"
	OfCustomer     Kind = "customer"
	OfCheckout     Kind = "checkout"
	OfSubscription Kind = "subscription"
	OfPayment      Kind = "payment"
	OfRefund       Kind = "refund"
	OfDispute      Kind = "dispute"
	OfPortal       Kind = "portal"
	OfEndpoint     Kind = "endpoint"
	OfEvent        Kind = "event"
)

// SubjectKey is the metadata key that holds a Sale's subject.
const SubjectKey = "org_id"

// DiscountCode is the one code that every account has. It takes nothing off.
const DiscountCode = "LAUNCH"

// LinkSecret is in every link of a fake's that opens with no sign-in.
const LinkSecret = "5ec2e75ec2e75ec2e75ec2e7"

// Setup is how to connect to an account, and what to expect of it.
type Setup struct {
	// Provider is the configuration's word for it, and Name the one for people.
	Provider, Name         string
	Secret, Token, StoreID string
	// StoreKeys is set for an app store, whose dialect is a Store too. It returns a connection with
	// the keys that stand there in place of Secret and Token, given where the account's API is served.
	StoreKeys func(apiURL string) config.Connection
	// Paths begin every path that an app store serves, whose callers have no one token to be known by.
	Paths []string
	// BaseURL starts its links. It is empty where the API makes no checkouts.
	BaseURL string
	// Products holds the id that an offer names, by each Product's Key.
	Products map[string]string
	Rules

	// Unannounced lists the verbs for which no event is sent.
	Unannounced []Verb
	// NeedsReads lists the verbs whose events do not tell enough without the API.
	NeedsReads []Verb
	// OwnerOnlyInEvents is true where the API does not show a sale's metadata.
	OwnerOnlyInEvents bool
	// TrialsLackQuantity is true where a trial does not show its seats.
	TrialsLackQuantity bool
	// Unversioned is true where a read does not say when a subscription last changed.
	Unversioned bool
	// KeepsEvents is for how long an app store lists its past events. No store lists its purchases.
	KeepsEvents time.Duration
}

// Rules are how a provider's books differ from another's.
type Rules struct {
	// Verbs lists what can happen there.
	Verbs []Verb
	// Retries is how long a failed renewal is tried again, unless the seller chose otherwise.
	Retries time.Duration
	// Grace is for how much of that time the buyer keeps access, where the provider and not the seller decides that.
	Grace time.Duration
	// CheckoutLife is how long a checkout can be paid, and zero for ever.
	CheckoutLife time.Duration
	// VersionStep is the least time between two writes. With zero, those of one moment tie.
	VersionStep time.Duration

	// Imports is true where a Sale may have ImportedFrom.
	Imports bool
	// Shares is true where a Sale may be Shared.
	Shares bool
	// Tiers is true where a price may have them.
	Tiers bool
	// OneItem is true where a sale has just one.
	OneItem bool
	// NoSeats is true where only a Consumable has a quantity.
	NoSeats bool
	// ByPayment is true where a subscription is no more than its last payment. A change of plan
	// or a return then bills a whole new period, and a refund of that payment ends it.
	ByPayment bool
	// PricingBinds is true where a flat price has no quantity, and a subscription by the
	// seat or unit can move only to a price that counts the same.
	PricingBinds bool
	// BillsNewInterval is true where a change of interval is always billed at once.
	BillsNewInterval bool
	// CancelsPastDue is true where a subscription that is past due can be set to end.
	CancelsPastDue bool
	// DisputeRevokes is true where a dispute ends its subscription, whoever wins.
	DisputeRevokes bool
	// OneCustomerPerEmail is true where a buyer who types a customer's email is that customer.
	OneCustomerPerEmail bool
	// OneSubscriptionEach is true where a customer cannot Pay for a second one.
	OneSubscriptionEach bool
}
