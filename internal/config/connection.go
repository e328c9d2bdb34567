package config

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// ProviderKeys returns the keys that c sets, of those that only some providers take.
// This package checks their form, and the provider says which it takes and needs.
func ProviderKeys(c Connection) (keys []string) {
	for key, set := range map[string]bool{
		"webhook_secrets": len(c.WebhookSecrets) > 0,
		"store_id":        c.StoreID != "",
		"api_token":       c.APIToken != "",
		"api_version":     c.APIVersion != "",
		"tax":             c.Tax != "",

		"bundle_id":            c.BundleID != "",
		"app_id":               c.AppID != 0,
		"issuer_id":            c.IssuerID != "",
		"key_id":               c.KeyID != "",
		"private_key":          c.PrivateKey != "",
		"root_certificate":     c.RootCertificate != "",
		"package_name":         c.PackageName != "",
		"service_account":      c.ServiceAccount != "",
		"push_audience":        c.PushAudience != "",
		"push_service_account": c.PushServiceAccount != "",
		"jwks_url":             c.JWKSURL != "",
		"test_subjects":        len(c.TestSubjects) > 0,
	} {
		if set {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (r *report) connection(at keyPath, c Connection) Connection {
	c.Provider = normalWord(c.Provider)
	if c.Provider == "" {
		r.addf(at.with("provider"), `is missing; name the billing provider, such as "polar"`)
	}
	c.Mode = r.word(at.with("mode"), "mode", c.Mode, "sandbox", "live")
	if !r.origin.withoutSecrets {
		c.WebhookSecrets = r.webhookSecrets(at.with("webhook_secrets"), c.WebhookSecrets)
	}
	c.APIToken = r.optionalSecret(at.with("api_token"), c.APIToken)
	c.APIURL = r.apiURL(at.with("api_url"), strings.TrimSpace(c.APIURL), "api_token")
	for _, text := range []*string{
		&c.APIVersion, &c.StoreID, &c.Tax, &c.BundleID, &c.IssuerID, &c.KeyID, &c.PackageName, &c.PushAudience, &c.PushServiceAccount, &c.JWKSURL,
	} {
		*text = strings.TrimSpace(*text)
	}
	if u, err := url.Parse(c.JWKSURL); c.JWKSURL != "" && (err != nil || !isHTTP(u)) {
		r.addf(at.with("jwks_url"), `is not an http or https URL; write it like "https://keys.example.com/certs"`)
	}
	c.TestSubjects = slices.Clone(c.TestSubjects)
	for i, subject := range c.TestSubjects {
		if err := billing.CheckSubject(subject); err != nil {
			r.addf(at.with("test_subjects"), "%s%v", entryOf(i, len(c.TestSubjects)), err)
		}
	}
	if c.APIRequestsPerMinute < 0 {
		r.addf(at.with("api_requests_per_minute"), "is negative; use 1 or more, or leave it out for half of the provider's limit")
	}
	if c.SubjectMetadataKey != strings.TrimSpace(c.SubjectMetadataKey) {
		r.addf(at.with("subject_metadata_key"), "has white space around it; remove that")
	}

	c.SettleAfter = cmp.Or(c.SettleAfter, defaultSettleAfter)
	if c.SettleAfter < 0 || c.SettleAfter > day {
		r.addf(at.with("settle_after"), `is out of range; use more than 0 and at most a day, such as "2m"`)
	}
	c.PastDueGrace = r.duration(at.with("past_due_grace"), c.PastDueGrace)
	c.LapseAfter = r.duration(at.with("lapse_after"), c.LapseAfter)
	if c.LapseAfter != nil && *c.LapseAfter == 0 {
		r.addf(at.with("lapse_after"), `0 would cut off every payer until each renewal is reported; use more, such as "7d", or leave it out`)
	}
	c.ReconcileEvery = r.duration(at.with("reconcile_every"), cmp.Or(c.ReconcileEvery, new(defaultReconcileEvery)))
	if every := *c.ReconcileEvery; every > 0 && every < time.Minute {
		r.addf(at.with("reconcile_every"), `is too often; use "1m" or more, or "0" to turn the schedule off`)
	}
	return c
}

func (r *report) webhookSecrets(at keyPath, secrets []string) []string {
	checked := make([]string, len(secrets))
	for i, secret := range secrets {
		checked[i] = strings.TrimSpace(secret)
		if fault := secretFault(checked[i]); fault != "" {
			r.addf(at, "%s%s", entryOf(i, len(secrets)), fault)
		}
	}
	return checked
}

// apiURL never quotes its value, which may hold credentials.
func (r *report) apiURL(at keyPath, raw, tokenKey string) string {
	if raw == "" {
		return ""
	}
	switch u, err := url.Parse(raw); {
	case err != nil || !isHTTP(u):
		r.addf(at, `is not an http or https URL; write it like "https://api.example.com"`)
	case u.User != nil:
		r.addf(at, "has a user name or password; remove it, and put the token in %s", tokenKey)
	case strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "":
		r.addf(at, "has a path, query or fragment; keep only the scheme and host")
	default:
		return (&url.URL{Scheme: u.Scheme, Host: u.Host}).String()
	}
	return raw
}

func isHTTP(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func (r *report) oneMode(connections map[string]Connection) {
	var first keyPath
	var firstMode string
	for _, name := range inFileOrder(r, keyPath{"connections"}, connections) {
		at, mode := keyPath{"connections", name}, connections[name].Mode
		if firstMode == "" {
			first, firstMode = at, mode
		} else if mode != "" && mode != firstMode {
			r.addf(at.with("mode"), "is %q, but %s is %q; give each mode its own configuration and database, so that test purchases never give real access", mode, first, firstMode)
		}
	}
}
