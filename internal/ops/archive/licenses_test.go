package archive_test

import (
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

// licensed has a purchase with a device, a key that works and one that was revoked.
func licensed(t *testing.T, database string) (w *apptest.World, order string, good, revoked usage.Key) {
	w = apptest.New(t, database, apptest.WithLicenses)
	order = w.Buy("", apptest.Lifetime, 1)
	w.Flush()
	good, revoked = w.KeyOf(order).Key, w.KeyOf(order).Key
	w.Admin("DELETE", "/v1/license-keys/lk_2?reason=leaked", "")
	same(t, "activating", w.Program("activate", good, "pc", "label", "Studio").Code, usage.Valid)
	return w, order, good, revoked
}

func TestKeysAndDevicesCarryOnFromACopy(t *testing.T) {
	for name, copyOf := range copies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old, order, good, revoked := licensed(t, storetest.SQLite(t))
			w := movedTo(old, copyOf(t, old.Config.Database))
			same(t, "the device", w.Program("validate", good, "pc").Code, usage.Valid)
			same(t, "the revoked key", w.Program("validate", revoked, "pc").Code, usage.RevokedKey)
			same(t, "one device too many", w.Program("activate", good, "other"), old.Program("activate", good, "other"))
			same(t, "the next key's id", w.KeyOf(order).ID, "lk_3")
			w.Assign(order, "heir")
			same(t, "the device, after a move", w.Program("validate", good, "pc").Code, usage.Valid)
		})
	}
}

func TestAnExportHasNoKeyAndNoHashOfOne(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w, _, good, revoked := licensed(t, newDatabase(t))
		e := exportOf(t, w.Config.Database)
		for i, key := range []usage.Key{good, revoked} {
			same(t, "the hash", string(e.rows["license_keys"][i]["secret_hash"]), strconv.Quote(provider.Masked))
			for _, form := range []string{string(key), key.Plain(), hex.EncodeToString(key.Hash()), base64.RawStdEncoding.EncodeToString(key.Hash()), "PRIVATE KEY"} {
				same(t, "the export holds "+form, strings.Contains(e.text, form), false)
			}
		}
		same(t, "the revocation", string(e.rows["license_keys"][1]["revoke_reason"]), `"leaked"`)
		same(t, "last seen", string(e.rows["holders"][0]["seen_at"]), `"2026-11-02T09:00:00Z"`)
	})
}
