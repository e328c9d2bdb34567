package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// atEachProvider runs a test on a site whose one connection, with no API token, is
// to that provider on the web.
func atEachProvider(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	for _, newAccount := range fakes.Web {
		setup := fakes.Setup(newAccount)
		settings := fmt.Sprintf("provider = %q", setup.Provider)
		if setup.StoreID != "" {
			settings += fmt.Sprintf("\nstore_id = %q", setup.StoreID)
		}
		t.Run(setup.Provider, func(t *testing.T) {
			t.Parallel()
			test(t, newSite(t, `provider = "polar"`, settings, "polar", "shop", "team-monthly", setup.Products[books.Monthly.Key]))
		})
	}
}

func TestTestWebhookBuysRepeatsAndRefunds(t *testing.T) { atEachProvider(t, buyRepeatAndRefund) }

func buyRepeatAndRefund(t *testing.T, s *site) {
	subject := strings.Repeat("x", 255)
	buy := func(flags ...string) result {
		return s.run(append([]string{"test-webhook", "--subject", subject, "--quantity", "4", "--email", "a@example.com"}, flags...)...)
	}
	sent := decode[struct{ Order, Outcome string }](t, buy("--json").want(0).stdout)
	if !strings.HasPrefix(sent.Order, "paidup_test_") || sent.Outcome != "processed" {
		t.Fatalf("sent %+v", sent)
	}
	s.run("entitlements", subject).want(0, "Plans team", "seats 4")
	s.run("events", "show", "ev_1").want(0, "Customer paidup_test_", "a@example.com")

	buy("--order", sent.Order).want(0, "Outcome duplicate", "Order "+sent.Order)
	buy("--order", strings.TrimPrefix(sent.Order, "paidup_test_")).want(0, "Outcome duplicate", "Order "+sent.Order)
	if hint := buy("--order", sent.Order, "--refund").want(0, "Outcome processed").stderr; hint != "" {
		t.Errorf("a true refund said %q", hint)
	}
	buy("--order", sent.Order, "--refund").want(0, "Outcome duplicate")
	s.run("entitlements", subject).want(0, "Plans free")

	buy().want(0, "Outcome processed")
	s.run("entitlements", subject).want(0, "Plans team")
}

func TestTestWebhookSaysThatARefundedOrderWasNeverBought(t *testing.T) {
	atEachProvider(t, func(t *testing.T, s *site) {
		s.run("test-webhook", "--subject", "a", "--order", "first").want(0)
		for _, outcome := range []string{"processed", "duplicate"} {
			hint := s.run("test-webhook", "--subject", "a", "--order", "mistyped", "--refund").want(0, "Outcome "+outcome).stderr
			if !strings.Contains(hint, "never got the purchase of order paidup_test_mistyped") {
				t.Errorf("a refund that was %s said %q", outcome, hint)
			}
		}
		s.run("entitlements", "a").want(0, "Plans team")
	})
}

func TestTestWebhookSaysWhatToUseForAnAppStore(t *testing.T) {
	t.Parallel()
	for _, newAccount := range fakes.Stores {
		account := newAccount(books.Options{})
		api := httptest.NewServer(account)
		t.Cleanup(api.Close)
		setup := account.Setup()
		settings := fmt.Sprintf("api_url = %q\n", api.URL) + apptest.StoreSettings(setup, api.URL)
		s := newSite(t, `webhook_secrets = ["`+webhookSecret+`"]`, settings, `provider = "polar"`, fmt.Sprintf("provider = %q", setup.Provider),
			"team-monthly", setup.Products[books.Monthly.Key])
		s.run("test-webhook", "--subject", "a").want(1, "cannot sign test webhooks", setup.Name, "paidup emulator", "paidup doctor")
	}
}

func TestTestWebhookChecksItsFlagsBeforeTheConfig(t *testing.T) {
	t.Parallel()
	missing := filepath.Join(t.TempDir(), "none.toml")
	for want, flags := range map[string][]string{
		"missing flags: --subject":     {},
		"--subject: a subject id is":   {"--subject", "..", "--refund"},
		"--refund needs --order":       {"--subject", "a", "--refund"},
		"--quantity must be 1 or more": {"--subject", "a", "--quantity", "0"},
		"--order must be at most 243":  {"--subject", "a", "--order", strings.Repeat("x", 244)},
	} {
		run(t, append([]string{"test-webhook", "--config", missing}, flags...)...).want(2, want)
	}
}

func TestTestWebhookNamesTheChoices(t *testing.T) {
	t.Parallel()
	s := newSite(t, "[features]", `
[connections.eu]
provider = "polar"
mode = "sandbox"
webhook_secrets = ["another-secret"]

[connections.unused]
provider = "polar"
mode = "sandbox"
webhook_secrets = ["a-third-secret"]

[plans.solo]
products = { polar = { once = "solo" }, eu = { once = "solo-eu" } }

[features]`)
	send := func(flags string) result { return s.run(strings.Fields("test-webhook --subject a " + flags)...) }
	send("").want(2, "add --connection", "eu, polar, unused")
	send("--connection us").want(2, `--connection "us" is not one of`, "eu, polar, unused")
	send("--connection polar").want(2, "add --plan", "solo, team")
	send("--connection polar --plan free").want(2, `--plan "free" is not one of`, "solo, team")
	send("--connection unused").want(1, "add products.unused")
	send("--connection eu").want(0, "Outcome processed", "Plan solo")
	s.run("entitlements", "a").want(0, "Plans solo")
}

func TestTestWebhookRefusesALiveConnectionUnlessForced(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sandbox", "live")
	s.run("test-webhook", "--subject", "a").want(1, "is live", "--force")
	s.run("entitlements", "a").want(0, "Plans free")
	s.run("test-webhook", "--subject", "a", "--force").want(0, "Outcome processed")
}

func TestTestWebhookFindsTheServer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	send := func(flags ...string) result {
		return s.run(append([]string{"test-webhook", "--subject", "a"}, flags...)...)
	}
	host := "127.0.0.1"
	for _, next := range []string{"0.0.0.0", "[::]", ""} {
		s.edit(`listen = "`+host, `listen = "`+next)
		host = next
		send().want(0, "Outcome processed")
	}
	s.edit(strings.TrimPrefix(s.server.URL, "http://127.0.0.1"), ":0")
	send().want(2, "port 0", "--url")
	for _, path := range []string{"", "/", "/webhooks/polar"} {
		send("--url", s.server.URL+path).want(0, "Outcome processed")
	}
	send("--url", s.server.Listener.Addr().String()).want(2, "--url is not an http or https URL")
}

func TestTestWebhookExplainsAFailure(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	send := func(flags ...string) result {
		return s.run(append([]string{"test-webhook", "--subject", "a"}, flags...)...)
	}

	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Welcome") }))
	defer stranger.Close()
	send("--url", stranger.URL).want(1, "200 OK", "leads to Paidup")

	mend := storetest.Break(t, filepath.Join(filepath.Dir(s.path), "paidup.db"), "objects", "1")
	send().want(1, "did not apply it", "paidup events list")
	mend()

	s.edit(webhookSecret, "a-newer-secret")
	send().want(1, "401 Unauthorized", "restart it with the same secrets")
	s.edit("connections.polar", "connections.renamed", "products.polar", "products.renamed")
	send().want(1, "404 Not Found", "no such connection")
	s.server.Close()
	send().want(1, `Start the server with "paidup serve"`)
}
