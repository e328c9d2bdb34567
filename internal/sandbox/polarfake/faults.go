package polarfake

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// A Scope is the token's permission to use one part of the API.
type Scope string

// The scopes that the fake's routes need.
const (
	ReadSubscriptions     Scope = "subscriptions:read"
	ReadDiscounts         Scope = "discounts:read"
	ReadOrders            Scope = "orders:read"
	ReadDisputes          Scope = "disputes:read"
	ReadWebhooks          Scope = "webhooks:read"
	ReadProducts          Scope = "products:read"
	ReadOrganizations     Scope = "organizations:read"
	ReadMembers           Scope = "members:read"
	WriteSubscriptions    Scope = "subscriptions:write"
	WriteCheckouts        Scope = "checkouts:write" // reading them too
	WriteCustomerSessions Scope = "customer_sessions:write"
	WriteWebhooks         Scope = "webhooks:write"
)

type faults struct {
	lag, skew   time.Duration
	keepVersion bool

	nextCount, nextStatus int
	allStatus             int
	nextChange            *reply
	denied                []Scope
	retryAfter            time.Duration
	deprecated, sunset    time.Time
}

// SetLag makes the API a replica that shows each object as it was that long ago
// by the clock. An object younger than that is a 404, and absent from lists.
func (f *Fake) SetLag(lag time.Duration) { f.locked(func() { f.faults.lag = lag }) }

// SetSkew shifts the modified_at of later updates, and the timestamp of later
// events, as a server with a wrong clock would. Lowering it lets versions run
// backwards.
func (f *Fake) SetSkew(skew time.Duration) { f.locked(func() { f.faults.skew = skew }) }

// KeepNextVersion makes the next action that writes anything leave modified_at
// as it is, so that two different states share a version.
func (f *Fake) KeepNextVersion() { f.locked(func() { f.faults.keepVersion = true }) }

// FailNext answers the next n API calls with a status, in Polar's form for it:
// 429 has Retry-After and no body, 401 is invalid_token, 403 is
// insufficient_scope, 404 is that of a removed API version, and any other is
// plain text.
func (f *Fake) FailNext(n, status int) {
	f.locked(func() { f.faults.nextCount, f.faults.nextStatus = n, status })
}

// FailAll is [Fake.FailNext] for every call until [Fake.Heal].
func (f *Fake) FailAll(status int) { f.locked(func() { f.faults.allStatus = status }) }

// Deny takes scopes from the token until [Fake.Heal], so that only their routes
// answer 403.
func (f *Fake) Deny(scopes ...Scope) {
	f.locked(func() { f.faults.denied = slices.Concat(f.faults.denied, scopes) })
}

// RefuseNextChange answers the next valid PATCH of a subscription with an error
// whose cause the fake does not model, such as 402 "PaymentFailed", 409
// "SubscriptionLocked" or 400 "SeatsAlreadyAssigned". Nothing changes.
func (f *Fake) RefuseNextChange(status int, errorName string) {
	f.locked(func() { f.faults.nextChange = new(failure(status, errorName, "The subscription was not changed.")) })
}

// Heal ends FailNext, FailAll, Deny and RefuseNextChange. Lag and skew stay until
// they are set to zero.
func (f *Fake) Heal() {
	f.locked(func() { f.faults.nextCount, f.faults.allStatus, f.faults.denied, f.faults.nextChange = 0, 0, nil, nil })
}

// SetRetryAfter sets the wait that a 429 asks for, in whole seconds. The default
// is one.
func (f *Fake) SetRetryAfter(wait time.Duration) { f.locked(func() { f.faults.retryAfter = wait }) }

// Deprecate adds the headers Deprecation (RFC 9745) and Sunset (RFC 8594) to the
// API's answers. A zero time leaves its header out.
func (f *Fake) Deprecate(since, sunset time.Time) {
	f.locked(func() { f.faults.deprecated, f.faults.sunset = since, sunset })
}

// Calls counts the API requests so far, failed ones included, whose path starts
// with prefix.
func (f *Fake) Calls(prefix string) (n int) {
	f.locked(func() {
		for path, count := range f.calls {
			if strings.HasPrefix(path, prefix) {
				n += count
			}
		}
	})
	return n
}

// injected returns the failure that this call is due, if any.
func (fs *faults) injected() (reply, bool) {
	status := fs.allStatus
	if fs.nextCount > 0 {
		fs.nextCount--
		status = fs.nextStatus
	}
	switch status {
	case http.StatusUnauthorized:
		return invalidToken, true
	case http.StatusForbidden:
		return insufficientScope, true
	case http.StatusNotFound:
		return unknownRoute, true
	default:
		return reply{status: status}, status != 0
	}
}
