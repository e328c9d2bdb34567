// Package polarfake is Polar's dialect of the books, for one organization. It follows
// Polar's published source and OpenAPI document, and shares no code with the adapter.
package polarfake

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// currentVersion is what a call without Polar-Version is answered in, and a new
// endpoint's version, unless Settings name others.
const currentVersion = "2027-01"

// Settings are how an organization, its token and Polar itself differ from the usual.
type Settings struct {
	// GraceDays is benefit_revocation_grace_period. As at Polar, it never touches a subscription.
	GraceDays int
	// AllowMultipleSubscriptions lets a customer pay for a second one.
	AllowMultipleSubscriptions bool
	// Proration applies to a change through the API that names none.
	Proration books.Proration
	// WholeKey signs with the secret's own bytes, as for those from before September 2026.
	// A secret that is no Standard Webhooks key always signs so.
	WholeKey bool
	// Live leaves out the header that marks the sandbox's answers.
	Live bool

	// Denied are the scopes that the token lacks.
	Denied []Scope
	// Versions are those of the API, of which the last is current.
	Versions []string
	// Deprecated and Sunset are sent in the headers of RFC 9745 and RFC 8594, unless they are zero.
	Deprecated, Sunset time.Time

	nextChange *reply
}

// Fake is an account, with what only Polar has.
type Fake struct {
	*books.Account
	// API is the account's, behind faults.
	API     *books.Faults
	dialect *dialect
}

type dialect struct {
	Settings
	routes *http.ServeMux
	// invoiced holds the orders whose invoice has been asked for.
	invoiced map[string]bool
}

// New returns an organization. Without an EndpointURL, the first endpoint that the API
// makes is the one that gets events.
func New(opts books.Options) *Fake {
	d := &dialect{Settings: Settings{GraceDays: 14, AllowMultipleSubscriptions: true, Versions: []string{"2026-04", "2026-10", currentVersion}}, routes: routes()}
	d.invoiced = map[string]bool{}
	// Polar's retries are not the seller's to choose.
	opts.GivesUp = true
	account := books.New(d, opts)
	return &Fake{account, books.NewFaults(account), d}
}

// Account is a books.Maker.
func Account(opts books.Options) *books.Account {
	opts.EndpointURL = cmp.Or(opts.EndpointURL, "https://billing.example.com/webhooks/polar")
	return New(opts).Account
}

// Set changes the settings.
func (f *Fake) Set(change func(*Settings)) {
	f.Locked(func(*books.Desk) { change(&f.dialect.Settings) })
}

// Deny sets the scopes that the token lacks.
func (f *Fake) Deny(scopes ...Scope) { f.Set(func(s *Settings) { s.Denied = scopes }) }

// ServeVersions makes these the only API versions, as Polar's release does each quarter.
// Endpoints keep theirs.
func (f *Fake) ServeVersions(versions ...string) { f.Set(func(s *Settings) { s.Versions = versions }) }

// Deprecate has the API's answers say that their version is going.
func (f *Fake) Deprecate(since, sunset time.Time) {
	f.Set(func(s *Settings) { s.Deprecated, s.Sunset = since, sunset })
}

// RefuseNextChange answers the next valid PATCH of a subscription with an error whose
// cause the books do not hold, such as 409 "SubscriptionLocked".
func (f *Fake) RefuseNextChange(status int, errorName string) {
	f.Set(func(s *Settings) { s.nextChange = new(failure(status, errorName, "The subscription was not changed.")) })
}

var setup = books.Setup{
	Provider: "polar", Name: "Polar", Secret: secretOf("first"), Token: "polar_oat_fake", BaseURL: "https://polar.invalid",
	Rules: books.Rules{
		Verbs: []books.Verb{
			books.Subscribe, books.Buy, books.Renew, books.FailRenewal, books.Expire, books.Suspend, books.ChangeSeats, books.ChangePlan, books.Decline,
			books.Recover, books.GiveUp, books.Cancel, books.Uncancel, books.Revoke, books.Reinstate, books.PauseLater, books.Resume,
			books.ExtendTrial, books.EndTrial, books.Reactivate, books.RefundPayment, books.Link,
			books.RefundHalf, books.Refund, books.FailRefund, books.OpenDispute, books.WinDispute, books.LoseDispute,
		},
		Retries: 21 * 24 * time.Hour, CheckoutLife: 24 * time.Hour,
		// That leaves room for the steps of one occurrence, a microsecond apart.
		VersionStep: 50 * time.Microsecond,
		Imports:     true, Tiers: true, OneItem: true, PricingBinds: true, BillsNewInterval: true,
		CancelsPastDue: true, DisputeRevokes: true, OneCustomerPerEmail: true,
	},
	Unannounced: []books.Verb{books.OpenDispute, books.WinDispute, books.LoseDispute},
	NeedsReads:  []books.Verb{books.FailRefund},
}

func (d *dialect) Setup() books.Setup {
	s := setup
	s.OneSubscriptionEach = !d.AllowMultipleSubscriptions
	return s
}

// ID takes a product's Key as it is, though Polar's ids are all UUIDs.
func (*dialect) ID(kind books.Kind, r books.Record) string {
	id := uuidOf(string(kind), r.Serial)
	return cmp.Or(r.ID, id[:len(id)-len(books.ID("", r.N))]+books.ID("", r.N))
}

func (*dialect) PaymentID(p books.Payment) string { return p.ID }

func (*dialect) Link(kind books.Kind, r books.Record) string {
	if kind == books.OfPortal {
		return "/portal?customer_session_token=" + portalToken(r)
	}
	return "/checkout/" + clientSecret(r)
}

func portalToken(r books.Record) string  { return "polar_cst_" + uuidOf("token", r.ID) }
func clientSecret(r books.Record) string { return "polar_c_" + r.ID }

func secretOf(name string) string {
	sum := sha256.Sum256([]byte(name))
	return "whsec_" + base64.StdEncoding.EncodeToString(sum[:])
}

// standardKey returns the key that a secret of Polar's present kind stands for.
func standardKey(secret string) (key []byte, ok bool) {
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	return key, prefixed && err == nil && len(key) >= 24
}

func (d *dialect) Sign(e books.Event, to books.Endpoint, now time.Time) http.Header {
	key, ok := standardKey(to.Secret)
	if !ok || d.WholeKey {
		key = []byte(to.Secret)
	}
	at, mac := strconv.FormatInt(now.Unix(), 10), hmac.New(sha256.New, key)
	mac.Write([]byte(e.ID + "." + at + "."))
	mac.Write(e.Body)
	return http.Header{
		"Webhook-Id": {e.ID}, "Webhook-Timestamp": {at}, "Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
		"User-Agent": {"polar.sh webhooks"}, "Webhook-Api-Version": {versionOf(to)},
	}
}
