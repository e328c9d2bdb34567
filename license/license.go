// Package license is for the program that you sell. It activates a licence key at
// your Paidup, stores the signed token that it gets, and verifies that token offline.
// It needs no API key, and pulls in no database or server.
//
// Call [Client.Activate] when the buyer enters a key. At each start, call
// [Client.Refresh], or [Client.Check] where you cannot wait for the network. The
// program may run if the error is nil: an outage is no error while a good token is stored.
package license

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Config is what a [Client] needs. PublicKeys and Store are required.
type Config struct {
	// URL is where buyers reach Paidup, without "/licenses". A program that only
	// installs an operator's token needs none.
	URL string
	// PublicKeys is the JSON of /.well-known/jwks.json. Build it into the program:
	// whoever can change it can sign their own tokens.
	PublicKeys []byte
	Store      Store
	// Device is the program's id for this machine. The default is a random id that
	// is kept in Store, so a copy of the store counts as the same device. To prevent
	// that, pass a hash of your product's name and the system's machine id.
	Device string
	// HTTPClient is optional. Its Timeout defaults to 10 seconds, and no redirect is followed.
	HTTPClient *http.Client
	// Now replaces [time.Now] in tests.
	Now func() time.Time
}

// Client holds one device's licence. It is safe for concurrent use.
type Client struct {
	server server
	keys   map[string]ed25519.PublicKey
	device string
	now    func() time.Time

	// mu guards the store, and is never held during a call to Paidup.
	mu    sync.Mutex
	store Store
}

// New checks the configuration, and makes the device's id if there is none. It uses no network.
func New(cfg Config) (*Client, error) {
	if cfg.Store == nil {
		return nil, errors.New("license: Config.Store is missing; use license.File")
	}
	keys, errKeys := parseKeys(cfg.PublicKeys)
	server, errServer := newServer(cfg.URL, cfg.HTTPClient)
	if err := cmp.Or(errKeys, errServer); err != nil {
		return nil, err
	}
	c := &Client{server: server, keys: keys, device: cfg.Device, now: cfg.Now, store: cfg.Store}
	if c.now == nil {
		c.now = time.Now
	}
	if c.device != "" {
		return c, nil
	}
	s, err := c.load()
	c.device = s.Device
	if err == nil && c.device == "" {
		c.device = rand.Text()
		_, err = c.update(func(*state) {})
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Device returns this machine's id. An operator needs it to make a token for [Client.Install].
func (c *Client) Device() string { return c.device }

// ActivateRequest asks for a place for this device.
type ActivateRequest struct {
	// A struct that callers may compare with == could never gain a map or a slice.
	_ [0]func()

	// Key is what the buyer entered. If it is empty, the stored key is used.
	Key string
	// Label helps the buyer tell devices apart: one line, such as the host's name.
	Label string
	// Replace is the ID of a device whose place this one takes. See [Refusal].
	Replace string
}

// Activate gives this device a place, and stores the key and its token. A repeat takes no
// second place. After an error, such as a [Refusal] or [ErrUnavailable], the store is as it was.
func (c *Client) Activate(ctx context.Context, r ActivateRequest) (License, error) {
	s, err := c.load()
	if err != nil {
		return License{}, err
	}
	key := cmp.Or(r.Key, s.Key)
	if key == "" {
		return License{}, ErrNoLicense
	}
	token, l, err := c.fetch(ctx, "activate", call{Key: key, Device: c.device, Label: r.Label, Replace: r.Replace})
	if err != nil {
		return License{}, err
	}
	if _, err := c.update(func(s *state) { s.Key, s.Token, s.Refusal = key, token, nil }); err != nil {
		return License{}, err
	}
	return l, nil
}

// Check verifies the stored token, with no network. Once Paidup has refused the key, it
// returns that [Refusal] until a refresh or an activation succeeds.
func (c *Client) Check() (License, error) {
	s, err := c.load()
	if err != nil {
		return License{}, err
	}
	return c.judge(s)
}

// Refresh asks Paidup for a fresh token, and then does as [Client.Check] does.
//
// Only a [Refusal] drops the stored token. The key stays, so a later refresh recovers when a
// refund is reversed or a subscription is renewed. After any other failure the stored token
// decides, and [License.RefreshErr] says what failed. With no key, Paidup is not asked.
func (c *Client) Refresh(ctx context.Context) (License, error) {
	s, err := c.load()
	if err != nil {
		return License{}, err
	}
	if s.Key == "" {
		return c.judge(s)
	}
	token, _, failed := c.fetch(ctx, "validate", call{Key: s.Key, Device: c.device})
	refusal, refused := errors.AsType[*Refusal](failed)
	if failed == nil || refused {
		asked := s
		s, err = c.update(func(s *state) {
			// An activation or a deactivation in the meantime is newer than this answer.
			if s.Key == asked.Key && s.Token == asked.Token {
				s.Token, s.Refusal = token, refusal
			}
		})
		failed = cmp.Or(err, failed)
	}
	l, err := c.judge(s)
	switch {
	case err == nil:
		l.RefreshErr = failed
	case failed != nil && !errors.Is(err, failed):
		err = errors.Join(err, failed)
	}
	return l, err
}

// Install verifies and stores a token that an operator made for this device. It needs no key and
// no network. The token is kept beside a key's own, and no refresh or refusal removes it.
func (c *Client) Install(token string) (License, error) {
	// Mail programs break long lines.
	token = strings.Join(strings.Fields(token), "")
	l, err := c.verify(token)
	if err != nil {
		return License{}, err
	}
	if _, err := c.update(func(s *state) { s.Installed = token }); err != nil {
		return License{}, err
	}
	return l, nil
}

// Deactivate frees this device's place, and forgets the key and all tokens. After a [Refusal], or
// with no key, it forgets them and frees no place. After [ErrUnavailable] nothing is forgotten.
func (c *Client) Deactivate(ctx context.Context) error {
	s, err := c.load()
	if err == nil && s.Key != "" {
		_, err = c.server.ask(ctx, "deactivate", call{Key: s.Key, Device: c.device}, "deactivated")
	}
	if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
		return err
	}
	_, errSave := c.update(func(s *state) { *s = state{} })
	return cmp.Or(errSave, err)
}
