package usage

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
)

// Find returns what is known of a key, by its id or by the key itself.
func (s Licenses) Find(ctx context.Context, text Key) (LicenseKey, error) {
	if _, isID := ids.LicenseKey.Parse(string(text)); isID {
		return s.Get(ctx, string(text))
	}
	k, err := s.Usage.DB.LicenseKeyByHash(ctx, text.Hash())
	if err == nil && k.ID == 0 {
		err = ErrUnknownKey
	}
	return ShowKey(k), err
}

// ErrUnknownKey does not repeat the key, since a mistyped one is most of a real one.
var ErrUnknownKey = fault.New(fault.NotFound, "unknown_license_key",
	"no licence key matches; check it for typing mistakes, or find the buyer by their email and go by the key's id, such as lk_1")

// GivesNothing reports whether a program would be refused with a key, whatever its device.
func (s Licenses) GivesNothing(ctx context.Context, key Key) (bool, error) {
	a, err := s.Look(ctx, key, "")
	if err != nil {
		return false, err
	}
	v, err := s.Validate(ctx, a)
	return err == nil && v.Code != NotActivated, err
}

// LongToken is a token for a machine that is never online, with what an operator must know of it.
type LongToken struct {
	Verdict
	ExpiresAt time.Time `json:"expires_at"`
	// Shortened says that the subject's devices are due to end before the time that was asked for.
	Shortened bool `json:"shortened"`
}

// LongToken is Offline for people.
func (s Licenses) LongToken(ctx context.Context, subject string, r OfflineRequest, actor string) (LongToken, error) {
	v, err := s.Offline(ctx, subject, r, actor)
	if err != nil {
		return LongToken{}, err
	}
	if !v.Valid {
		return LongToken{}, fault.New(fault.Conflict, "limit_reached", "the subject's limit on %s fell just now, so no token was made; look at its devices, and try again", s.Devices)
	}
	// A token has whole seconds, by the real clock.
	return LongToken{Verdict: v, ExpiresAt: v.Expires, Shortened: r.Until.Sub(v.Expires.Add(s.Usage.DB.Ahead())) > 2*time.Second}, nil
}

// checkSigner refuses before a device takes a place for a token that cannot be made.
func (s Licenses) checkSigner() error {
	if s.Tokens.signer != nil {
		return nil
	}
	return fault.New(fault.Conflict, "no_licenses", "no signing key is loaded; run this where licenses.signing_keys can be read")
}
