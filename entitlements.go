package paidup

import (
	"context"
	"time"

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
	// Plans are the plans held, sorted; the default plan only where there is no other but add-ons.
	Plans []string `json:"plans"`
	// Features has an entry for every declared feature, held or not.
	Features map[string]Entitlement `json:"features"`
}

// Entitlement is what a subject has of one feature.
type Entitlement struct {
	// Granted is true where the switch is on, or the limit is above zero.
	Granted bool `json:"granted"`
	// Limit is nil for a switch, and when unlimited.
	Limit     *int64 `json:"limit,omitempty"`
	Unlimited bool   `json:"unlimited,omitempty"`
	// Until is the end of a feature that was bought for a time, also once it has passed. It is
	// zero where anything else gives the feature without end.
	Until time.Time `json:"until,omitzero"`
}

func entitlementsOf(e entitlement.Entitlements) Entitlements {
	public := Entitlements{Subject: e.Subject, Version: e.Version, Plans: e.Plans}
	if e.Features != nil {
		public.Features = make(map[string]Entitlement, len(e.Features))
	}
	for name, f := range e.Features {
		public.Features[name] = Entitlement(f)
	}
	return public
}

// Has reports whether a switch is on, or a limit is above zero. It is false for
// an undeclared feature.
func (e Entitlements) Has(feature string) bool { return e.Features[feature].Granted }

// Allows reports whether the subject may have n of a limit in all: before adding
// a fourth project, ask about 4. It is false for a switch or an undeclared feature.
func (e Entitlements) Allows(feature string, n int64) bool {
	f := e.Features[feature]
	return f.Unlimited || f.Limit != nil && n <= *f.Limit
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
	return entitlementsOf(e), nil
}
