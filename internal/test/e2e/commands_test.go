//go:build unix

package e2e

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestVersionCanBeStamped(t *testing.T) {
	t.Parallel()
	wantText(t, start(t, t.TempDir(), nil, "version").wantExit(0), "paidup "+stampedVersion+" ")
}

func TestTestWebhookGivesAccessOnceAndItsRefundRemovesIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		site := newSite(t, newDatabase(t))
		site.connect(newPolar(t))
		s := site.serve()
		buy := []string{"test-webhook", "--url", s.url(), "--subject", "org_42", "--quantity", "7", "--order", "first"}
		held := func() entitlement.Entitlements {
			return decode[entitlement.Entitlements](t, site.run("entitlements", "org_42", "--json"))
		}

		wantText(t, site.run(buy...), "processed", "paidup_test_first")
		wantText(t, site.run(buy...), "duplicate")
		if e := held(); !e.Has("pro") || !e.Features["seats"].Allows(7) || e.Features["seats"].Allows(8) {
			t.Errorf("after the purchase: %+v", e)
		}
		wantText(t, site.run(append(buy, "--refund")...), "processed")
		if e := held(); e.Has("pro") || e.Has("seats") {
			t.Errorf("after the refund: %+v", e)
		}
	})
}

func wantEmpty(t *testing.T, folder string) {
	t.Helper()
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v %v", left, err)
	}
}

func TestDemoTellsItsStoryAndExits(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	p := start(t, folder, nil, "demo", "--exit")
	wantText(t, p.wantExit(0), "200 duplicate", "401 webhook_unverified", "seats 25", "user_9 has plan free", "was checked")
	if p.stderr.String() != "" {
		t.Errorf("the demo logged: %s", p)
	}
	wantEmpty(t, folder)
}

func TestDemoSuggestsCommandsThatWorkWhenPasted(t *testing.T) {
	t.Parallel()
	// The paths in the commands need quoting.
	folder := t.TempDir() + "/it's here"
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	p := start(t, folder, nil, "demo")
	suggestions := p.await(`(?s)another terminal(.*)Ctrl-C`)
	_, noCurl := exec.LookPath("curl")

	var printed strings.Builder
	for line := range strings.Lines(suggestions) {
		if !strings.HasPrefix(line, "  ") || noCurl != nil && strings.HasPrefix(line, "  curl") {
			continue
		}
		pasted := exec.CommandContext(t.Context(), "sh", "-c", line)
		pasted.Dir, pasted.Env = folder, []string{"PATH=" + os.Getenv("PATH")}
		out, err := pasted.CombinedOutput()
		if err != nil {
			t.Errorf("%s%v\n%s", line, err, out)
		}
		printed.Write(out)
	}
	wantText(t, strings.Join(strings.Fields(printed.String()), " "), "seats 12", "order.refunded", "ID ev_1")
	if noCurl == nil {
		wantText(t, printed.String(), `"subject":"org_42"`, `"purchases":[`)
	}
	browser := &http.Client{}
	browser.Jar, _ = cookiejar.New(nil)
	page, err := browser.Get(p.await(`(http://\S+/console/link\S+)\n`))
	if err != nil {
		t.Fatal(err)
	}
	defer page.Body.Close()
	html, _ := io.ReadAll(page.Body)
	wantText(t, string(html), "alerts need you", "Sign out")
	alerts, err := browser.Get(page.Request.URL.JoinPath("alerts").String())
	if err != nil {
		t.Fatal(err)
	}
	defer alerts.Body.Close()
	html, _ = io.ReadAll(alerts.Body)
	wantText(t, string(html), "bad_signature")
	if strings.Contains(p.String(), "alert opened") {
		t.Errorf("the story's alerts are in the log: %s", p)
	}

	p.signal(os.Interrupt)
	p.wantExit(0)
	wantEmpty(t, folder)
}
