package config

import (
	"encoding/base64"
	"net/url"
	"strings"
)

// The Standard Webhooks specification sets these bounds.
const (
	minPushKeyBytes = 24
	maxPushKeyBytes = 64
)

const pushSecretRemedy = `make one with: echo "whsec_$(openssl rand -base64 32)"`

// push never quotes the URL, which may hold credentials.
func (r *report) push(at keyPath, p Push) Push {
	if r.origin.withoutSecrets {
		return Push{}
	}
	checked := Push{URL: strings.TrimSpace(p.URL), Secrets: make([]string, len(p.Secrets))}
	switch u, err := url.Parse(checked.URL); {
	case checked.URL == "":
		r.addf(at.with("url"), "is missing; set it to the URL that takes the pushes")
	case err != nil || !isHTTP(u):
		r.addf(at.with("url"), `is not an http or https URL; write it like "https://app.example.com/paidup"`)
	}
	if len(p.Secrets) == 0 {
		r.addf(at.with("secrets"), "is missing or empty; %s", pushSecretRemedy)
	}
	for i, secret := range p.Secrets {
		checked.Secrets[i] = strings.TrimSpace(secret)
		if fault := secretFault(checked.Secrets[i]); fault != "" {
			r.addf(at.with("secrets"), "%s%s", entryOf(i, len(p.Secrets)), fault)
		} else if !isPushSecret(checked.Secrets[i]) {
			r.addf(at.with("secrets"), `%sis not "whsec_" and the padded base64 of %d to %d bytes; %s`,
				entryOf(i, len(p.Secrets)), minPushKeyBytes, maxPushKeyBytes, pushSecretRemedy)
		}
	}
	return checked
}

func isPushSecret(secret string) bool {
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	return prefixed && err == nil && len(key) >= minPushKeyBytes && len(key) <= maxPushKeyBytes
}
