package paidup

import (
	"context"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// ErrInvalidSubject is wrapped by the error for an id that no subject can have.
// A subject id is 1 to 255 bytes of UTF-8 with no control characters, and is not
// "." or "..".
var ErrInvalidSubject = billing.ErrInvalidSubject

// Entitlements are a subject's features at one moment. Their JSON is that of the
// HTTP API.
type Entitlements struct {
	// Subject is the application's own id for a user, a team or a licence.
	Subject string `json:"subject"`
	// Version rises with every change, and is 0 for a subject never seen. It is 0 too
	// for a change that cannot be recorded yet, as on a full disk.
	Version int64 `json:"version"`
	// Plans are the plans held, sorted; the default plan only where there is no other.
	Plans []string `json:"plans"`
	// Features has an entry for every declared feature, held or not.
	Features map[string]Entitlement `json:"features"`
}

// Entitlement is what a subject has of one feature.
//
//	Granted   bool   // the switch is on, or the limit is above zero
//	Limit     *int64 // nil for a switch, and when unlimited
//	Unlimited bool
type Entitlement = entitlement.Entitlement

// Has reports whether a switch is on, or a limit is above zero. It is false for
// an undeclared feature.
func (e Entitlements) Has(feature string) bool { return entitlement.Entitlements(e).Has(feature) }

// Allows reports whether the subject may have n of a limit in all: before adding
// a fourth project, ask about 4. It is false for a switch or an undeclared feature.
func (e Entitlements) Allows(feature string, n int64) bool {
	return entitlement.Entitlements(e).Allows(feature, n)
}

// Entitlements returns what a subject has paid for, right now. It reads the
// database and asks no provider. A subject never seen has the default plan.
//
// An error means that the answer is unknown, never that the subject has not paid.
func (p *Paidup) Entitlements(ctx context.Context, subject string) (Entitlements, error) {
	e, err := p.app.Ledger.Entitlements(ctx, subject)
	if err != nil {
		return Entitlements{}, err
	}
	return Entitlements(e), nil
}
