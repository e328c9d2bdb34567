// Package appstorefake is the App Store's dialect of the books: Server Notifications V2
// and the App Store Server API. It shares no code with the adapter, and signs with a
// chain of its own.
//
// The app has a billing grace period. A purchase's id is its originalTransactionId,
// which for a subscription is also the id of its first payment.
package appstorefake

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// What an account is known by. books.Options may name another bundle.
const (
	BundleID   = "com.example.app"
	AppAppleID = 1234567890
	IssuerID   = "00000000-0000-4000-8000-00000000a991"
	KeyID      = "FAKEKEY123"
)

// The environments.
const (
	Sandbox    = "Sandbox"
	Production = "Production"
)

const day = 24 * time.Hour

// Fake is an account, with what only the App Store has.
type Fake struct {
	*books.Account
	dialect *dialect
}

// Account is a books.Maker.
func Account(opts books.Options) *books.Account { return New(opts, Sandbox).Account }

// New returns an account in one of the environments.
func New(opts books.Options, environment string) Fake {
	d := &dialect{bundleID: cmp.Or(opts.BundleID, BundleID), environment: environment, seed: opts.Seed, realNow: opts.RealNow}
	if d.realNow == nil {
		d.realNow = opts.Now
	}
	if d.realNow == nil {
		d.realNow = time.Now
	}
	return Fake{books.New(d, opts), d}
}

type dialect struct {
	bundleID, environment string
	seed                  uint64
	realNow               func() time.Time
	// history holds every notification, sent or not, oldest first. They are signed when they are asked for.
	history []Notification
}

var rules = books.Rules{
	Verbs: []books.Verb{
		books.Subscribe, books.Buy, books.Renew, books.FailRenewal, books.Expire, books.ChangePlan, books.Decline,
		books.Hold, books.Recover, books.GiveUp, books.Cancel, books.Uncancel, books.Revoke, books.Reinstate,
		books.RefundPayment, books.Refund, books.FailRefund,
	},
	Retries: 60 * day, Grace: 16 * day, VersionStep: time.Millisecond,
	Shares: true, OneItem: true, NoSeats: true, ByPayment: true,
}

func (d *dialect) Setup() books.Setup {
	return books.Setup{
		Provider: "appstore", Name: "App Store", StoreKeys: d.keys, Paths: []string{"/inApps/"}, Rules: rules, Unversioned: true,
		KeepsEvents: time.Duration(keptDays[d.environment]) * day,
		// Only a read can undo a refund.
		NeedsReads: []books.Verb{books.FailRefund},
	}
}

func (d *dialect) keys(apiURL string) config.Connection {
	return config.Connection{
		Provider: "appstore", APIURL: apiURL, BundleID: d.bundleID, AppID: d.appAppleID(),
		IssuerID: IssuerID, KeyID: KeyID, PrivateKey: privateKeyPEM(), RootCertificate: RootPEM(),
	}
}

// appAppleID is zero in the sandbox, whose payloads have none.
func (d *dialect) appAppleID() int64 {
	if d.environment == Production {
		return AppAppleID
	}
	return 0
}

// series holds the first digit of each kind's ids. Other kinds are never shown.
var series = map[books.Kind]int{books.OfSubscription: 1, books.OfPayment: 2, books.OfCustomer: 7}

func (d *dialect) ID(kind books.Kind, r books.Record) string {
	if kind == books.OfProduct {
		return strings.ReplaceAll(r.ID, "-", "_")
	}
	return books.ID(fmt.Sprintf("%d%07d", series[kind], d.seed), r.N)
}

func (*dialect) PaymentID(p books.Payment) string {
	if p.Cause == books.Subscribe {
		return p.Subscription.ID
	}
	return p.ID
}

// Link is empty, since there is no checkout or portal.
func (*dialect) Link(books.Kind, books.Record) string { return "" }

// Sign adds nothing, since the signature is in the body.
func (*dialect) Sign(books.Event, books.Endpoint, time.Time) http.Header { return http.Header{} }

func (d *dialect) Proof(s books.State, purchase string) (books.Proof, bool) {
	n, ok := d.snapshot(s, purchase)
	if !ok {
		return books.Proof{}, false
	}
	return books.Proof{SignedTransaction: usual().Sign(n.Transaction)}, true
}

// Snapshot returns a notification of a purchase as it is now, for a test to change and sign.
// It has no Type, and an id of its own for each name. It panics if there is no such purchase.
func (f Fake) Snapshot(purchase, name string) (n Notification) {
	ok := false
	f.Locked(func(d *books.Desk) { n, ok = f.dialect.snapshot(d.State, purchase) })
	if !ok {
		panic("appstorefake: there is no purchase " + purchase)
	}
	n.UUID = f.dialect.uuid(purchase, name)
	return n
}
