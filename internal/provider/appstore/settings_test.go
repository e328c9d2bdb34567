package appstore_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/provider/appstore"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tryConnect(fake appstorefake.Fake, change func(*provider.Settings)) (provider.Provider, error) {
	s := provider.Settings{Connection: fake.Setup().StoreKeys(""), Name: "ios", Gate: provider.Unrationed{}, Records: noRecords{}, Transport: appleOf(fake, fake)}
	if change != nil {
		change(&s)
	}
	return appstore.Factory().Connect(s)
}

func connect(t testing.TB, fake appstorefake.Fake, change func(*provider.Settings)) provider.Provider {
	t.Helper()
	p, err := tryConnect(fake, change)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestABadSettingIsRefusedByItsKey(t *testing.T) {
	fake := newFake(books.Options{}, appstorefake.Sandbox)
	for want, change := range map[string]func(*provider.Settings){
		"bundle_id: is missing":                    func(s *provider.Settings) { s.BundleID = "" },
		"issuer_id: is missing":                    func(s *provider.Settings) { s.IssuerID = "" },
		"key_id: is missing":                       func(s *provider.Settings) { s.KeyID = "" },
		"private_key: is missing":                  func(s *provider.Settings) { s.PrivateKey = "" },
		"private_key: is not":                      func(s *provider.Settings) { s.PrivateKey = "AuthKey.p8" },
		"private_key: is not an In-App":            func(s *provider.Settings) { s.PrivateKey = apptest.SigningKey("of another kind") },
		"app_id: is missing":                       func(s *provider.Settings) { s.Mode, s.RootCertificate = "live", "" },
		"root_certificate: would let others":       func(s *provider.Settings) { s.Mode, s.AppID = "live", 1 },
		"root_certificate: is not a certificate":   func(s *provider.Settings) { s.RootCertificate = s.PrivateKey },
		"webhook_secrets: is not a setting":        func(s *provider.Settings) { s.WebhookSecrets = []string{"a secret"} },
		"api_token: is not a setting":              func(s *provider.Settings) { s.APIToken = "a token" },
		"package_name: is not a setting":           func(s *provider.Settings) { s.PackageName = "com.example.app" },
		"receipts: is not a setting":               func(s *provider.Settings) { s.Receipts = true },
		"subject_metadata_key: is not a setting f": func(s *provider.Settings) { s.SubjectMetadataKey = "user_id" },
	} {
		_, err := tryConnect(fake, change)
		if refused, ok := errors.AsType[*provider.SettingError](err); !ok || !strings.HasPrefix(refused.Error(), want) || strings.Contains(refused.Message, "PRIVATE KEY") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// delivering is an environment whose notifications get a status from the endpoint.
func delivering(fake appstorefake.Fake, status int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, e := range fake.Take() {
			fake.LogDelivery(books.Delivery{Event: e, Status: status})
		}
		fake.ServeHTTP(w, r)
	})
}

func answering(status int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

func TestDoctorTriesTheKeyAndATestNotificationInBothEnvironments(t *testing.T) {
	production, sandbox := newFake(books.Options{}, appstorefake.Production), newFake(books.Options{}, appstorefake.Sandbox)
	sound, soundSandbox := delivering(production, http.StatusOK), delivering(sandbox, http.StatusOK)
	for name, c := range map[string]struct {
		apple      apple
		change     func(*provider.Settings)
		want, says string
	}{
		"sound":          {apple: appleOf(sound, soundSandbox)},
		"only a sandbox": {apple: appleOf(answering(500), soundSandbox), change: func(s *provider.Settings) { s.Mode = "sandbox" }},
		"another key":    {appleOf(sound, soundSandbox), func(s *provider.Settings) { s.KeyID = "ANOTHER" }, "token_refused!", "key_id"},
		"another issuer": {appleOf(sound, soundSandbox), func(s *provider.Settings) { s.IssuerID = "another" }, "token_refused!", "issuer_id"},
		"another bundle": {appleOf(sound, soundSandbox), func(s *provider.Settings) { s.BundleID = "another" }, "token_refused!", "bundle_id"},
		"a slow clock":   {appleOf(sound, soundSandbox), func(s *provider.Settings) { s.Now = func() time.Time { return time.Now().Add(-time.Hour) } }, "token_refused!", "clock"},
		"another app id": {appleOf(sound, soundSandbox), func(s *provider.Settings) { s.AppID++ }, "test_notification_failed!", "than app_id names"},
		"not released":   {appleOf(answering(401), soundSandbox), nil, "app_not_released", "first release"},
		"no URL":         {appleOf(appstorefake.New(books.Options{}, appstorefake.Production), soundSandbox), nil, "endpoint_missing!", "/webhooks/ios"},
		"no answer":      {appleOf(delivering(production, 0), soundSandbox), nil, "test_notification_failed!", "NO_RESPONSE"},
		"sandbox's URL":  {appleOf(sound, delivering(sandbox, 404)), nil, "test_notification_failed", "Sandbox Server URL"},
		"sandbox down":   {appleOf(sound, answering(503)), nil, "test_notification_unknown", "503"},
	} {
		p := connect(t, production, func(s *provider.Settings) {
			s.Mode, s.RootCertificate, s.Roots, s.Transport = "live", "", fakeRoots(), c.apple
			if c.change != nil {
				c.change(s)
			}
		})
		findings := must(p.API().SettingsChecker.Findings(t.Context()))
		var codes []string
		for _, f := range findings {
			codes = append(codes, f.Code+map[bool]string{true: "!"}[f.Problem])
		}
		apptest.Want(t, name, strings.Join(codes, " "), c.want)
		apptest.WantText(t, fmt.Sprint(findings), c.says)
	}
}

func TestDoctorWaitsForATestNotificationOnlySoLong(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	findings := must(connect(t, newFake(books.Options{}, appstorefake.Sandbox), nil).API().SettingsChecker.Findings(ctx))
	if len(findings) != 1 || findings[0].Code != "test_notification_unknown" || findings[0].Problem {
		t.Errorf("found %+v", findings)
	}
}

// noRecords stands in for the database.
type noRecords struct{ provider.Records }

func (noRecords) Now() time.Time { return apptest.Start }
