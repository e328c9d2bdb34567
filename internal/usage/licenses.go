package usage

import (
	"cmp"
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// Licenses are the licence keys in a database. A key is a credential for a subject, and its
// rights are that subject's entitlements now, so no billing event has a key to switch off.
type Licenses struct {
	Usage Usage
	// Devices names the limit whose holders are devices. It is empty where licences are off.
	Devices string
	Tokens  Tokens
}

// LicenseKey is what is known of a key, which is never the key itself.
type LicenseKey struct {
	ID           string    `json:"id"`
	Subject      string    `json:"subject"`
	Purchase     string    `json:"purchase,omitempty" doc:"Set for a key that came with a purchase, and follows it to a new owner."`
	State        string    `json:"state" enum:"active,revoked"`
	CreatedAt    time.Time `json:"created_at"`
	CreatedBy    string    `json:"created_by"`
	Reason       string    `json:"reason,omitempty"`
	RevokedAt    time.Time `json:"revoked_at,omitzero"`
	RevokedBy    string    `json:"revoked_by,omitempty"`
	RevokeReason string    `json:"revoke_reason,omitempty"`
}

// IssuedKey is a new key.
type IssuedKey struct {
	ID  string `json:"id"`
	Key Key    `json:"key" doc:"It is shown only here."`
}

// ShowKey returns a stored key as people and applications see it.
func ShowKey(k store.LicenseKey) LicenseKey {
	shown := LicenseKey{
		ID: ids.LicenseKey.Format(k.ID), Subject: k.Subject, Purchase: ids.Purchase.Format(k.ObjectID), State: "active",
		CreatedAt: k.CreatedAt, CreatedBy: k.CreatedBy, Reason: k.Reason, RevokedAt: k.RevokedAt, RevokedBy: k.RevokedBy, RevokeReason: k.RevokeReason,
	}
	if !k.RevokedAt.IsZero() {
		shown.State = "revoked"
	}
	return shown
}

// Check refuses where the configuration has no licences.
func (s Licenses) Check() error {
	if s.Devices == "" {
		return fault.New(fault.Conflict, "no_licenses", "licence keys are off; add [licenses] to the configuration, with devices and signing_keys")
	}
	return nil
}

// Issue makes a key for a subject.
func (s Licenses) Issue(ctx context.Context, subject, actor, reason string) (IssuedKey, error) {
	return s.IssueAs(ctx, subject, NewKey(), actor, reason)
}

// IssueAs is Issue with a given key. Doing so again with the same key adds nothing.
func (s Licenses) IssueAs(ctx context.Context, subject string, key Key, actor, reason string) (IssuedKey, error) {
	if err := cmp.Or(s.Check(), ledger.CheckSubject(subject), fault.CheckOptionalReason(reason)); err != nil {
		return IssuedKey{}, err
	}
	k := store.LicenseKey{Subject: subject, CreatedBy: actor, Reason: reason}
	err := s.Usage.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return insertKey(ctx, tx, &k, key) })
	return issued(k, key, err)
}

// IssueFor gives a licensed purchase a key. Doing so again with the same key adds nothing.
func (s Licenses) IssueFor(ctx context.Context, purchase int64, key Key, actor, reason string) (IssuedKey, error) {
	if err := cmp.Or(s.Check(), fault.CheckOptionalReason(reason)); err != nil {
		return IssuedKey{}, err
	}
	var k store.LicenseKey
	err := s.Usage.Ledger.KeyPurchase(ctx, purchase, func(ctx context.Context, tx *store.Tx, _ string) error {
		k = store.LicenseKey{ObjectID: purchase, CreatedBy: actor, Reason: reason}
		return insertKey(ctx, tx, &k, key)
	})
	return issued(k, key, err)
}

func insertKey(ctx context.Context, tx *store.Tx, k *store.LicenseKey, key Key) error {
	added, err := tx.InsertLicenseKey(ctx, k, key.Hash())
	if err == nil && !added {
		*k, err = tx.LicenseKeyByHash(ctx, key.Hash())
	}
	return err
}

func issued(k store.LicenseKey, key Key, err error) (IssuedKey, error) {
	if err != nil {
		return IssuedKey{}, err
	}
	return IssuedKey{ID: ids.LicenseKey.Format(k.ID), Key: key}, nil
}

// Revoke ends a key for good, and leaves its devices to the subject's other keys. A repeat changes nothing.
func (s Licenses) Revoke(ctx context.Context, id, actor, reason string) (LicenseKey, error) {
	if err := fault.CheckOptionalReason(reason); err != nil {
		return LicenseKey{}, err
	}
	row, _ := ids.LicenseKey.Parse(id)
	err := s.Usage.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.RevokeLicenseKey(ctx, row, actor, reason) })
	if err != nil {
		return LicenseKey{}, err
	}
	return s.Get(ctx, id)
}

// Get returns what is known of a key, by its id.
func (s Licenses) Get(ctx context.Context, id string) (LicenseKey, error) {
	row, _ := ids.LicenseKey.Parse(id)
	k, err := s.Usage.DB.LicenseKey(ctx, row)
	if err == nil && k.ID == 0 {
		// The text may be a key, so it is not repeated.
		err = fault.New(fault.NotFound, "unknown_license_key", "no licence key has this id; list the subject's keys to see their ids, such as lk_1")
	}
	return ShowKey(k), err
}

// List returns a page of a subject's keys, oldest first.
func (s Licenses) List(ctx context.Context, subject, cursor string, atMost int) (ids.Page[LicenseKey], error) {
	if err := ledger.CheckSubject(subject); err != nil {
		return ids.Page[LicenseKey]{}, err
	}
	return ids.List(ids.LicenseKey, cursor, atMost,
		func(after int64, atMost int) ([]store.LicenseKey, error) {
			return s.Usage.DB.LicenseKeysOfSubject(ctx, subject, after, atMost)
		},
		func(k store.LicenseKey) (int64, LicenseKey) { return k.ID, ShowKey(k) })
}
