// Package api serves Paidup's HTTP routes, and the OpenAPI document that
// describes them. It holds no rules of its own.
package api

import (
	"log/slog"
	"net/http"
	"net/netip"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/intake/clock"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/ops/keys"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/ops/owners"
	"github.com/paidup-dev/paidup/internal/ops/storefront"
	"github.com/paidup-dev/paidup/internal/outbound/notify"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/outbound/receipt"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
	"github.com/paidup-dev/paidup/internal/web/guard"
)

// Operations are what can be asked of Paidup. The routes, the console and the
// commands all call these, so none has rules of its own.
type Operations struct {
	Ledger     *ledger.Ledger
	Inbox      *inbox.Inbox
	Clock      clock.Mover
	Alerts     alert.Alerts
	Reconciler *reconcile.Reconciler
	Grants     grant.Grants
	Owners     owners.Owners
	Pushes     push.Pushes
	Receipts   receipt.Receipts
	Shop       *checkout.Shop
	Storefront storefront.Storefront
	Explainer  explain.Explainer
	Overseer   overview.Overseer
	Channels   notify.Channels
	KeyUses    *keys.Uses
	Usage      usage.Usage
	Licenses   usage.Licenses
}

// Options are what the routes serve.
type Options struct {
	Operations
	DB      *store.DB
	Metrics *overview.Metrics

	Keys         []Key
	MaxBodyBytes int64
	// Rations are those of licence keys, by the address that Proxies lead to.
	Rations *guard.Keys
	Proxies []netip.Prefix
	// Log must ration its warnings, since any stranger can cause one.
	Log *slog.Logger
	// Stopping is closed when the server stops, which ends the long polls.
	Stopping <-chan struct{}
}

type server struct {
	Options
	mux   *http.ServeMux
	huma  huma.API
	keys  keyring
	slots slots
}

// New returns the handler of all routes.
func New(opts Options) http.Handler {
	s := &server{Options: opts, mux: http.NewServeMux(), keys: newKeyring(opts.Keys), slots: newSlots(opts.MaxBodyBytes)}
	s.huma = humago.New(s.mux, huma.Config{
		OpenAPI:       newDocument(),
		Formats:       map[string]huma.Format{"application/json": jsonFormat, "json": jsonFormat},
		DefaultFormat: "application/json",
		Transformers:  []huma.Transformer{asProblem},
	})
	s.webhookRoutes()
	s.clockRoute()
	s.entitlementRoutes()
	s.subjectRoutes()
	s.explainRoutes()
	s.feedRoute()
	s.ofrepRoutes()
	s.checkoutRoutes()
	s.trialRoute()
	s.billingRoutes()
	s.holderRoutes()
	s.meterRoutes()
	s.licenseKeyRoutes()
	s.programRoutes()
	s.grantRoutes()
	s.pushRoutes()
	s.receiptRoutes()
	s.eventRoutes()
	s.repairRoutes()
	s.alertRoutes()
	s.channelRoutes()
	s.keysRoute()
	s.correctionRoutes()
	s.reconciliationRoutes()
	s.overviewRoute()
	s.statsRoutes()
	s.healthRoutes()
	s.metricsRoute()
	s.openAPIRoute()
	s.mux.HandleFunc("/", s.noRoute)
	return s
}
