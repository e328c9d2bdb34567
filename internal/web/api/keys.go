package api

import (
	"context"
	"crypto/sha256"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/keys"
)

// Scope is what a key may do. Each scope includes those before it.
type Scope int

// The scopes.
const (
	Public Scope = iota
	Read
	App
	Admin
)

var scopeNames = []string{"public", "read", "app", "admin"}

func (s Scope) String() string { return scopeNames[s] }

// ParseScope returns the scope of a name, and Public for any other text.
func ParseScope(name string) Scope { return Scope(max(0, slices.Index(scopeNames, name))) }

// Key is a bearer key.
type Key struct {
	Name, Secret string
	Scope        Scope
}

// keyring finds a key by the hash of its secret, so the time that a look-up
// takes says nothing about any secret.
type keyring map[[sha256.Size]byte]Key

func newKeyring(keys []Key) keyring {
	ring := keyring{}
	for _, k := range keys {
		ring[sha256.Sum256([]byte(k.Secret))] = k
	}
	return ring
}

// check returns the request's key if it is known, and why it may not pass.
func (ring keyring) check(r *http.Request, need Scope) (Key, *Problem) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if scheme == "" {
		// OpenFeature's providers may send the key this way.
		scheme, secret = "Bearer", r.Header.Get("X-API-Key")
	}
	key, known := ring[sha256.Sum256([]byte(strings.TrimSpace(secret)))]
	switch {
	case !known || !strings.EqualFold(scheme, "Bearer"):
		return Key{}, problem(http.StatusUnauthorized, "unauthorized", `send "Authorization: Bearer <secret>" with one of the secrets under [keys]`)
	case key.Scope < need:
		return key, problem(http.StatusForbidden, "forbidden", "this route needs a key of scope "+need.String()+", and this key's is "+key.Scope.String())
	}
	return key, nil
}

func (s *server) keysRoute() {
	handle(s, route{
		id: "list-keys", method: http.MethodGet, path: "/v1/keys", scope: Admin,
		summary: "List the keys, and when each was last used",
	}, func(ctx context.Context, _ *struct{}) (ids.Page[keys.Key], error) {
		return s.KeyUses.List(ctx)
	})
}

type actorKey struct{}

func (s *server) authorize(to route) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		s.admit(w, r, to, func(key Key) {
			ctx.SetHeader("Cache-Control", "private, no-cache")
			next(huma.WithValue(ctx, actorKey{}, "key:"+key.Name))
		})
	}
}

// actor names the request's key in history.
func actor(ctx context.Context) string {
	name, _ := ctx.Value(actorKey{}).(string)
	return name
}
