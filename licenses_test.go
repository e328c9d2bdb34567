package paidup_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/license"
)

func TestAKeyFromTheLibraryWorksThroughItsHandlerUntilRevoked(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		ctx, cfg := t.Context(), teamConfig(newDatabase(t))
		cfg.Licenses = paidup.Licenses{Devices: "seats", SigningKeys: []string{apptest.SigningKey("library")}, Seller: "Acme"}
		p := open(t, cfg)
		buy(t, p, "user_7")
		mounted := http.StripPrefix("/paidup/", p.Handler())
		site := httptest.NewServer(mounted)
		defer site.Close()
		program := must(license.New(license.Config{
			URL:        site.URL + "/paidup/",
			PublicKeys: serve(mounted, httptest.NewRequest(http.MethodGet, "/paidup/.well-known/jwks.json", nil)).Body.Bytes(),
			Store:      license.File(filepath.Join(t.TempDir(), "license.json")),
			HTTPClient: &http.Client{Timeout: time.Minute},
		}))

		leaked, spare := must(p.IssueLicenseKey(ctx, "user_7", "first sale")), must(p.IssueLicenseKey(ctx, "user_7", ""))
		if l := must(program.Activate(ctx, license.ActivateRequest{Key: leaked.Key})); l.Subject != "user_7" || !l.Has("pro") {
			t.Errorf("after the activation: %+v", l)
		}
		wantCode(t, p.RevokeLicenseKey(ctx, leaked.Key, ""), "unknown_license_key")
		if err := p.RevokeLicenseKey(ctx, leaked.ID, "leaked"); err != nil {
			t.Fatal(err)
		}
		_, err := program.Refresh(ctx)
		if refusal, ok := errors.AsType[*license.Refusal](err); !ok || refusal.Code != "revoked_key" {
			t.Errorf("after the revocation: %v", err)
		}

		first := must(p.LicenseKeys(ctx, "user_7", paidup.Page{Limit: 1}))
		if k := first.Items[0]; k.ID != leaked.ID || k.State != "revoked" || k.Reason != "first sale" || k.RevokeReason != "leaked" {
			t.Errorf("the first key: %+v", k)
		}
		if rest := must(p.LicenseKeys(ctx, "user_7", paidup.Page{Cursor: *first.NextCursor})).Items; len(rest) != 1 || rest[0].ID != spare.ID {
			t.Errorf("the other keys: %+v", rest)
		}
		if all := must(p.LicenseKeys(ctx, "user_7", paidup.Page{})).Items; len(all) != 2 {
			t.Errorf("the zero page: %+v", all)
		}
	})
}
