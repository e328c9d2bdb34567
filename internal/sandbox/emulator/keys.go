package emulator

import (
	"errors"
	"fmt"
	"strings"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
)

// optionsOf returns what an account takes over from a seller's connection.
func optionsOf(c config.Connection) books.Options {
	secret, _ := books.Nth(c.WebhookSecrets, 1)
	return books.Options{
		Token: c.APIToken, Secret: secret,
		BundleID: c.BundleID, PackageName: c.PackageName, PushAudience: c.PushAudience, PushServiceAccount: c.PushServiceAccount,
	}
}

// WithStoreKeys returns a connection with the keys of the emulator at its api_url, and the names of its
// own app where it has any. It returns false where the provider is no app store.
func WithStoreKeys(c config.Connection) (config.Connection, bool) {
	newAccount := fakes.Of(c.Provider)
	if newAccount == nil || !fakes.Setup(newAccount).IsStore() {
		return c, false
	}
	k := newAccount(optionsOf(c)).Setup().StoreKeys(c.APIURL)
	c.BundleID, c.IssuerID, c.KeyID, c.PrivateKey, c.RootCertificate = k.BundleID, k.IssuerID, k.KeyID, k.PrivateKey, k.RootCertificate
	c.PackageName, c.ServiceAccount, c.JWKSURL = k.PackageName, k.ServiceAccount, k.JWKSURL
	c.PushAudience, c.PushServiceAccount = k.PushAudience, k.PushServiceAccount
	return c, true
}

// checkStoreKeys refuses a real store's keys: the emulator cannot sign as the store, and a real
// service account would have Paidup call Google.
func checkStoreKeys(cfg config.Config, connection string) error {
	c, given := cfg.Connections[connection], map[string]string{}
	for _, k := range config.StoreKeys(c) {
		given[k.Name] = k.Value
	}
	wanted, _ := WithStoreKeys(c)
	var problems []error
	for _, k := range config.StoreKeys(wanted) {
		cause, remedy := "is not the emulator's", fmt.Sprintf("set it to %q", k.Value)
		if given[k.Name] == "" {
			cause = "is missing"
		}
		if k.File != "" {
			remedy = fmt.Sprintf(`run "paidup init --provider %s --api-url %s" in an empty folder, and name the %s that it writes`, c.Provider, c.APIURL, k.File)
		}
		if strings.TrimSpace(given[k.Name]) != strings.TrimSpace(k.Value) {
			problems = append(problems, config.Problem(cfg, cause+"; "+remedy, "connections", connection, k.Name))
		}
	}
	return errors.Join(problems...)
}
