package apptest

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// Account is a fake provider's account, with its connection to Paidup.
type Account struct {
	*books.Account
	// Name is the connection's, which is the provider's.
	Name string
	// API answers Paidup's calls. A test may wrap it.
	API *books.Faults
}

// NewWith is New with other accounts in place of the fake Polar. WithToken and
// Connection then apply to all of them.
func NewWith(t testing.TB, database string, makers []books.Maker, options ...Option) *World {
	t.Helper()
	w := &World{T: t, Clock: &Clock{}, newest: &atomic.Pointer[World]{}, log: &syncBuffer{}, Config: ConfigWithoutConnections(storetest.Premigrate(t, database))}
	for _, newAccount := range makers {
		a := Account{Account: newAccount(books.Options{Now: w.Clock.Now, StoreToken: func(subject string) string { return w.newest.Load().StoreToken(subject) }})}
		a.Name, a.API = a.Setup().Provider, books.NewFaults(a.Account)
		api := httptest.NewServer(a.API)
		t.Cleanup(api.Close)
		Connect(&w.Config, a.Setup(), api.URL)
		w.Accounts = append(w.Accounts, a)
	}
	return w.Replica(options...)
}

// ConfigWithoutConnections is Config before any Connect.
func ConfigWithoutConnections(database string) config.Config {
	cfg := Config(database, "", "")
	clear(cfg.Connections)
	for _, plan := range cfg.Plans {
		clear(plan.Products)
	}
	return cfg
}

// Connect adds an account's connection, with no API token unless it is an app store, and its products.
func Connect(cfg *config.Config, s books.Setup, apiURL string) {
	c := config.Connection{WebhookSecrets: []string{s.Secret}, StoreID: s.StoreID, SubjectMetadataKey: books.SubjectKey}
	if s.IsStore() {
		c = s.StoreKeys(apiURL)
	}
	c.Provider, c.Mode, c.APIURL, c.APIRequestsPerMinute, c.ReconcileEvery = s.Provider, "sandbox", apiURL, 60_000, new(time.Duration(0))
	cfg.Connections[s.Provider] = c
	id := func(key string) []string { return []string{s.Products[key]} }
	cfg.Plans["solo"].Products[s.Provider] = config.Offers{"monthly": id(Solo), "giveaway": id(Free)}
	cfg.Plans["team"].Products[s.Provider] = config.Offers{"monthly": id(Monthly), "yearly": id(Yearly), "once": id(Lifetime)}
}

// Send delivers an account's events in order, and returns the outcome of the last.
// All must get 200. It may be called from any goroutine.
func (w *World) Send(from Account, events ...books.Event) (outcome string) {
	w.T.Helper()
	for _, e := range events {
		a := w.Do(from.Request(w.T.Context(), w.URL+"/webhooks/"+from.Name, e))
		if a.Status != http.StatusOK {
			w.T.Errorf("%s got %d %s", cmp.Or(e.Type, "an event"), a.Status, a.Body)
		}
		outcome = a.Field("outcome")
	}
	return outcome
}
