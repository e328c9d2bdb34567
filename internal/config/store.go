package config

import (
	"cmp"
	"slices"
)

// A StoreKey is a setting that names an app in a store, or proves who is asking or telling.
type StoreKey struct {
	Name, Value string
	// File is what init calls the file that holds Value. It is empty for a value that stands in the configuration.
	File string
}

// StoreKeys returns those that c sets.
func StoreKeys(c Connection) []StoreKey {
	return slices.DeleteFunc([]StoreKey{
		{"bundle_id", c.BundleID, ""},
		{"issuer_id", c.IssuerID, ""},
		{"key_id", c.KeyID, ""},
		{"private_key", c.PrivateKey, "AuthKey.p8"},
		{"root_certificate", c.RootCertificate, "root.pem"},
		{"package_name", c.PackageName, ""},
		{"service_account", c.ServiceAccount, "account.json"},
		{"push_audience", c.PushAudience, ""},
		{"push_service_account", c.PushServiceAccount, ""},
		{"jwks_url", c.JWKSURL, ""},
	}, func(k StoreKey) bool { return k.Value == "" })
}

// ClockSecrets returns what may sign a move of time. An app store has no webhook secret, so there it is the key to the API.
func ClockSecrets(c Connection) []string {
	if key := cmp.Or(c.PrivateKey, c.ServiceAccount); key != "" {
		return []string{key}
	}
	return c.WebhookSecrets
}
