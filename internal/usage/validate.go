package usage

import (
	"context"
	"maps"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/store"
)

// Code is the verdict on a key and a device.
type Code string

// The codes.
const (
	Valid        Code = "valid"
	UnknownKey   Code = "unknown_key"
	RevokedKey   Code = "revoked_key"
	NotEntitled  Code = "not_entitled"
	NotActivated Code = "not_activated"
	Deactivated  Code = "deactivated"
	LimitReached Code = "limit_reached"
)

// maxListed is how many devices a verdict lists.
const maxListed = 100

// Verdict is the answer to a program. Only a verdict says that a key is not valid.
type Verdict struct {
	Valid        bool                      `json:"valid"`
	Code         Code                      `json:"code" enum:"valid,unknown_key,revoked_key,not_entitled,not_activated,deactivated,limit_reached"`
	Entitlements *entitlement.Entitlements `json:"entitlements,omitempty" doc:"Only where it is valid."`
	Token        string                    `json:"token,omitempty" doc:"A JWT that lets the program work offline. Only where it is valid."`
	Devices      []Holder                  `json:"devices,omitempty" doc:"The oldest 100, with limit_reached. Activate with one of them as replace."`
	// Expires is the token's, by the real clock.
	Expires time.Time `json:"-"`
}

// Asked is a key and a device that have been looked up.
type Asked struct {
	store.Activation
	key store.ActivationKey
}

// Look finds a key and a device, which may be "" for none. Its KeyID is zero for an unknown
// key. It is a step of its own so that a caller can ration what follows.
func (s Licenses) Look(ctx context.Context, key Key, device string) (a Asked, err error) {
	if device != "" {
		if err := CheckDevice(device); err != nil {
			return a, err
		}
	}
	a.key = store.ActivationKey{Hash: key.Hash(), Feature: s.Devices, Device: device}
	a.Activation, err = s.Usage.DB.Activation(ctx, a.key)
	return a, err
}

// CheckDevice refuses a device's id that is outside the rule.
func CheckDevice(id string) error {
	if validID(id) {
		return nil
	}
	return fault.New(fault.Invalid, "invalid_device", "a device's id is %s", idRule)
}

// Refusal says why a key gives nothing, whatever its subject has, or is "".
func (a Asked) Refusal() Code {
	switch {
	case a.KeyID == 0:
		return UnknownKey
	case !a.RevokedAt.IsZero():
		return RevokedKey
	case a.Subject.Subject == "", TakenBack(&a.Purchase):
		return NotEntitled
	}
	return ""
}

// TakenBack reports whether a purchase's keys give nothing, since its money went back.
func TakenBack(o *store.Object) bool {
	// The reason alone is asked for, which for an order depends on no rule and no time.
	reason := o.Access(billing.Rules{}, time.Time{}).Reason
	return o.Kind == billing.Order && (reason == billing.Reason(billing.Refunded) || reason == billing.DisputeLost)
}

func (s Licenses) limitOf(a Asked) store.Limit {
	return store.Limit{Subject: a.Subject.Subject, Feature: s.Devices}
}

// Validate judges a key on a device that was activated before. It writes at most once a day for
// a device, and answers even where it cannot.
func (s Licenses) Validate(ctx context.Context, a Asked) (Verdict, error) {
	if code := a.Refusal(); code != "" {
		return Verdict{Code: code}, nil
	}
	v, err := s.judge(ctx, a.Activation, s.Tokens.Lifetime)
	if dayAgo := s.Usage.DB.Now().Add(-day); v.Valid && !a.Device.SeenAt.After(dayAgo) {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		// The date only helps people tell devices apart.
		_ = s.Usage.DB.Share(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.NoteSeen(ctx, a.Device.Row, dayAgo) })
	}
	return v, err
}

// judge goes by a subject and its device, whatever the key.
func (s Licenses) judge(ctx context.Context, a store.Activation, lifetime time.Duration) (Verdict, error) {
	current, err := s.Usage.Ledger.UpToDate(ctx, a.Subject, a.Newest)
	if err != nil {
		return Verdict{}, err
	}
	e, err := current.Decode()
	if err != nil {
		return Verdict{}, err
	}
	allowed := e.Features[s.Devices]
	switch {
	case allowed.Limit == nil && !allowed.Unlimited:
		return Verdict{}, s.errNoDevices()
	case !allowed.Granted:
		return Verdict{Code: NotEntitled}, nil
	case a.Device.Row == 0:
		return Verdict{Code: NotActivated}, nil
	}
	r := room{limit: store.Limit{Subject: e.Subject, Feature: s.Devices}, allowed: allowed, used: a.Used}
	if err := r.findInactive(ctx, s.Usage.DB.Queries); err != nil {
		return Verdict{}, err
	}
	if !r.show(a.Device).Active {
		return r.full(ctx, s.Usage.DB.Queries)
	}
	return s.valid(ctx, a, e, lifetime)
}

// full is the verdict where there is no room.
func (r room) full(ctx context.Context, q store.Queries) (Verdict, error) {
	v := Verdict{Code: LimitReached}
	devices, err := q.Holders(ctx, r.limit, 0, maxListed)
	for _, h := range devices {
		v.Devices = append(v.Devices, r.show(h))
	}
	return v, err
}

// valid is the verdict with a token, which is dated by the real clock: the one that a program has.
func (s Licenses) valid(ctx context.Context, a store.Activation, e entitlement.Entitlements, lifetime time.Duration) (Verdict, error) {
	issued, ahead := s.Usage.DB.RealNow(), s.Usage.DB.Ahead()
	expires := issued.Add(ahead + lifetime)
	ends, err := s.Usage.Ledger.Ends(ctx, a.Subject, a.Newest, expires)
	if err != nil {
		return Verdict{}, err
	}
	expires = billing.Earliest(expires, ends[s.Devices])
	features := maps.Clone(e.Features)
	for name, end := range ends {
		if f := features[name]; end.Before(expires) {
			f.Until = end
			features[name] = f
		}
	}
	expires = expires.Add(-ahead).Truncate(time.Second).UTC()
	token, err := s.Tokens.sign(claims{
		Subject: e.Subject, Device: a.Device.ID, Plans: e.Plans, Features: features, Version: e.Version,
		IssuedAt: issued.Unix(), Expires: expires.Unix(),
	})
	if err != nil {
		return Verdict{}, err
	}
	return Verdict{Valid: true, Code: Valid, Entitlements: &e, Token: token, Expires: expires}, nil
}
