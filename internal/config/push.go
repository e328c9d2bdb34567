package config

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/notice"
)

// The Standard Webhooks specification sets these bounds.
const (
	minPushKeyBytes = 24
	maxPushKeyBytes = 64
)

const pushSecretRemedy = `make one with: echo "whsec_$(openssl rand -base64 32)"`

// push never quotes the URL, which may hold credentials.
func (r *report) push(at keyPath, p Push) Push {
	r.events(at.with("events"), p.Events)
	if r.origin.withoutSecrets {
		return Push{Events: slices.Clone(p.Events)}
	}
	checked := Push{URL: strings.TrimSpace(p.URL), Secrets: make([]string, len(p.Secrets)), Events: slices.Clone(p.Events)}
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

func (r *report) events(at keyPath, events []string) {
	known := []string{notice.Push}
	for _, t := range notice.Types {
		known = append(known, string(t))
	}
	for _, event := range events {
		if !slices.Contains(known, event) {
			r.addf(at, "has %.60q, which Paidup does not send; choose from %s", event, strings.Join(known, ", "))
		}
	}
}

// targets returns who gets pushes, and who gets each type of notice.
func targets(all map[string]Push) (pushed []string, noticed notice.Targets) {
	for _, name := range sortedKeys(all) {
		events := all[name].Events
		if len(events) == 0 || slices.Contains(events, notice.Push) {
			pushed = append(pushed, name)
		}
		for _, t := range notice.Types {
			if !slices.Contains(events, string(t)) {
				continue
			}
			if noticed == nil {
				noticed = notice.Targets{}
			}
			noticed[t] = append(noticed[t], name)
		}
	}
	return pushed, noticed
}

func isPushSecret(secret string) bool {
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	return prefixed && err == nil && len(key) >= minPushKeyBytes && len(key) <= maxPushKeyBytes
}
