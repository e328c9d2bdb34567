package googleplay_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/provider/googleplay"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestABadSettingIsRefusedByName(t *testing.T) {
	account := func(old, with string) func(*config.Connection) {
		return func(c *config.Connection) { c.ServiceAccount = strings.Replace(c.ServiceAccount, old, with, 1) }
	}
	for _, tt := range []struct {
		key    string
		change func(*config.Connection)
	}{
		{"package_name", func(c *config.Connection) { c.PackageName = "" }},
		{"package_name", func(c *config.Connection) { c.PackageName = "com.example/../other" }},
		{"push_audience", func(c *config.Connection) { c.PushAudience = "" }},
		{"push_service_account", func(c *config.Connection) { c.PushServiceAccount = "" }},
		{"service_account", func(c *config.Connection) { c.ServiceAccount = "" }},
		{"service_account", func(c *config.Connection) { c.ServiceAccount = "account.json" }},
		{"service_account", account("client_email", "other")},
		{"service_account", account("http://", "ftp://")},
		{"service_account", account("MII", "MIX")},
		{"jwks_url", func(c *config.Connection) { c.Mode = "live" }},
		{"webhook_secrets", func(c *config.Connection) { c.WebhookSecrets = []string{"secret"} }},
		{"api_token", func(c *config.Connection) { c.APIToken = "token" }},
		{"receipts", func(c *config.Connection) { c.Receipts = true }},
	} {
		c := googleplayfake.Account(books.Options{}).Setup().StoreKeys("http://127.0.0.1")
		tt.change(&c)
		_, err := googleplay.Factory().Connect(provider.Settings{Connection: c})
		if refused, ok := errors.AsType[*provider.SettingError](err); !ok || refused.Key != tt.key || strings.Contains(err.Error(), "PRIVATE") {
			t.Errorf("a bad %s gives %v", tt.key, err)
		}
	}
}

func TestAnAccessTokenIsFetchedOnceAndARefusedKeyRaisesAnAlert(t *testing.T) {
	s := newShop(t)
	s.refuse(googleplayfake.TokenPath, http.StatusBadRequest, "")
	s.buy(solo("ann"))
	s.WantAlerts(alert.TokenRefused, alert.FailingEvents)
	s.heal()
	s.calls("")
	s.buy(solo("bob"))
	apptest.Want(t, "fetches", s.calls("POST "+googleplayfake.TokenPath), 1)
	s.wantPlans("ann", "solo")
	s.WantAlerts()
}

func TestFindingsNameWhatIsWrongAndChangeNothing(t *testing.T) {
	s := newShop(t)
	id, _ := s.Sell(solo("ann"))
	for _, tt := range []struct {
		path       string
		status     int
		code, text string
	}{
		{"/nothing", 0, "", ""},
		{googleplayfake.KeysPath, http.StatusBadGateway, "keys_unreachable", "502"},
		{googleplayfake.TokenPath, http.StatusBadRequest, "token_refused", "new JSON key"},
		{googleplayfake.TokenPath, http.StatusServiceUnavailable, "api_unreachable", "503"},
		{"voidedpurchases", http.StatusUnauthorized, "scope_missing", "36 hours"},
		{"voidedpurchases", http.StatusForbidden, "scope_missing", "may not read the purchases of com.example.app"},
		{":acknowledge", http.StatusUnauthorized, "scope_missing", "may not acknowledge"},
		{"voidedpurchases", http.StatusNotFound, "app_missing", "package_name"},
	} {
		s.refuse(tt.path, tt.status, "")
		p, err := app.Provider(s.Config, s.Account.Name)
		s.Must(err)
		found, err := p.API().SettingsChecker.Findings(t.Context())
		s.Must(err)
		var codes, texts string
		for _, f := range found {
			codes, texts = codes+f.Code, texts+f.Cause+f.Remedy
		}
		apptest.Want(t, "the findings", codes, tt.code)
		apptest.WantText(t, texts, tt.text)
	}
	s.wantAcknowledged(s.token(id), false)
}

func TestABuyerIsSentToGooglePlayToManageASubscription(t *testing.T) {
	s := newShop(t)
	s.buy(solo("ann"))
	a := s.Admin(http.MethodPost, "/v1/portal-sessions", `{"subject":"ann"}`)
	wantAnswer(t, a, http.StatusConflict, "managed_by_store")
	apptest.Want(t, "the link", a.Field("manage_url"), "https://play.google.com/store/account/subscriptions?package=com.example.app&sku=solo_monthly")
}
