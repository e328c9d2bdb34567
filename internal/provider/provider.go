// Package provider says what Paidup needs from a billing provider. A provider
// must verify and translate; what its API can do besides, it declares in
// Capabilities. Nothing outside this tree branches on a provider's name.
package provider

import (
	"context"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/core/billing"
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
	// Observation names the customer even in an ignored event, for erasure.
	Observation billing.Observation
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

// Provider is one connection's adapter.
type Provider struct {
	Receiver
	// Name, HideKeys and ReviewBuys are its Factory's.
	Name       string
	HideKeys   func(payload []byte) []byte
	ReviewBuys bool
	// Signer is nil where only the provider can sign a delivery.
	Signer Signer
	// ExternalIDs is true where a customer can hold the subject's id.
	ExternalIDs bool

	// Supported tells what needs a token from what cannot be done at all. Calls go
	// through API.
	Supported Capabilities
	// Authorized is true where the connection has credentials for the API.
	Authorized bool
	// RateLimit is the provider's own limit, in requests a minute.
	RateLimit int
}

// API returns the calls that the connection can make, which are none without credentials.
func (p Provider) API() Capabilities {
	if !p.Authorized {
		return Capabilities{}
	}
	return p.Supported
}

// Receiver is all that receiving needs.
type Receiver interface {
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

// Reader asks the provider about one object.
type Reader interface {
	// Readable lists the kinds that Read takes.
	Readable() []billing.Kind
	// Read returns an observation whose first copy is of ref.
	Read(ctx context.Context, ref billing.Ref) (billing.Observation, error)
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
	// Ahead is how much later than its signature the order is dated.
	Ahead time.Duration
}

// Signer makes the delivery that the provider would send for a made-up order.
// Its event id follows from the order's id and from whether it is refunded.
type Signer interface {
	SignOrder(order TestOrder, now time.Time) (Delivery, error)
}

// MaxIDBytes is the longest provider id or event type that is stored as it is.
const MaxIDBytes = 255

// ValidID reports whether a provider's id is fit to be a key in both databases,
// and to be printed.
func ValidID(id string) bool {
	return id != "" && len(id) <= MaxIDBytes && utf8.ValidString(id) && !strings.ContainsFunc(id, unicode.IsControl)
}
