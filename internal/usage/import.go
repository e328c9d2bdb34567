package usage

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// OldKey is a key that something else issued.
type OldKey struct {
	Key     Key
	Subject string
	// Purchase is what it was bought with, or zero. With Follows it becomes that purchase's own key, and
	// Subject is the purchase's owner.
	Purchase int64
	Follows  bool
	Revoked  bool
	// Reason says where it is from, for history.
	Reason string
	// Devices have an ID, and may have a Label and a Since.
	Devices []store.Holder
}

// Imported counts what an import did, or would do.
type Imported struct {
	KeysAdded int `json:"keys_added"`
	KeysKnown int `json:"keys_known"`
	// KeysRevoked may be added or known.
	KeysRevoked  int `json:"keys_revoked"`
	DevicesAdded int `json:"devices_added"`
	// DevicesInactive are those of the added that are past their subject's limit.
	DevicesInactive int `json:"devices_inactive"`
	// DevicesKnown are there already, or were imported before and freed since.
	DevicesKnown int `json:"devices_known"`
	// DevicesOfRevoked are left out, since they would take the places of those that work.
	DevicesOfRevoked int `json:"devices_of_revoked_keys"`
}

var errMoved = errors.New("a key or its purchase got another owner during the import; run the same command again")

// Import stores keys and their devices in one transaction, and adds what it did to done. A repeat adds only
// what is new: it brings back no device that was freed, and no key that was revoked. Unless it is a dry run,
// each purchase that a key Follows must have been through Ledger.KeyPurchase.
func (s Licenses) Import(ctx context.Context, keys []OldKey, actor string, dryRun bool, done *Imported) error {
	write := s.Usage.DB.Write
	if dryRun {
		write = s.Usage.DB.DryRun
	}
	var subjects []string
	for _, k := range keys {
		subjects = append(subjects, k.Subject)
	}
	var w importWrite
	err := write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		w = importWrite{Licenses: s, Imported: *done, tx: tx, actor: actor}
		w.rights, err = s.Usage.Ledger.LockAllRights(ctx, tx, subjects)
		for i := 0; i < len(keys) && err == nil; i++ {
			err = w.addKey(ctx, keys[i])
		}
		// The order of arrival decides which are active, also among those of a subject's several keys.
		slices.SortStableFunc(w.devices, func(a, b oldDevice) int { return a.Since.Compare(b.Since) })
		for i := 0; i < len(w.devices) && err == nil; i++ {
			err = w.addDevice(ctx, w.devices[i])
		}
		return err
	})
	if err == nil {
		*done = w.Imported
	}
	return err
}

type importWrite struct {
	Licenses
	Imported
	tx      *store.Tx
	actor   string
	rights  map[string]ledger.Rights
	devices []oldDevice
}

type oldDevice struct {
	store.Holder
	key     int64
	subject string
}

func (w *importWrite) addKey(ctx context.Context, old OldKey) (err error) {
	var purchase store.Object
	if old.Purchase != 0 {
		purchase, err = w.tx.ObjectByID(ctx, old.Purchase)
		if err != nil {
			return err
		}
	}
	k := store.LicenseKey{Subject: old.Subject, CreatedBy: w.actor, Reason: old.Reason}
	if old.Follows {
		k.ObjectID = purchase.ID
		k.Subject, _ = ledger.OwnerOf(w.rights[old.Subject].Catalog, &purchase, billing.Customer{})
	}
	added, err := w.tx.InsertLicenseKey(ctx, &k, old.Key.Hash())
	if added {
		w.KeysAdded++
	} else if err == nil {
		w.KeysKnown++
		k, err = w.tx.LicenseKeyByHash(ctx, old.Key.Hash())
	}
	switch {
	case err != nil:
		return err
	case k.Subject != old.Subject:
		return errMoved
	case !k.RevokedAt.IsZero():
		w.DevicesOfRevoked += len(old.Devices)
		return nil
	case old.Revoked:
		w.KeysRevoked++
		w.DevicesOfRevoked += len(old.Devices)
		return w.tx.RevokeLicenseKey(ctx, k.ID, w.actor, old.Reason)
	case len(old.Devices) == 0:
		return nil
	}
	erased, err := buyerErased(ctx, w.tx.Queries, k.Subject, purchase)
	for _, d := range old.Devices {
		if erased || w.rights[k.Subject].Erased {
			d.Label = ""
		}
		d.ObjectID, d.Since = k.ObjectID, cmp.Or(d.Since, w.tx.Now)
		w.devices = append(w.devices, oldDevice{d, k.ID, k.Subject})
	}
	return err
}

// addDevice goes past the limit, so that a device is there when the limit returns or an older one is freed.
func (w *importWrite) addDevice(ctx context.Context, d oldDevice) error {
	rights, limit := w.rights[d.subject], store.Limit{Subject: d.subject, Feature: w.Devices}
	if checkFeature(rights, w.Devices, entitlement.LimitType) != nil {
		return w.errNoDevices()
	}
	first, err := w.tx.NoteImportedDevice(ctx, d.key, d.ID)
	if err != nil {
		return err
	}
	stored, used, err := w.tx.Holder(ctx, limit, d.ID)
	switch {
	case err != nil:
		return err
	case !first || stored.Row != 0:
		w.DevicesKnown++
		return nil
	case !rights.Catalog.EntitleTo(rights.Totals, w.Devices).Allows(used + 1):
		w.DevicesInactive++
	}
	w.DevicesAdded++
	return w.tx.InsertHolder(ctx, limit, d.Holder)
}
