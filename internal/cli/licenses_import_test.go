package cli_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/ops/keyimport"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/lemonsqueezyfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestLicensesImportTakesAFileOrAProviderAndPrintsNoKey(t *testing.T) {
	store := lemonsqueezyfake.New(books.Options{})
	api := httptest.NewServer(store)
	defer api.Close()
	_, err := store.Sell(books.One("acme", books.Lifetime, 3))
	k, _ := store.AddKey(lemonsqueezyfake.Key{Limit: 5})
	store.Activate(k.ID, "Laptop")
	file := filepath.Join(t.TempDir(), "keys.csv")
	if err != nil || os.WriteFile(file, []byte("key,subject,notes\n"+k.Text+",acme\n"), 0o600) != nil {
		t.Fatal("set up:", err)
	}
	newSite(t).run("licenses", "import", file).want(1, "licence keys are off")

	setup := store.Setup()
	s := newSite(t, `products.polar = { monthly = "team-monthly" }`, fmt.Sprintf(`license = true
products.old = { once = %q }
[licenses]
devices = "seats"
signing_keys = [%q]
seller = "Acme"
[connections.old]
provider = "lemonsqueezy"
mode = "sandbox"
store_id = %q
webhook_secrets = [%q]
api_token = %q
api_url = %q
`, setup.Products[apptest.Lifetime], apptest.SigningKey("first"), setup.StoreID, setup.Secret, setup.Token, api.URL))
	imports := func(args ...string) result {
		r := s.run(append([]string{"licenses", "import"}, args...)...)
		if strings.Contains(r.stdout+r.stderr, k.Text[:13]) {
			t.Errorf("%q printed the key", args)
		}
		return r
	}
	imports(file, "--connection", "old").want(2, "leave out the file")
	imports("--connection", "polar").want(2, "issue licence keys: old")
	imports(file, "--dry-run").want(0, "Keys to add 1", "Columns ignored notes")
	apptest.WantText(t, imports().want(1, "keys left out: 1").stdout, "no_purchase, left out", "paidup reconcile")

	s.run("reconcile").want(0)
	imports("--dry-run").want(0, "limit_differs", "5 there, 3 here", "Keys to add 1", "Devices to add 1")
	done := decode[keyimport.Result](t, imports("--connection", "old", "--json").want(0).stdout)
	apptest.Want(t, "keys, devices and findings", [3]int{done.KeysAdded, done.DevicesAdded, len(done.Findings)}, [3]int{1, 1, 1})
	imports(file).want(1, "line 2: key: it is already another subject's")
}
