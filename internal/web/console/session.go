package console

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
)

// How long a session lasts, and how long a link waits to be used.
const (
	SessionLifetime = 7 * 24 * time.Hour
	LinkLifetime    = time.Hour
)

// ErrRefused reports a secret, a link or a token that opens nothing.
var ErrRefused = errors.New("not signed in")

// Session is somebody who is signed in.
type Session struct {
	// Key is the name of the admin key behind it.
	Key   string
	Token string
}

// Sessions keeps track of who is signed in.
//
// A session is a random token. The database holds its digest under the secret of
// the key that signed in, so every replica can check it, a copy of the database
// opens nothing, and it ends when that key is removed or changed.
type Sessions struct {
	DB *store.DB
	// Keys holds the secrets of the admin keys, by name.
	Keys map[string]string
}

// purpose keeps a link from passing for a session.
type purpose string

const (
	forSession purpose = "session"
	forLink    purpose = "link"
)

func (s Sessions) digest(key string, p purpose, token string) string {
	mac := hmac.New(sha256.New, []byte(s.Keys[key]))
	fmt.Fprintf(mac, "%s %q %s", p, key, token)
	return hex.EncodeToString(mac.Sum(nil))
}

func (s Sessions) issue(ctx context.Context, key string, p purpose, lifetime time.Duration) (Session, error) {
	issued := Session{Key: key, Token: rand.Text()}
	return issued, s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return tx.InsertSession(ctx, s.digest(key, p, issued.Token), key, tx.RealNow.Add(lifetime))
	})
}

// SignIn starts a session for the secret of an admin key.
func (s Sessions) SignIn(ctx context.Context, secret string) (Session, error) {
	// Comparing hashes takes a time that says nothing about any secret.
	given := sha256.Sum256([]byte(strings.TrimSpace(secret)))
	for key, known := range s.Keys {
		if sha256.Sum256([]byte(known)) == given {
			return s.issue(ctx, key, forSession, SessionLifetime)
		}
	}
	return Session{}, ErrRefused
}

// Link returns a token that Redeem takes once, in place of a key's secret.
func (s Sessions) Link(ctx context.Context, key string) (string, error) {
	if _, ok := s.Keys[key]; !ok {
		return "", fmt.Errorf("there is no admin key %q", key)
	}
	link, err := s.issue(ctx, key, forLink, LinkLifetime)
	return link.Token, err
}

// Redeem uses up a link's token, and starts a session.
func (s Sessions) Redeem(ctx context.Context, token string) (Session, error) {
	key, err := s.find(ctx, forLink, token)
	if err == nil {
		err = s.end(ctx, s.digest(key, forLink, token))
	}
	if err != nil {
		return Session{}, err
	}
	return s.issue(ctx, key, forSession, SessionLifetime)
}

// Resume returns the session that a token belongs to.
func (s Sessions) Resume(ctx context.Context, token string) (Session, error) {
	key, err := s.find(ctx, forSession, token)
	return Session{Key: key, Token: token}, err
}

func (s Sessions) find(ctx context.Context, p purpose, token string) (key string, err error) {
	for key := range s.Keys {
		if found, err := s.DB.HasSession(ctx, s.digest(key, p, token), s.DB.RealNow()); found || err != nil {
			return key, err
		}
	}
	return "", ErrRefused
}

// SignOut ends a session on every replica.
func (s Sessions) SignOut(ctx context.Context, ending Session) error {
	if err := s.end(ctx, s.digest(ending.Key, forSession, ending.Token)); !errors.Is(err, ErrRefused) {
		return err
	}
	return nil
}

func (s Sessions) end(ctx context.Context, digest string) error {
	var stood bool
	err := s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		stood, err = tx.DeleteSession(ctx, digest)
		return err
	})
	if err == nil && !stood {
		return ErrRefused
	}
	return err
}

// Retire deletes the sessions of keys that are gone, so that they end on replicas
// with an older configuration too, and stay ended if the key comes back.
func (s Sessions) Retire(ctx context.Context) error {
	keys, err := s.DB.SessionKeys(ctx)
	for _, key := range keys {
		if _, kept := s.Keys[key]; !kept && err == nil {
			err = s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.DeleteSessionsOf(ctx, key) })
		}
	}
	return err
}
