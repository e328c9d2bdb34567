package app

import (
	"time"

	"github.com/paidup-dev/paidup/internal/budget"
	"github.com/paidup-dev/paidup/internal/inbox"
	"github.com/paidup-dev/paidup/internal/jobs"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/reader"
)

// readsAtOnce keeps up with any provider's rate limit at a second a call.
const readsAtOnce = 8

func (a *App) wire(opts Options) {
	providers := map[string]provider.Provider{}
	settings := map[string]ledger.Connection{}
	for _, c := range a.connections {
		c.budget, c.log = budget.New(a.DB, c.name, c.APIRequestsPerMinute), a.Log
		s := ledger.Connection{SettleAfter: c.SettleAfter}
		if r, ok := c.provider.(provider.Reader); ok {
			s.Readable = r.Readable()
		}
		providers[c.name], settings[c.name] = c.provider, s
	}
	now, atOnce := opts.Now, readsAtOnce
	if now == nil {
		now = time.Now
	}
	if opts.Serial {
		atOnce = 1
	}
	a.Ledger = ledger.New(a.DB, settings)
	a.Inbox = inbox.New(a.DB, a.Ledger, providers, now, a.Log)

	a.jobs = jobs.New(a.DB, a.Log)
	a.jobs.Add("repair", inbox.Repair{Inbox: a.Inbox})
	for _, c := range a.connections {
		if r, ok := c.provider.(provider.Reader); ok {
			a.jobs.Add("read "+c.name, &reader.Reader{
				Connection: c.name, Provider: r, Budget: c.budget, AtOnce: atOnce, DB: a.DB, Ledger: a.Ledger, Log: a.Log,
			})
		}
	}
	a.jobs.Add("expiry", ledger.Expiry{Ledger: a.Ledger})
	a.jobs.Add("sweep", ledger.Sweep{Ledger: a.Ledger})
}
