package license

import (
	"cmp"
	"errors"
	"time"
)

// Compare these with [errors.Is]. No error of this package holds a licence key or a token.
var (
	// ErrNoLicense means that nothing was activated or installed yet.
	ErrNoLicense = errors.New("this device has no licence; enter a licence key")
	// ErrUnavailable means that Paidup gave no verdict. It says nothing about the key.
	ErrUnavailable = errors.New("the licensing server gave no usable answer; check the connection, or try again later")

	// ErrAltered is for a token that is malformed, or whose signature does not match.
	ErrAltered = errors.New("the licence token is damaged or was altered; get a new one")
	// ErrAlgorithm is for a token whose alg is not EdDSA, such as "none" or "HS256".
	ErrAlgorithm = errors.New("the licence token is not signed with EdDSA; get a new one")
	// ErrUnknownSigner is for a token whose kid is not in [Config.PublicKeys].
	ErrUnknownSigner = errors.New("the licence token is from a signer that this program does not know; update the program")
	// ErrOtherDevice is for a token that was made for another device.
	ErrOtherDevice = errors.New("the licence token is for another device; activate this one")
	// ErrClock is for a clock that is more than five minutes before the token's issue.
	ErrClock = errors.New("this device's clock is before the licence token's issue; set the date and time")
	// ErrExpired is for a token whose time is up.
	ErrExpired = errors.New("the licence token has expired; go online to renew it, and check the date")
)

// Refusal is Paidup's verdict that a key is not valid on this device. Find it with [errors.As].
type Refusal struct {
	// Code is "unknown_key", "revoked_key", "not_entitled", "not_activated" or "limit_reached".
	Code string `json:"code"`
	// Devices have the places, with "limit_reached". Let the buyer choose one for [ActivateRequest.Replace].
	Devices []Device `json:"devices,omitempty"`
}

// Device is one of the machines that a licence was activated on.
type Device struct {
	ID    string    `json:"id"`
	Label string    `json:"label"`
	Since time.Time `json:"since"`
	// Active is false while the limit has room only for older devices. Replacing such a one makes no room.
	Active bool `json:"active"`
	// SeenAt is when it last reached Paidup, to within a day. It may be zero.
	SeenAt time.Time `json:"seen_at,omitzero"`
}

// refusals are the only codes that judge a key.
var refusals = map[string]string{
	"unknown_key":   "this licence key is not known; check it for typing mistakes",
	"revoked_key":   "this licence key was revoked; ask the seller for a new one",
	"not_entitled":  "this licence has ended or was refunded; renew it, or buy a new one",
	"not_activated": "this device was freed or replaced; activate it again",
	"limit_reached": "this licence is in use on all the devices that it allows; replace one",
}

func (r *Refusal) Error() string { return cmp.Or(refusals[r.Code], "this licence is not valid") }
