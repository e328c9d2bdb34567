package lemonsqueezy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

type keyAttributes struct {
	origin
	OrderID   id     `json:"order_id"`
	Key       string `json:"key"`
	Limit     *int64 `json:"activation_limit"`
	Instances int    `json:"instances_count"`
	Status    string `json:"status"`
	// Disabled is documented both as a number and as a boolean.
	Disabled  json.RawMessage `json:"disabled"`
	ExpiresAt time.Time       `json:"expires_at"`
}

func (c *client) LicenseKeys(ctx context.Context, cursor string) ([]provider.LicenseKey, string, error) {
	answer, next, err := c.page(ctx, licenseKeys, url.Values{"filter[store_id]": {string(c.store)}}, cursor)
	if err != nil {
		return nil, "", err
	}
	keys := make([]provider.LicenseKey, len(answer.Data))
	for i, item := range answer.Data {
		keys[i] = c.licenseKey(item)
	}
	return keys, next, nil
}

func (c *client) licenseKey(item json.RawMessage) provider.LicenseKey {
	var r resource[keyAttributes]
	err := provider.Decode(item, &r)
	a, providerID := &r.Attributes, string(r.ID)
	switch {
	case err != nil:
		return provider.LicenseKey{ID: providerID, Err: err}
	case c.ofOtherStore(a.origin) || c.ofOtherMode(a.TestMode):
		return provider.LicenseKey{ID: providerID, Foreign: true}
	case a.StoreID == "" || !provider.ValidID(providerID) || !provider.ValidID(string(a.OrderID)):
		return provider.LicenseKey{ID: providerID, Err: errors.New("it has no usable id, store or order")}
	}
	return provider.LicenseKey{
		ID: providerID, Key: a.Key, OrderID: string(a.OrderID), Limit: a.Limit, Activations: a.Instances, ExpiresAt: a.ExpiresAt.UTC(),
		Expired: a.Status == "expired", Disabled: a.Status == "disabled" || string(a.Disabled) == "true" || string(a.Disabled) == "1",
	}
}

// Activations are those of every store in the account. The only filter is by key, which would take a call for each.
func (c *client) Activations(ctx context.Context, cursor string) (activations []provider.Activation, next string, err error) {
	answer, next, err := c.page(ctx, instances, url.Values{}, cursor)
	if err != nil {
		return nil, "", err
	}
	for _, item := range answer.Data {
		var r resource[struct {
			KeyID id `json:"license_key_id"`
			// Programs hold this, and never see the object's id.
			Identifier string    `json:"identifier"`
			Name       string    `json:"name"`
			CreatedAt  time.Time `json:"created_at"`
		}]
		if provider.Decode(item, &r) != nil {
			// Its key's count then shows that one is missing.
			r.Attributes.KeyID = ""
		}
		a := r.Attributes
		activations = append(activations, provider.Activation{KeyID: string(a.KeyID), Device: a.Identifier, Name: a.Name, CreatedAt: a.CreatedAt.UTC()})
	}
	return activations, next, nil
}

// keyField needs no closing quote, since a body may be cut short. The short form holds a third of the key.
var keyField = regexp.MustCompile(`("key(?:_short)?"\s*:\s*")(?:[^"\\]|\\.)+`)

// hideKeys leaves other events alone, where "key" may be a name in the seller's custom data.
func hideKeys(payload []byte) []byte {
	for _, sign := range []string{`"license_key_created"`, `"license_key_updated"`, `"key_short"`} {
		if bytes.Contains(payload, []byte(sign)) {
			return keyField.ReplaceAll(payload, []byte("${1}"+provider.Masked))
		}
	}
	return payload
}
