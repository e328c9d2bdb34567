package demo

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// The products, by their ids at the fake providers.
const (
	monthly     = "team-monthly"
	yearly      = "team-yearly"
	lifetime    = "lifetime"
	creditPack  = "credit-pack"
	desktop     = "desktop"
	syncMonthly = "sync_monthly"
	// No plan names this one.
	onboarding = "onboarding-call"
)

func newPolar(endpoint string, now func() time.Time) *polarfake.Fake {
	return polarfake.New(books.Options{Seed: seed, Now: now, EndpointURL: endpoint, Events: []string{
		"subscription.created", "subscription.active", "subscription.updated", "subscription.canceled", "subscription.revoked",
		"order.created", "order.paid", "order.refunded", "checkout.created",
	}, Catalog: []books.Product{
		{ID: monthly, Name: "Team, monthly", Months: 1, Pricing: books.PerSeat, Amount: 10_00},
		{ID: yearly, Name: "Team, yearly", Months: 12, Pricing: books.PerSeat, Amount: 100_00},
		{ID: lifetime, Name: "Lifetime", Amount: 199_00},
		{ID: creditPack, Name: "500 credits", Amount: 15_00},
		{ID: desktop, Name: "Acme Desktop", Amount: 49_00},
		{ID: onboarding, Name: "Onboarding call", Amount: 149_00},
	}})
}

func newStore(now func() time.Time) *books.Account {
	return appstorefake.Account(books.Options{Seed: seed, Now: now, Catalog: []books.Product{
		{ID: syncMonthly, Name: "Sync, monthly", Months: 1, Amount: 4_99},
	}})
}

const configFormat = `listen = %[1]q
database = "paidup.db"

[keys.demo]
secret = %[2]q
scope = "admin"

[connections.polar]
provider = "polar"
mode = "sandbox"
webhook_secrets = [%[4]q]
api_token = %[5]q
api_url = "%[3]s"
settle_after = "3s" # the fake's API never lags
reconcile_every = "48h"
api_requests_per_minute = 6000
receipts = true

[connections.ios]
provider = "appstore"
mode = "sandbox"
bundle_id = %[6]q
issuer_id = %[7]q
key_id = %[8]q
private_key = %[9]q
root_certificate = %[10]q
api_url = "%[3]s"
settle_after = "3s"
reconcile_every = "7d"
api_requests_per_minute = 6000

[mail]
from = "Acme <billing@example.com>"
resend_api_key = %[11]q
resend_url = "%[3]s"

[pushes.crm]
url = "%[3]s/crm"
secrets = [%[12]q]

[licenses]
devices = "devices"
signing_keys = [%[13]q]
`

const catalog = `
[features]
pro = { type = "switch" }
sync = { type = "switch" }
projects = { type = "limit" }
seats = { type = "limit" }
devices = { type = "limit" }
credits = { type = "meter", resets = "month" }

[plans.free]
default = true
features = { projects = 3, seats = 1 }

[plans.team]
trial = { length = "14d", quantity = 5 }
features = { pro = true, projects = "unlimited", seats = "quantity", credits = 1000 }
products.polar = { monthly = "` + monthly + `", yearly = "` + yearly + `" }

[plans.credit_pack]
addon = true
features = { credits = 500 }
products.polar = { once = "` + creditPack + `" }

[plans.lifetime]
features = { pro = true, projects = 20 }
products.polar = { once = "` + lifetime + `" }

[plans.desktop]
license = true
features = { pro = true, devices = 3 }
products.polar = { once = "` + desktop + `" }

[plans.sync]
features = { sync = true }
products.ios = { monthly = "` + syncMonthly + `" }
`

func newSigningKey() ([]byte, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
}

// open starts from a real file, so that the suggested commands can use it too.
func (s *story) open(ctx context.Context, server, others net.Addr, log *slog.Logger) (*app.App, error) {
	signingKey, err := newSigningKey()
	if err != nil {
		return nil, err
	}
	othersURL := "http://" + others.String()
	polar, store := s.polar.Setup(), s.store.Setup().StoreKeys(othersURL)
	text := fmt.Sprintf(configFormat, server, s.key, othersURL, polar.Secret, polar.Token,
		store.BundleID, store.IssuerID, store.KeyID, store.PrivateKey, store.RootCertificate,
		resendKey, s.outside.pushSecret, signingKey) + catalog
	if err := os.WriteFile(s.configPath, []byte(text), 0o600); err != nil {
		return nil, err
	}
	cfg, err := config.Load(s.configPath)
	if err != nil {
		return nil, err
	}
	if err := s.liveMonth(ctx, cfg); err != nil {
		return nil, err
	}
	return app.Open(ctx, cfg, app.Options{Publish: true, Log: log})
}
