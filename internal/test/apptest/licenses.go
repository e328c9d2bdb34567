package apptest

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/usage"
)

// SigningKey returns the same key for the same name, as a configuration holds it.
func SigningKey(name string) string {
	seed := sha256.Sum256([]byte(name))
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(seed[:]))
	if err != nil {
		panic(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

// WithKeys turns on licence keys, with the seats of plan "team" as its devices.
func WithKeys(w *World) {
	w.Config.Licenses = config.Licenses{Devices: "seats", SigningKeys: []string{SigningKey("first")}, Seller: "Acme"}
}

// WithLicenses is WithKeys where the buyers of plan "team" need no account.
func WithLicenses(w *World) {
	WithKeys(w)
	team := w.Config.Plans["team"]
	team.License = true
	w.Config.Plans["team"] = team
}

// IssueKey makes a licence key for a subject.
func (w *World) IssueKey(subject string) usage.IssuedKey {
	w.T.Helper()
	return Call[usage.IssuedKey](w, http.MethodPost, "/v1/subjects/"+subject+"/license-keys", "")
}

// KeyOf gives a licensed purchase a key, as its mail would. The id is Paidup's or the provider's.
func (w *World) KeyOf(purchase string) usage.IssuedKey {
	w.T.Helper()
	p, err := w.App.Ledger.Purchase(w.T.Context(), purchase)
	w.Must(err)
	row, _ := ids.Purchase.Parse(p.ID)
	key, err := w.App.Licenses.IssueFor(w.T.Context(), row, usage.NewKey(), "test", "")
	w.Must(err)
	return key
}

// Program makes a call as a buyer's program does. More holds further names and values. An
// answer that is no verdict gives the status's text as its code.
func (w *World) Program(action string, key usage.Key, device string, more ...string) (v usage.Verdict) {
	w.T.Helper()
	call := map[string]string{"key": string(key), "device": device}
	for i := 0; i+1 < len(more); i += 2 {
		call[more[i]] = more[i+1]
	}
	// Strings cannot fail to encode.
	body, _ := json.Marshal(call)
	a := w.Do(w.Request("", http.MethodPost, "/licenses/"+action, string(body)))
	if a.Status != http.StatusOK || json.Unmarshal([]byte(a.Body), &v) != nil {
		v.Code = usage.Code(http.StatusText(a.Status))
	}
	return v
}
