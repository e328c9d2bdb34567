package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/web/console"
)

func (o *operator) wantSignedOut() {
	o.T.Helper()
	o.get("alerts").shows("Admin key").lacks("Sign out")
}

// cookie signs in without following the redirect, and returns the session's cookie.
func (o *operator) cookie(headers ...string) *http.Cookie {
	req := o.request(http.MethodPost, "sign-in", form("key", apptest.AdminKey))
	for name, values := range form(headers...) {
		req.Header.Set(name, values[0])
	}
	cookie, err := http.ParseSetCookie(o.Do(req).Header.Get("Set-Cookie"))
	o.Must(err)
	return cookie
}

func TestOnlyAnAdminKeySignsIn(t *testing.T) {
	onBoth(t, func(t *testing.T, admin *operator) {
		o := stranger(admin.World)
		for _, key := range []string{"", "wrong", apptest.ReadKey, apptest.AppKey} {
			o.post("sign-in", "key", key).want(http.StatusForbidden, "not an admin key")
		}
		for _, address := range append(pageAddresses, actions...) {
			o.get(address).shows("Admin key").lacks("Sign out")
		}
		for _, action := range actions {
			o.post(action, "confirm", "yes").shows("Admin key")
		}
		o.get("events?state=failed").press("Sign in", "key", " "+apptest.AdminKey+"\n").shows("No event matches")
		if log := o.Log(); !strings.Contains(log, "key=admin") || strings.Contains(log, apptest.AdminKey) || strings.Contains(log, apptest.AppKey) {
			t.Errorf("the log should name the key, and hold no secret:\n%s", log)
		}
	})
}

func TestSigningInNeverLeadsOutOfTheConsole(t *testing.T) {
	o := stranger(apptest.New(t, storetest.SQLite(t)))
	for _, back := range []string{"https://example.com", "//example.com", `\\example.com`, "../v1/alerts", "javascript:1", "alerts\n"} {
		answer := o.Do(o.request(http.MethodPost, "sign-in", form("key", apptest.AdminKey, "back", back)))
		apptest.Want(t, "Location for "+back, answer.Header.Get("Location"), "./")
	}
}

func TestTheCookieIsOutOfScriptsReachAndSecureBehindHTTPS(t *testing.T) {
	o := stranger(apptest.New(t, storetest.SQLite(t)))
	if c := o.cookie(); !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Secure || strings.Contains(c.Value, apptest.AdminKey) {
		t.Errorf("the cookie is %s", c)
	}
	for _, proof := range [][]string{{"X-Forwarded-Proto", "https"}, {"Forwarded", "for=x;proto=https"}, {"Origin", "https://billing.example.com", "Sec-Fetch-Site", "same-origin"}} {
		apptest.Want(t, "Secure with "+proof[0], o.cookie(proof...).Secure, true)
	}
}

func TestASessionWorksOnEveryReplicaUntilSignOut(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		stolen := o.request(http.MethodGet, "alerts", nil)
		stolen.AddCookie(o.client.Jar.Cookies(stolen.URL)[0])
		apptest.Want(t, "a copy of the cookie", o.Do(stolen).Status, http.StatusOK)
		phone := signIn(o.World)

		o.at(o.Replica()).get("alerts").press("Sign out").shows("Admin key")
		o.wantSignedOut()
		apptest.Want(t, "the copy after sign-out", o.Do(stolen).Status, http.StatusSeeOther)
		phone.get("alerts").shows("Sign out")
		o.Pass(console.SessionLifetime)
		phone.wantSignedOut()
	})
}

func TestASessionEndsWithItsKey(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		o.at(o.Replica(withKey("admin", "another-secret-0123456789-0123", "admin"))).wantSignedOut()
		for _, change := range []apptest.Option{
			withKey("admin", apptest.AdminKey, "app"),
			func(w *apptest.World) { delete(w.Config.Keys, "admin") },
		} {
			o := signIn(o.World)
			o.at(o.Replica(change)).wantSignedOut()
			// It stays ended where the key is still known, or known again.
			o.wantSignedOut()
		}
	})
}

func TestGuessingIsLimitedAndLocksNoSessionOut(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		guesser := stranger(o.World)
		for range 10 {
			guesser.post("sign-in", "key", "guess").want(http.StatusForbidden)
		}
		disguised := guesser.request(http.MethodPost, "sign-in", form("key", apptest.AdminKey))
		disguised.Header.Set("X-Forwarded-For", "192.0.2.7")
		refused := guesser.send(disguised).want(http.StatusTooManyRequests, "Try again in 10 seconds")
		apptest.Want(t, "Retry-After", refused.header.Get("Retry-After"), "10")
		guesser.get("link?token=guess").want(http.StatusTooManyRequests)
		o.get("alerts").shows("Sign out")

		o.Pass(10 * time.Second)
		for range 3 {
			signIn(o.World)
		}
	})
}

func TestALinkSignsInOnceAndSoon(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		link := func() string {
			token, err := o.App.Sessions.Link(t.Context(), "admin")
			o.Must(err)
			return token
		}
		token, late := link(), link()
		asCookie := o.request(http.MethodGet, "alerts", nil)
		asCookie.AddCookie(&http.Cookie{Name: "paidup_session", Value: token})
		apptest.Want(t, "a link's token as a cookie", o.Do(asCookie).Status, http.StatusSeeOther)

		first := stranger(o.World)
		first.get("link?token=" + token).shows("All is well")
		first.get("link?token=" + token).shows("All is well")
		stranger(o.World).get("link?token="+token).want(http.StatusForbidden, "has been used")
		o.Pass(console.LinkLifetime)
		stranger(o.World).get("link?token=" + late).want(http.StatusForbidden)
	})
}

func TestAFormOutlivesItsSession(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		open := o.subject("acme").press("Grant")
		o.Pass(console.SessionLifetime)
		again := open.press("Grant", "what", "plan:team", "amount", "7", "reason", "a long story").press("Sign in", "key", apptest.AdminKey)
		o.WantSeats("acme", 0)
		again.press("Grant", "what", "plan:team").shows("a long story")
		o.WantSeats("acme", 7)
	})
}

func TestTheConsoleWorksUnderAPrefix(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t))
	mux := http.NewServeMux()
	mux.Handle("/paidup/", http.StripPrefix("/paidup", w.App.Handler()))
	server := httptest.NewServer(mux)
	defer server.Close()
	o := stranger(w)
	o.base = server.URL + "/paidup/console/"

	o.get(server.URL+"/paidup/console").press("Sign in", "key", apptest.AdminKey).shows("All is well").press("Catalog").shows("revision 1")
	o.subject("a/../b").press("Grant").press("Grant", "what", "plan:team", "reason", "trial").shows("Granted plan team")
	o.get("alerts/").shows("Nothing needs you")
	o.get("no/such/page").want(http.StatusNotFound).press("Go to the overview").shows("All is well")
	apptest.Want(t, "cookies that the rest of the site gets", len(o.client.Jar.Cookies(o.request(http.MethodGet, server.URL+"/paidup/v1/alerts", nil).URL)), 0)
}
