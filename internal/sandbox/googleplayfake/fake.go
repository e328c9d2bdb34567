// Package googleplayfake is Google Play's dialect of the books. One handler serves the Play
// Developer API, the endpoint that gives its access tokens, and the keys of Pub/Sub's push
// tokens. It shares no code with the adapter.
//
// Where Google's behaviour is not documented, the fake helps as little as it might: a replaced
// token reads as it last did until its own expiry, a refunded product still reads as purchased,
// and a second acknowledgement is an error.
package googleplayfake

import (
	"cmp"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const day = 24 * time.Hour

// App is what a seller chooses in Play Console and Pub/Sub. Each field has a default.
type App struct{ PackageName, PushAudience, PushServiceAccount string }

// Account is a books.Maker, for the default App.
func Account(opts books.Options) *books.Account { return App{}.Account(opts) }

// Account is a books.Maker.
func (app App) Account(opts books.Options) *books.Account { return app.New(opts).Account }

// New returns an account with the controls that only Google Play has.
func (app App) New(opts books.Options) *Play {
	app.PackageName = cmp.Or(app.PackageName, opts.PackageName, "com.example.app")
	app.PushAudience = cmp.Or(app.PushAudience, opts.PushAudience, "https://paidup.example.com/webhooks/android")
	app.PushServiceAccount = cmp.Or(app.PushServiceAccount, opts.PushServiceAccount, "push@example-project.iam.gserviceaccount.com")
	d := &dialect{
		App: app, setup: setup, answers: map[string]answer{},
		memory: memory{map[int]books.Subscription{}, map[int][]succession{}, map[string]acknowledgement{}},
	}
	d.setup.StoreKeys = app.keys
	return &Play{Account: books.New(d, opts), App: app, d: d}
}

func (app App) keys(apiURL string) config.Connection {
	apiURL = strings.TrimSuffix(apiURL, "/")
	return config.Connection{
		PackageName: app.PackageName, ServiceAccount: serviceAccount(apiURL + TokenPath),
		PushAudience: app.PushAudience, PushServiceAccount: app.PushServiceAccount, JWKSURL: apiURL + KeysPath,
	}
}

type dialect struct {
	App
	setup books.Setup
	memory
	// answers are by purchase token.
	answers   map[string]answer
	realMoney bool
	pageSize  int64
	push      pusher
}

var setup = books.Setup{
	Provider: "googleplay", Name: "Google Play", Token: "ya29.fake-google-play-access-token", Paths: []string{APIPath, TokenPath, KeysPath},
	Rules: books.Rules{
		Verbs: append([]books.Verb{books.OpenDispute}, announced...),
		Grace: 7 * day, Retries: 60 * day, OneItem: true, CancelsPastDue: true, DisputeRevokes: true,
	},
	Unannounced: []books.Verb{books.OpenDispute},
	// A notification holds no state.
	NeedsReads:         announced,
	TrialsLackQuantity: true,
	Unversioned:        true,
}

var announced = []books.Verb{
	books.Subscribe, books.Renew, books.FailRenewal, books.Decline, books.Hold, books.Recover, books.GiveUp,
	books.Cancel, books.Uncancel, books.Expire, books.Revoke, books.Reinstate,
	books.PauseLater, books.Suspend, books.Resume, books.ChangePlan, books.TopUp, books.RefundPayment,
	books.Buy, books.Clear, books.Bounce, books.RefundHalf, books.Refund, books.LoseDispute,
}

func (d *dialect) Setup() books.Setup { return d.setup }

func (*dialect) ID(kind books.Kind, r books.Record) string {
	switch kind {
	case books.OfProduct:
		return strings.ReplaceAll(r.ID, "-", "_")
	case books.OfSubscription:
		return PurchaseID(token(subscription, r, 0))
	default:
		return r.Serial
	}
}

func (*dialect) PaymentID(p books.Payment) string {
	if p.Cause == books.Buy {
		return PurchaseID(token(oneTime, p.Record, 0))
	}
	return orderID(p)
}

// Link is empty, since a store has no checkout or portal.
func (*dialect) Link(books.Kind, books.Record) string { return "" }

// Proof holds a subscription's newest token.
func (d *dialect) Proof(s books.State, purchase string) (books.Proof, bool) {
	if sub, ok := books.ByID(s.Subscriptions, purchase); ok {
		return books.Proof{PurchaseToken: d.newestToken(sub), ProductType: subscription}, true
	}
	if p, ok := books.ByID(s.Payments, purchase); ok && p.Cause == books.Buy {
		return books.Proof{PurchaseToken: token(oneTime, p.Record, 0), ProductType: oneTime}, true
	}
	return books.Proof{}, false
}
