package provider

import (
	"context"
	"time"
)

// LicenseLister shows the licence keys that the provider has issued. Each method returns a page, and
// the cursor of the next. The first has the cursor "", and the last returns it. A row may come twice.
type LicenseLister interface {
	LicenseKeys(ctx context.Context, cursor string) (keys []LicenseKey, next string, err error)
	// Activations may include those of keys that are not listed.
	Activations(ctx context.Context, cursor string) (activations []Activation, next string, err error)
}

// LicenseKey is a key as the provider has it.
type LicenseKey struct {
	// ID is no secret, and Key is.
	ID, Key string
	// OrderID names the order that it came with, which may be a subscription's first payment.
	OrderID string
	// Limit is how many activations it may have, and nil for any number. Activations is how many it has.
	Limit       *int64
	Activations int
	// ExpiresAt is zero where no date is set. A key can be Expired without one, as when its subscription ends.
	ExpiresAt         time.Time
	Expired, Disabled bool

	// Foreign marks a key of another store or of the other mode, of which only the ID is set.
	Foreign bool
	// Err says why the row could not be read. It does not spoil the others.
	Err error
}

// Activation is one use of a key.
type Activation struct {
	KeyID string
	// Device is the id that the buyer's program holds. Name is any text.
	Device, Name string
	CreatedAt    time.Time
}
