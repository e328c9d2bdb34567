package provider

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/webhook"
)

// ErrNoSecrets is what Verify returns where Settings had no webhook secrets.
var ErrNoSecrets = errors.New("this process was opened without the connection's webhook secrets")

// Secrets verify and sign deliveries by one of the webhook package's schemes. A
// provider embeds them.
type Secrets struct {
	scheme   webhook.Scheme
	secrets  []string
	verifier *webhook.Verifier
}

// NewSecrets returns a connection's secrets, of which there may be none.
func NewSecrets(scheme webhook.Scheme, secrets []string) (s Secrets, err error) {
	s = Secrets{scheme: scheme, secrets: secrets}
	if len(secrets) == 0 {
		return s, nil
	}
	if s.verifier, err = webhook.NewVerifier(scheme, secrets...); err != nil {
		return s, &SettingError{Key: "webhook_secrets", Message: err.Error()}
	}
	return s, nil
}

// Verify is Provider's.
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
