package config

import (
	"cmp"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const defaultTokenLifetime = 30 * day

// Licenses turns on licence keys. The zero Licenses has none.
type Licenses struct {
	// Devices names the limit whose holders are devices.
	Devices string
	// SigningKeys are Ed25519 private keys, in PKCS#8 and PEM. The first signs, and all are published.
	SigningKeys []string
	// TokenLifetime is how long a program works offline. The default is 30 days.
	TokenLifetime time.Duration
	// Seller is the name that buyers see. The default is the name in Mail.From.
	Seller string
}

func decodeLicenses(t *table) Licenses {
	defer t.refuseUnknown()
	l := Licenses{
		Devices: t.text("devices"), SigningKeys: t.secretsIn("signing_keys", readSecret),
		TokenLifetime: t.positiveDuration("token_lifetime"), Seller: t.text("seller"),
	}
	if t.values != nil && l.Devices == "" && !t.isUnread(t.path.with("devices")) {
		t.fail("devices", devicesRemedy)
	}
	return l
}

const devicesRemedy = `is missing; name the limit whose holders are devices, such as "devices"`

// licenses checks l against the features and the mail of c, already checked.
func (r *report) licenses(at keyPath, l Licenses, c Config) Licenses {
	if l.Devices == "" && len(l.SigningKeys) == 0 && l.TokenLifetime == 0 && l.Seller == "" {
		return Licenses{}
	}
	switch feature, declared := c.Features[l.Devices]; {
	case l.Devices == "":
		r.addf(at.with("devices"), devicesRemedy)
	case !declared && !r.isUnread(keyPath{"features"}), declared && feature.Type != "" && feature.Type != limitType:
		r.addf(at.with("devices"), `%s is not a limit; name a feature with type = "limit"`, shown(l.Devices))
	}
	l.TokenLifetime = cmp.Or(l.TokenLifetime, defaultTokenLifetime)
	if l.TokenLifetime < time.Minute || l.TokenLifetime > longest {
		r.addf(at.with("token_lifetime"), `must be from a minute to 100 years; write it like "30d"`)
	}
	l.Seller = strings.TrimSpace(l.Seller)
	if from, err := mail.ParseAddress(c.Mail.From); err == nil {
		l.Seller = cmp.Or(l.Seller, from.Name)
	}
	if !isOneLine(l.Seller) || utf8.RuneCountInString(l.Seller) > maxTitle {
		r.addf(at.with("seller"), "must be one line of at most %d characters", maxTitle)
	}
	l.SigningKeys = slices.Clone(l.SigningKeys)
	if len(l.SigningKeys) == 0 && !r.origin.withoutSecrets {
		r.addf(at.with("signing_keys"), `is missing; %s, and write ["file:license.pem"]`, signingKeyRemedy)
	}
	for i, text := range l.SigningKeys {
		if signingKey(text) == nil {
			r.addf(at.with("signing_keys"), "%sis not one Ed25519 private key in PKCS#8 and PEM; %s", entryOf(i, len(l.SigningKeys)), signingKeyRemedy)
		}
	}
	return l
}

const signingKeyRemedy = `make one with "paidup licenses keygen"`

// signingKey returns nil for any text but one key.
func signingKey(text string) ed25519.PrivateKey {
	block, rest := pem.Decode([]byte(text))
	if second, _ := pem.Decode(rest); block == nil || second != nil {
		return nil
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
	key, _ := parsed.(ed25519.PrivateKey)
	return key
}

// SigningKeys returns those of a checked Config. One that was loaded without secrets has none.
func SigningKeys(c Config) (keys []ed25519.PrivateKey) {
	for _, text := range c.Licenses.SigningKeys {
		keys = append(keys, signingKey(text))
	}
	return keys
}

// licensedPlans checks the plans whose buyers need no account.
func (r *report) licensedPlans(c Config) {
	for _, name := range sortedKeys(c.Plans) {
		p, at := c.Plans[name], keyPath{"plans", name, "license"}
		devices := p.Features[c.Licenses.Devices]
		switch {
		case !p.License:
		case p.Default || p.AddOn:
			r.addf(at, "the default plan and add-ons have no key of their own; remove this")
		case c.Licenses.Devices == "":
			// A look at a catalog may have only features and plans.
			if !r.origin.catalogOnly && !r.isUnread(keyPath{"licenses"}) && !r.isUnread(keyPath{"licenses", "devices"}) {
				r.addf(at, "needs [licenses], with devices and signing_keys; add that, or remove this")
			}
		case devices.count == 0 && devices.kind != unlimitedValue && devices.kind != quantityValue:
			r.addf(at, "this plan gives no devices, so its keys would not work; add %s = 3 to its features", c.Licenses.Devices)
		}
	}
}
