package provider

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/webhook"
)

// ErrNoSecrets is what Verify returns under Settings.WithoutSecrets.
var ErrNoSecrets = errors.New("this process was opened without the connection's webhook secrets")

// Secrets verify and sign deliveries by one of the webhook package's schemes. A
// provider embeds them.
type Secrets struct {
	scheme   webhook.Scheme
	secrets  []string
	verifier *webhook.Verifier
}

// NewSecrets checks a connection's webhook_secrets, of which it needs one at least.
func NewSecrets(scheme webhook.Scheme, s Settings) (Secrets, error) {
	if s.WithoutSecrets {
		return Secrets{scheme: scheme}, nil
	}
	if len(s.WebhookSecrets) == 0 {
		return Secrets{}, &SettingError{Key: "webhook_secrets", Message: "is missing or empty; add the signing secret of the provider's webhook endpoint"}
	}
	verifier, err := webhook.NewVerifier(scheme, s.WebhookSecrets...)
	if err != nil {
		return Secrets{}, &SettingError{Key: "webhook_secrets", Message: err.Error()}
	}
	return Secrets{scheme: scheme, secrets: s.WebhookSecrets, verifier: verifier}, nil
}

// Verify is Receiver's.
func (s Secrets) Verify(_ context.Context, d Delivery, now time.Time) error {
	if s.verifier == nil {
		return ErrNoSecrets
	}
	return s.verifier.Verify(d.Header, d.Body, now)
}

// HasSecret reports whether an endpoint's secret is one of these.
func (s Secrets) HasSecret(secret string) bool { return slices.Contains(s.secrets, secret) }

// Sign returns the delivery of an event, encoded as JSON. id is for a scheme that
// puts it in a header.
func (s Secrets) Sign(id string, event any, now time.Time) (Delivery, error) {
	body, err := json.Marshal(event)
	if err != nil {
		return Delivery{}, err
	}
	header, err := webhook.Sign(s.scheme, webhook.Message{ID: id, Time: now, Body: body}, s.secrets...)
	return Delivery{Header: header, Body: body}, err
}
