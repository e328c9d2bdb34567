package console_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/browsertest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

var secret = regexp.MustCompile(`id="secret"[^>]*>([^<]+)`)

func (p page) key() usage.Key { return usage.Key(secret.FindStringSubmatch(p.html)[1]) }

// sellLicense gives acme a licensed purchase with two devices, and returns its id.
func sellLicense(w *apptest.World) string {
	order := w.Buy("", apptest.Lifetime, 2)
	w.Flush()
	w.Assign(order, "acme")
	return order
}

func TestAKeyIsIssuedOnceAndRevokedWithAReason(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		order := sellLicense(o.World)
		o.get("catalog").shows("team licensed", "license = true")
		ask := o.subject("acme").shows("No keys").press("Issue a key").shows("The key follows")
		purchase := regexp.MustCompile(`value="(pur_\d+)" selected`).FindStringSubmatch(ask.html)[1]
		made := ask.press("Issue", "purchase", purchase).shows("This is lk_1").lacks("gives nothing")
		key := made.key()
		apptest.Want(t, "where it is shown", fmt.Sprint(made.url.RequestURI(), made.header["Cache-Control"], made.header["Set-Cookie"]), "/console/issue-key[no-store] []")
		apptest.Want(t, "a double click's key", ask.press("Issue", "purchase", purchase).key(), key)
		o.Pass(2 * time.Minute)
		ask.press("Issue", "purchase", purchase).shows("has issued key lk_1 before").lacks(string(key))
		apptest.Want(t, "the keys", strings.Count(o.subject("acme").html, "Revoke key"), 1)

		apptest.Want(t, "the key", o.Program("activate", key, "pc", "label", markup).Code, usage.Valid)
		revoke := o.subject("acme").shows("It follows order", "Works", "Last seen").lacks(string(key)).press("Revoke key")
		revoke.press("Revoke").want(http.StatusUnprocessableEntity, "Give a reason")
		revoke.press("Revoke", "reason", "leaked").shows("Revoked licence key lk_1.", "by key:admin, because: leaked")
		revoke.press("Revoke", "reason", "again").shows("was revoked already").lacks("because: again")
		apptest.Want(t, "the revoked key", o.Program("validate", key, "pc").Code, usage.RevokedKey)

		token := o.subject("acme").press("Offline token")
		token.press("Make the token", "device", "lab", "until", "2030-01-31", "reason", "air gap").shows("works only on lab", "2030", "eyJ")
		token.press("Make the token", "device", "third", "until", "2030-01-31", "reason", "air gap").want(http.StatusConflict, "free a holder")

		stale := o.subject("acme").press("Issue a key")
		o.Assign(order, "heir")
		stale.press("Issue", "purchase", purchase).want(http.StatusConflict, "no longer this subject's")
		stale.press("Issue").shows("of acme", "gives nothing now")
	}, apptest.WithLicenses)
}

func TestASearchForAKeyPutsItInNoAddressOrPage(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		key := string(o.IssueKey("acme").Key)
		part, signedOut := key[6:11], stranger(o.World)
		for _, visitor := range []*operator{o, signedOut} {
			visitor.client.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
				apptest.Want(t, "a redirect holds the key", strings.Contains(strings.ToUpper(r.URL.String()), part), false)
				return nil
			}
		}
		o.post("search", "q", strings.ToLower(key)).shows("acme", "Your search").lacks(strings.ToLower(part))
		o.subject(key).shows("Your search").lacks(part)
		o.post("search", "q", key[1:]).shows("No licence key matches").lacks(part)
		o.subject(key[1:]).want(http.StatusNotFound, "No licence key matches").lacks(part)
		signedOut.post("search", "q", key).shows("Sign in").lacks(part)
		apptest.Want(t, "the log holds the key", strings.Contains(o.Log(), part), false)
	}, apptest.WithKeys)
}

func TestLicenceKeysInABrowser(t *testing.T) {
	t.Parallel()
	b := tab{apptest.New(t, storetest.SQLite(t), apptest.WithLicenses), browsertest.Open(t)}
	sellLicense(b.World)
	fits := func(what string) {
		apptest.Want(t, "overflow of "+what, evaluate[bool](b, `document.documentElement.scrollWidth > innerWidth`), false)
	}
	b.open("sign-in")
	b.load(chromedp.SendKeys("#key", apptest.AdminKey+kb.Enter))
	b.do(chromedp.EmulateViewport(360, 740))
	b.find("acme")
	b.choose("Issue a key")
	b.choose("Issue")
	fits("the key")
	key := evaluate[string](b, `document.getElementById("secret").textContent`)
	apptest.Want(t, "the key", b.Program("activate", usage.Key(key), "pc", "label", markup).Code, usage.Valid)

	b.load(chromedp.SendKeys("#find", strings.ToLower(key)+kb.Enter))
	apptest.Want(t, "the address", evaluate[string](b, `location.search`), "?id=lk_1")
	b.wantText("Your search", "It follows order", "document.title='ran'")
	fits("the subject")
	b.choose("Revoke key")
	b.load(chromedp.SendKeys("#reason", "leaked"+kb.Enter))
	b.wantText("Revoked licence key lk_1.")
	b.choose("Offline token")
	b.load(chromedp.SendKeys("#device", "lab"), chromedp.SetValue("#until", "2030-01-31"), chromedp.SendKeys("#reason", "air gap"+kb.Enter))
	b.wantText("It works only on lab")
	fits("the token")
}
