package typescript_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/browsertest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// licensedPage has no bundler, so it would fail on any import of Node's.
const licensedPage = `<!doctype html>
<script type="importmap">{"imports": {"jose": "/jose/dist/webapi/index.js"}}</script>
<script type="module">
  import { browserStore, LicenseClient } from "/@paidup/client/dist/license/index.js";
  const client = new LicenseClient({ url: %q, publicKeys: %s, store: browserStore("acme"), timeout: 60000, now: () => %d });
  const text = await (location.search ? client.activate(%q) : client.refresh()).then(
    (license) => "pro " + license.has("pro") + ", " + (license.refreshError?.code ?? "fresh"),
    (error) => error.code,
  );
  document.body.innerHTML = "<output id=result>" + text + "</output>";
</script>`

// licenseInABrowser runs the installed client on another origin than Paidup's.
func licenseInABrowser(t *testing.T, modules string) {
	tab := browsertest.NewTab(browsertest.Open(t), t)
	w := apptest.New(t, storetest.SQLite(t), apptest.WithKeys)
	w.Buy("user_7", apptest.Monthly, 1)
	w.Flush()
	publicKeys, key := w.Admin(http.MethodGet, "/.well-known/jwks.json", "").Body, string(w.IssueKey("user_7").Key)

	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(modules)))
	mux.HandleFunc("/{$}", func(out http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(out, licensedPage, w.URL, publicKeys, apptest.Start.UnixMilli(), key)
	})
	site := httptest.NewServer(mux)
	defer site.Close()
	shows := func(query, want string) {
		t.Helper()
		tab.Open(site.URL + "/" + query)
		tab.Run(chromedp.WaitVisible("#result"))
		tab.Shows("output", want)
	}

	shows("", "no_license")
	shows("?activate", "pro true, fresh")
	shows("", "pro true, fresh")
	w.Stop()
	shows("", "pro true, unavailable")
}
