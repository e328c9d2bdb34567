//go:build unix

package e2e

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/storefront"
	"github.com/paidup-dev/paidup/internal/test/browsertest"
)

// The guides' test has no browser, and follows most pages at one provider.
func TestAFirstPurchaseInABrowserOutlastsARestart(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"polar", "stripe", "paddle"} {
		t.Run(provider, func(t *testing.T) { buyInABrowser(t, provider) })
	}
}

func buyInABrowser(t *testing.T, provider string) {
	page := browsertest.Open(t)
	site := &site{t: t, folder: t.TempDir()}
	apiAddress := freeAddress(t)
	site.run("init", "--provider", provider, "--listen", freeAddress(t), "--api-url", "http://"+apiAddress)
	emulator := &server{process: site.start("emulator"), address: apiAddress, client: http.DefaultClient}
	emulator.await("Emulating")
	paidup := site.serve()
	wantText(t, site.run("doctor"), "team")

	key, err := os.ReadFile(filepath.Join(site.folder, ".paidup", "app.key"))
	if err != nil {
		t.Fatal(err)
	}
	header := http.Header{"Authorization": {"Bearer " + strings.TrimSpace(string(key))}, "Content-Type": {"application/json"}}
	call := func(s *server, method, path, body string, status int) string {
		t.Helper()
		return s.do(s.request(method, path, header, body), status)
	}
	wantSeats := func(e entitlement.Entitlements, seats int64) {
		t.Helper()
		if got := *e.Features["seats"].Limit; got != seats || e.Has("pro") != (seats > 0) {
			t.Fatalf("%d seats and plans %v, want %d seats", got, e.Plans, seats)
		}
	}
	subject := func() ledger.Subject {
		return decode[ledger.Subject](t, call(paidup, "GET", "/v1/subjects/org_42", "", 200))
	}
	change := func(body string) checkout.Result {
		return decode[checkout.Result](t, call(paidup, "PATCH", "/v1/subjects/org_42/subscription", body, 200))
	}

	seller := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!DOCTYPE html><p id="checkout">%s</p>`, html.EscapeString(r.FormValue("checkout")))
	}))
	defer seller.Close()
	call(emulator, "POST", "/emulator/webhooks", `{"mode":"held"}`, 200)
	made := decode[checkout.Checkout](t, call(paidup, "POST", "/v1/checkouts",
		`{"subject":"org_42","plan":"team","offer":"monthly","quantity":50,"success_url":"`+seller.URL+`/?checkout={CHECKOUT_ID}"}`, 201))

	if err := chromedp.Do(page, chromedp.Navigate(made.URL), chromedp.Click("#pay"), chromedp.WaitVisible("#checkout")); err != nil {
		t.Fatal(err)
	}
	id, err := chromedp.Run(page, chromedp.Text("#checkout"))
	if err != nil {
		t.Fatal(err)
	}
	wantSeats(subject().Entitlements, 0)
	wantSeats(decode[checkout.Result](t, call(paidup, "POST", "/v1/purchases", `{"subject":"org_42","checkout_id":"`+id+`"}`, 200)).Entitlements, 50)
	if events := site.run("events", "list"); events != "" {
		t.Fatalf("a webhook came while they were held:\n%s", events)
	}

	const on = `button[name="mode"][value="on"]`
	if err := chromedp.Do(page, chromedp.Navigate(emulator.url()), chromedp.Click(on), chromedp.WaitVisible(on+`[aria-pressed="true"]`)); err != nil {
		t.Fatal(err)
	}
	wantText(t, site.run("events", "list"), "subscription.created")
	if purchases := subject().Purchases; len(purchases) != 1 {
		t.Fatalf("%d purchases, want 1", len(purchases))
	}

	bill := decode[storefront.Billing](t, call(paidup, "GET", "/v1/subjects/org_42/billing", "", 200))
	invoice := decode[checkout.Invoice](t, call(paidup, "GET", "/v1/subjects/org_42/payments/"+bill.Payments.Items[0].ID+"/invoice", "", 200))
	if err := chromedp.Do(page, chromedp.Navigate(invoice.URL), chromedp.WaitVisible("#total")); err != nil {
		t.Fatal(err)
	}

	// Neither forgets the subscriber in a restart.
	emulator.kill()
	paidup.kill()
	emulator.process = site.start("emulator")
	emulator.await("Emulating")
	paidup = site.serve()
	wantSeats(change(`{"quantity":60}`).Entitlements, 60)
	wantSeats(change(`{"cancel_at_period_end":true}`).Entitlements, 60)
	site.run("grants", "add", "pilot", "--plan", "lifetime", "--until", "10d", "--reason", "a pilot")
	call(emulator, "POST", "/emulator/time", `{"advance":"32d"}`, 200)
	wantSeats(subject().Entitlements, 0)
	wantText(t, site.run("entitlements", "org_42"), "free")
	wantText(t, site.run("entitlements", "pilot"), "free")
	site.run("reconcile")
	site.run("alerts")
}
