package provider

import (
	"context"
	"errors"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
)

// Store is what an app store has in place of checkouts, a portal and changes.
type Store interface {
	// Submit checks what an app has handed in. It refuses with a fault, or a failed call.
	Submit(ctx context.Context, s Submission) (Submitted, error)
	// ManageURL returns where a buyer changes or cancels a subscription. product may be empty.
	ManageURL(product string) string
}

// Submission is a buyer's proof of a purchase, from their device.
type Submission struct {
	SignedTransaction string `json:"signed_transaction,omitempty" doc:"For the App Store: the transaction's jwsRepresentation."`
	PurchaseToken     string `json:"purchase_token,omitempty" doc:"For Google Play, together with product_type."`
	ProductType       string `json:"product_type,omitempty" doc:"For Google Play: subscription or one_time."`
}

// Submitted is what a submission shows.
type Submitted struct {
	// Proof has a state only where the proof itself shows one, which may be out of date.
	Proof billing.Copy
	// Read is the store's answer about it. It is empty where there was none, and Proof can do without.
	Read billing.Observation
}

// InvalidProof returns the fault of a submission that proves nothing.
func InvalidProof(format string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_proof", format, args...)
}

// ErrRealPurchase refuses the submission of one to a sandbox.
var ErrRealPurchase = fault.New(fault.Conflict, "other_mode", "the purchase was made with real money, and this connection is a sandbox; submit it to the live one")

// Acknowledger tells a store that a buyer got what they paid for, without which it refunds them.
type Acknowledger interface {
	Acknowledge(ctx context.Context, o *billing.Object) error
}

// Records is what an adapter may ask of the database.
type Records interface {
	// Handle returns the one that came with an object's copies, or "".
	Handle(ctx context.Context, ref billing.Ref) (string, error)
	// Now is the time by which purchases are judged, which the emulator can move.
	Now() time.Time
}

// Unverified is a store's delivery that failed one step of its check.
type Unverified struct {
	// Step is one word for the log, and Cause holds nothing of the delivery.
	Step, Cause string
	// Genuine marks one that the store did sign, for another app, account or time than this connection expects.
	Genuine bool
}

func (e *Unverified) Error() string { return e.Cause }

// ErrCannotVerify marks a delivery that could not be checked just now, and should come again.
var ErrCannotVerify = errors.New("the provider's keys could not be fetched, and none is known yet")

// Setting is a key that a connection needs, with where to find its value.
type Setting struct{ Key, Value, Remedy string }

// CheckStore refuses the settings of an app store that lack a needed key, or ask for what no store has.
func CheckStore(s Settings, needed ...Setting) error {
	for _, n := range needed {
		if n.Value == "" && !s.WithoutSecrets {
			return &SettingError{Key: n.Key, Message: "is missing; " + n.Remedy}
		}
	}
	switch {
	case s.Receipts:
		return &SettingError{Key: "receipts", Message: "is not a setting for an app store, which sends its own and tells no address; remove the key"}
	case s.SubjectMetadataKey != "":
		return &SettingError{Key: "subject_metadata_key", Message: "is not a setting for an app store, where a store token names the subject; remove the key"}
	}
	return nil
}

// overlap is how far a listing by time goes back into the last one's, for what the store listed late.
const overlap = time.Hour

// From returns where a listing by time begins, at a store that keeps it for so long.
func (s Scope) From(kept time.Duration) time.Time {
	oldest := s.Began.Add(overlap - kept)
	if since := s.Since.Add(-overlap); since.After(oldest) {
		return since
	}
	return oldest
}

// Millis returns a time that is given in Unix milliseconds. Zero means none.
func Millis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}
