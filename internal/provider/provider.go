// Package provider says what Paidup needs from a billing provider. A provider
// must verify and translate; everything else is a small optional interface,
// found by type assertion. Nothing outside this tree branches on a provider's name.
package provider

import (
	"context"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
)

// Delivery is one HTTP request from a provider.
type Delivery struct {
	// Header is nil when a stored payload is translated again.
	Header http.Header
	Body   []byte
}

// Event is a delivery in Paidup's words.
type Event struct {
	// ID is the provider's id for the event, or empty where it gives none.
	ID   string
	Type string
	// Sent is the event's own time, where that is not its object's version too.
	Sent time.Time
	// Sighting names the customer even in an ignored event, for erasure.
	Sighting billing.Sighting
	// Note says why the event will never apply, and is empty where it does.
	Note string
	// WrongFormat marks a body meant for a chat program, not for Paidup.
	WrongFormat bool
}

// NoteIrrelevant is the Note of an event whose type Paidup has no use for.
const NoteIrrelevant = "this type of event does not affect access"

// NoteOtherMode is the Note of an event whose mode is not the connection's.
func NoteOtherMode(live bool) string {
	if live {
		return "the event is of test mode, and this connection is live"
	}
	return "the event is of live mode, and this connection is a sandbox"
}

// Provider is all that receiving needs.
type Provider interface {
	Traits() Traits
	// Verify checks the raw bytes. Its error names the step that failed, and
	// holds no secret, signature or body.
	Verify(ctx context.Context, d Delivery, now time.Time) error
	// Translate is pure. With an error, which means that an upgrade may be able
	// to repair the event, it still returns as much as it could read.
	Translate(d Delivery) (Event, error)
	// Strip returns a payload that translates the same but holds no personal
	// details, or nil where that cannot be done.
	Strip(payload []byte) []byte
}

// Traits are how a provider differs from others, beyond the interfaces it has.
type Traits struct {
	// Name is for people, such as "Lemon Squeezy".
	Name string
	// WithToken is a nil pointer of the type that a connection with an API token is.
	// It tells what needs a token from what cannot be done at all.
	WithToken Provider
	// ExternalIDs is true where a customer can hold the subject's id.
	ExternalIDs bool
	// Quotes is true where Product.Prices is exact enough to quote from.
	Quotes bool
}

// As returns a connection's provider as one of the optional interfaces, or a fault
// that says why it cannot do what "to" names.
func As[T any](p Provider, connection, to string) (T, error) {
	able, ok := p.(T)
	if ok {
		return able, nil
	}
	if _, could := p.Traits().WithToken.(T); could {
		return able, fault.New(fault.Conflict, "no_api_token", "connection %q cannot %s; set its api_token", connection, to)
	}
	return able, Unsupported(p, connection, to)
}

// Unsupported is the fault for what Paidup does not do with a provider.
func Unsupported(p Provider, connection, to string) error {
	name := p.Traits().Name
	return fault.New(fault.Conflict, "provider_unsupported",
		"connection %q cannot %s: Paidup does not do that with %s; use %s's own dashboard, or another connection", connection, to, name, name)
}

// Reader asks the provider about one object.
type Reader interface {
	// Readable lists the kinds that Read takes.
	Readable() []billing.Kind
	// Read returns a sighting whose first copy is of ref.
	Read(ctx context.Context, ref billing.Ref) (billing.Sighting, error)
}

// TestAmount is the price of a made-up order, in US cents.
const TestAmount = 1000

// TestOrder is a made-up one-time order.
type TestOrder struct {
	ID, CustomerID string
	Subject        string
	Product        string
	Quantity       int64
	Email          string
	Refunded       bool
}

// Signer makes the delivery that the provider would send for a made-up order.
// Its event id follows from the order's id and from whether it is refunded.
type Signer interface {
	SignOrder(order TestOrder, now time.Time) (Delivery, error)
}

// Settings are a connection's, with secrets resolved.
type Settings struct {
	// Connection is the name in the webhook route.
	Connection string
	Live       bool
	// WebhookSecrets is empty for a command that only translates stored payloads.
	WebhookSecrets     []string
	SubjectMetadataKey string
	// StoreID is for a provider whose token and secret can cover several stores.
	StoreID string

	APIToken, APIURL, APIVersion string
	// Gate rations the API calls.
	Gate Gate
	// Transport carries the API calls; nil means the default.
	Transport http.RoundTripper
}

// Factory makes the connections of one provider.
type Factory struct {
	// New returns a Provider that is a Reader only where there is an API token.
	New func(Settings) (Provider, error)
	// RateLimit is the provider's own limit, in requests a minute.
	RateLimit func(live bool) int
	// Stores is true where a connection takes a store_id.
	Stores bool
}

// SettingError is a Factory's refusal of one of a connection's keys.
type SettingError struct{ Key, Message string }

func (e *SettingError) Error() string { return e.Key + ": " + e.Message }

// MaxIDBytes is the longest provider id or event type that is stored as it is.
const MaxIDBytes = 255

// ValidID reports whether a provider's id is fit to be a key in both databases,
// and to be printed.
func ValidID(id string) bool {
	return id != "" && len(id) <= MaxIDBytes && utf8.ValidString(id) && !strings.ContainsFunc(id, unicode.IsControl)
}
