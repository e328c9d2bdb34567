package app

import (
	"cmp"
	"time"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/intake/budget"
	"github.com/paidup-dev/paidup/internal/intake/clock"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/jobs"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/ops/keys"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/ops/owners"
	"github.com/paidup-dev/paidup/internal/ops/storefront"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/outbound/receipt"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/usage"
	"github.com/paidup-dev/paidup/internal/web/guard"
)

// readsAtOnce keeps up with any provider's rate limit at a second a call.
const readsAtOnce = 8

func (a *App) wire(opts Options) {
	providers := map[string]provider.Provider{}
	settings := map[string]ledger.Connection{}
	reconciled := map[string]reconcile.Connection{}
	tokens := map[string]bool{}
	for _, c := range a.connections {
		// By default, half of the provider's limit is left for the seller's own software.
		c.budget, c.app = budget.New(a.DB, c.name, cmp.Or(c.APIRequestsPerMinute, c.provider.RateLimit/2)), a
		api := c.provider.API()
		s := ledger.Connection{SettleAfter: c.SettleAfter, MetadataKey: c.SubjectMetadataKey, Strip: c.provider.Strip}
		if api.Reader != nil {
			s.Readable = api.Reader.Readable()
		}
		reconciled[c.name] = reconcile.Connection{
			Lister: api.Lister, Reader: api.Reader, Inspector: api.Inspector, Budget: c.budget, Every: *c.ReconcileEvery, SettleAfter: c.SettleAfter,
		}
		providers[c.name], settings[c.name], tokens[c.name] = c.provider, s, c.provider.Authorized
	}
	now := opts.Now
	if now == nil {
		now = time.Now
	}
	a.Ledger = ledger.New(a.DB, settings)
	a.Inbox = inbox.New(a.DB, a.Ledger, providers, Masker(), now, a.Log)
	a.Inbox.Products, a.Inbox.Apps = a.products(), map[string]string{}
	for name, c := range a.Config.Connections {
		a.Inbox.Apps[name] = cmp.Or(c.BundleID, c.PackageName)
	}
	a.Clock = clock.Mover{Config: a.Config, Now: now, DB: a.DB, Log: a.Log}
	a.Alerts = alert.Alerts{DB: a.DB}
	a.Reconciler = &reconcile.Reconciler{DB: a.DB, Ledger: a.Ledger, Inbox: a.Inbox, Connections: reconciled, ReadsAtOnce: readsAtOnce, Log: a.Log}
	if opts.Serial {
		a.Reconciler.ReadsAtOnce = 1
	}
	a.jobs = jobs.New(a.DB, a.Log)
	a.metrics = overview.NewMetrics(a.DB, a.jobs, tokens, a.Log)
	a.DB.LookupFailed = func(err error) {
		a.metrics.LookupFailed()
		a.refusals.Warn("a query that entitlement checks shared failed, so each asks alone; if this lasts, see the database", "error", err)
	}
	a.Grants = grant.Grants{DB: a.DB, Ledger: a.Ledger}
	a.Usage = usage.Usage{DB: a.DB, Ledger: a.Ledger}
	a.Licenses.Usage, a.Licenses.Devices, a.rations = a.Usage, a.Config.Licenses.Devices, guard.NewKeys(now)
	a.Owners = owners.Owners{DB: a.DB, Ledger: a.Ledger}
	a.Pushes = push.Pushes{DB: a.DB, Ledger: a.Ledger}
	a.Receipts = receipt.Receipts{DB: a.DB, HasMail: a.Config.Mail.From != ""}
	a.Shop = &checkout.Shop{Plans: a.Config.Plans, Connection: a.Config.CheckoutConnection, Providers: providers, DB: a.DB, Ledger: a.Ledger, Log: a.Log}
	a.Storefront = storefront.Storefront{Shop: a.Shop, DB: a.DB, Ledger: a.Ledger}
	a.Explainer = explain.Explainer{DB: a.DB, Ledger: a.Ledger, Devices: a.Licenses.Devices}
	a.Overseer = overview.Overseer{
		DB: a.DB, Ledger: a.Ledger, Reconciler: a.Reconciler,
		Counter: &overview.Counter{DB: a.DB, Log: a.Log}, PlanCounts: overview.PlanCounts{DB: a.DB, LiveUpTo: overview.FewChanges},
		Watch: overview.Watch{Jobs: a.jobs, DB: a.DB, Log: a.Log},
	}
	a.Sessions = a.sessions()
	scopes := map[string]string{}
	for name, k := range a.Config.Keys {
		scopes[name] = k.Scope
	}
	a.KeyUses = keys.New(a.DB, a.Log, scopes)
	a.wireBuyers(now)
	a.addWorkers(opts)
	a.addOutboundWorkers(opts, now)
	a.wireNotifications(opts)
}

func (a *App) products() map[string]map[string]bool {
	products := map[string]map[string]bool{}
	for _, c := range a.connections {
		products[c.name] = map[string]bool{}
		for _, plan := range a.Config.Plans {
			for _, ids := range plan.Products[c.name] {
				for _, id := range ids {
					products[c.name][id] = true
				}
			}
		}
	}
	return products
}

func (a *App) addWorkers(opts Options) {
	a.jobs.Add("clock", ledger.Clock{Ledger: a.Ledger, Log: a.Log})
	a.jobs.Add("repair", inbox.Repair{Inbox: a.Inbox})
	for _, c := range a.connections {
		api := c.provider.API()
		if api.Reader != nil {
			a.jobs.Add("read "+c.name, &reconcile.Reader{
				Connection: c.name, Provider: api.Reader, Acknowledger: api.Acknowledger, Budget: c.budget, AtOnce: a.Reconciler.ReadsAtOnce,
				DB: a.DB, Ledger: a.Ledger, Log: a.Log,
			})
		}
		if api.Catalog != nil && !opts.NoPrices {
			a.jobs.Add("prices "+c.name, reconcile.Prices{Reconciler: a.Reconciler, Connection: c.name, Catalog: api.Catalog})
		}
		if api.Lister != nil {
			a.jobs.Add("reconcile "+c.name, reconcile.Worker{Reconciler: a.Reconciler, Connection: c.name})
		}
	}
	a.jobs.Add("expiry", ledger.Expiry{Ledger: a.Ledger})
	a.jobs.Add("sweep", ledger.Sweep{Ledger: a.Ledger})
	a.jobs.Add("payments", ledger.PaymentIndex{Ledger: a.Ledger})
	a.jobs.Add("spendings", usage.Pruning{DB: a.DB})
	a.jobs.Add("census", a.Overseer.PlanCounts)
	if after := *a.Config.PruneAfter; after > 0 {
		a.jobs.Add("prune", inbox.Pruning{Inbox: a.Inbox, After: after})
	}
}
