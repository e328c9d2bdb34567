package scenario

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

type claims struct {
	Sub, Device string
	Plans       []string
	Features    map[string]entitlement.Entitlement
	Version     int64
	Iat, Exp    int64
}

func (c claims) lasts() time.Duration { return time.Duration(c.Exp-c.Iat) * time.Second }

// verified checks a token against the published keys, with no JOSE library.
func verified(w *world, token string) (c claims) {
	w.T.Helper()
	decode := func(text string) []byte {
		raw, err := base64.RawURLEncoding.DecodeString(text)
		w.Must(err)
		return raw
	}
	var header struct{ Alg, Kid string }
	parts := strings.Split(token, ".")
	w.Must(json.Unmarshal(decode(parts[0]), &header))
	w.Must(json.Unmarshal(decode(parts[1]), &c))
	for _, k := range apptest.Get[struct{ Keys []map[string]string }](w, "/.well-known/jwks.json").Keys {
		want(w.T, "the key's kind and private part", k["kty"]+k["crv"]+k["d"], "OKPEd25519")
		if header.Alg == "EdDSA" && k["kid"] == header.Kid && ed25519.Verify(decode(k["x"]), []byte(parts[0]+"."+parts[1]), decode(parts[2])) {
			return c
		}
	}
	w.T.Fatalf("no published key verifies a token with the header %+v", header)
	return c
}

func claimsFor(w *world, subject string) claims {
	w.T.Helper()
	return verified(w, wantCode(w, w.IssueKey(subject).Key, "activate a", usage.Valid).Token)
}

func TestATokenEndsWithTheDevicesAndNeverAtARenewal(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		cancels := fields{"cancel_at_period_end": true}
		w.Deliver(
			buyer("renews").subscription("subscription.active", "s", t1, nil),
			buyer("cancels").subscription("subscription.canceled", "s", t1, cancels),
			buyer("covered").subscription("subscription.canceled", "s", t1, cancels),
		)
		addGrant(w, `"subject":"covered","feature":"seats","limit":1,"until":"2026-11-27T09:00:00Z"`)

		c := claimsFor(w, "renews")
		want(t, "the claims", fmt.Sprint(c.Sub, c.Device, c.Plans, c.Version, c.Iat, c.Features["pro"], c.lasts()),
			fmt.Sprint("renews", "a", []string{"team"}, w.Entitlements("renews").Version, apptest.Start.Unix(), entitlement.Entitlement{Granted: true}, 30*day))
		want(t, "a cancelled subscription's", claimsFor(w, "cancels").lasts(), 20*day)

		c = claimsFor(w, "covered")
		want(t, "with a grant that outlasts it", c.lasts(), 25*day)
		want(t, "the feature that ends sooner", c.Features["pro"].Until, apptest.Start.Add(20*day))
		want(t, "the feature that the default plan keeps", c.Features["projects"].Until, time.Time{})
	}, apptest.WithKeys, apptest.Connection(func(c *config.Connection) { c.LapseAfter = new(day) }))
}

func TestATokenOutlivesTheRotationOfItsKey(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		key := keyWith(w, "acme", 1)
		old := wantCode(w, key, "activate a", usage.Valid).Token
		rotated := w.Replica(func(w *world) {
			w.Config.Licenses.SigningKeys = []string{apptest.SigningKey("second"), apptest.SigningKey("first")}
			w.Config.Licenses.TokenLifetime = day
		})
		fresh := wantCode(rotated, key, "validate a", usage.Valid).Token
		want(t, "lifetimes", [2]time.Duration{verified(rotated, old).lasts(), verified(rotated, fresh).lasts()}, [2]time.Duration{30 * day, day})
		want(t, "the same header", strings.Split(old, ".")[0] == strings.Split(fresh, ".")[0], false)
	}, apptest.WithKeys)
}

func TestAMachineThatIsNeverOnlineGetsALongToken(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		keyWith(w, "acme", 1)
		ask := func(device, until string) apptest.Answer {
			return w.Admin("POST", "/v1/subjects/acme/license-tokens", fmt.Sprintf(`{"device":%q,"until":"%sT09:00:00Z","reason":"a lab"}`, device, until))
		}
		want(t, "until the past", ask("lab", "2026-11-02").Field("code"), "invalid_request")
		for range 2 {
			c := verified(w, ask("lab", "2027-11-02").Field("token"))
			want(t, "the token", fmt.Sprint(c.Device, c.lasts()), fmt.Sprint("lab", 365*day))
		}
		want(t, "a second machine", ask("other", "2027-11-02").Field("code"), "limit_reached")
		want(t, "the devices", roster(w, "acme"), "1 of 1: lab")
	}, apptest.WithKeys)
}
