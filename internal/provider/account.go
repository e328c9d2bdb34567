package provider

import (
	"context"
	"fmt"
	"time"

	"github.com/paidup-dev/paidup/internal/core/pricing"
)

// ProductLister shows what the account sells.
type ProductLister interface {
	// Products includes those that can no longer be sold.
	Products(ctx context.Context) ([]Product, error)
}

// Product is something that an offer can name.
type Product struct {
	ID, Name string
	// Group is set where ID is a price's, and is its product's id. An offer may name
	// that too, although it cannot be checked out.
	Group    string
	Interval Interval
	// NotOnSale says why it cannot be checked out, such as "archived", or is empty.
	NotOnSale string
	// Public marks a product that the provider's own pages offer to buyers.
	Public bool
	// Prices has one entry for each currency.
	Prices []pricing.Price
	// Packaged marks a price whose rate is for several units, which Prices do not show.
	Packaged bool
	// PriceErr says why Prices is empty, where they could not be read.
	PriceErr error
	// Findings count only for a product that is sold. Each Cause continues "Product X …".
	Findings []Finding
}

// Counted reports whether a purchase of the product has seats or units.
func (p Product) Counted() bool {
	for _, price := range p.Prices {
		if !price.Counted() {
			return false
		}
	}
	return len(p.Prices) > 0
}

// Interval is how often a product is billed. The zero Interval is one-time.
type Interval struct {
	Count int
	// Unit is "day", "week", "month" or "year".
	Unit string
}

// Offer returns the name of the offer that means this interval, or "".
func (i Interval) Offer() string {
	switch i {
	case Interval{}:
		return "once"
	case Interval{1, "month"}:
		return "monthly"
	case Interval{1, "year"}, Interval{12, "month"}:
		return "yearly"
	}
	return ""
}

func (i Interval) String() string {
	switch i.Count {
	case 0:
		return "once"
	case 1:
		return "every " + i.Unit
	}
	return fmt.Sprintf("every %d %ss", i.Count, i.Unit)
}

// Registrar sets up the provider's webhook endpoint.
type Registrar interface {
	// Register returns the endpoint for a URL, and creates it only if there is none.
	Register(ctx context.Context, url string) (Registration, error)
}

// Registration is an endpoint with its secret.
type Registration struct {
	// Secret is empty for one that existed, where the provider shows a secret only once.
	ID, Secret string
	// Existed marks an endpoint that was found, and left as it was.
	Existed bool
}

// Auditor shows how the account is set up. None of its calls changes anything.
type Auditor interface {
	// Ping makes one call, and succeeds if the token is valid, whatever its scopes.
	Ping(ctx context.Context) (Pong, error)
	// Permissions tries each scope that Paidup uses.
	Permissions(ctx context.Context) []Permission
	// AllEndpoints includes those that deliver to other software.
	AllEndpoints(ctx context.Context) ([]EndpointSetup, error)
}

// PolicyReader shows how the account treats subscriptions.
type PolicyReader interface {
	Policy(ctx context.Context) (Policy, error)
}

// DeliveryLog shows what became of deliveries.
type DeliveryLog interface {
	// Attempts returns an endpoint's latest deliveries since a time, newest first.
	Attempts(ctx context.Context, endpointID string, since time.Time) ([]Attempt, error)
}

// SettingsChecker knows of dangerous settings that are its provider's alone.
type SettingsChecker interface {
	Findings(ctx context.Context) ([]Finding, error)
}

// Voucher is a SettingsChecker that can say what it has shown.
type Voucher interface {
	// Passed returns what has happened when Findings gives neither a finding nor an error.
	Passed() []string
}

// Finding is a dangerous setting, in doctor's terms. It holds no secret.
type Finding struct {
	// Problem marks what loses money or access; anything else is a warning.
	Problem             bool
	Code, Cause, Remedy string
}

// Pong is what the provider says about itself. A time that it omits is zero.
type Pong struct {
	Sandbox bool
	// Now is the provider's clock.
	Now time.Time
	// Sunset and Deprecated tell of the end of an API version that Paidup would not outlive.
	Sunset     time.Time
	Deprecated bool
	// Replacement is the API version that stands in for one that is gone, or "".
	Replacement string
}

// Purpose is what Paidup needs a scope for.
type Purpose string

// The purposes.
const (
	ForAccess  Purpose = "access"
	ForSelling Purpose = "selling"
	ForAudit   Purpose = "audit"
)

// Permission is the result of trying one scope.
type Permission struct {
	Scope   string
	Purpose Purpose
	// Err is nil where the token has the scope. Only the cause ScopeMissing shows
	// that it does not.
	Err error
}

// Policy is how the account treats subscriptions.
type Policy struct {
	// BenefitGraceDays is how long the provider's own benefits outlast a failed renewal.
	BenefitGraceDays      int
	MultipleSubscriptions bool
	// Proration is the provider's word for how a change is billed.
	Proration             string
	ProratesOnNextInvoice bool
}

// EndpointSetup is an endpoint in full, except for its secret and the rest of
// its URL, which can be a secret too.
type EndpointSetup struct {
	Endpoint
	Host string
	// Ours marks one that delivers to this connection, as far as can be told.
	Ours bool
	// WrongSecret stays false where the API does not show secrets.
	WrongSecret bool
	// PathMatches marks a URL that ends in this connection's route.
	PathMatches bool
	// WrongFormat names a format that Paidup cannot read, or is empty.
	WrongFormat string
	// MissingEvents are needed for correct access, and are not sent.
	MissingEvents []string
	// Findings count only for an endpoint of ours. Each Cause continues "Endpoint X …".
	Findings []Finding
}

// StatusNotShown is the Status of an Attempt where the provider's log has none.
const StatusNotShown = -1

// Attempt is one delivery, as the provider logged it.
type Attempt struct {
	At        time.Time
	Succeeded bool
	// Status is zero where no answer came.
	Status int
	// Recovered marks a failure whose event got through later.
	Recovered bool
}
