package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/web/guard"
)

// visit is what every part of a page may need to know.
type visit struct {
	Session
	now time.Time
	// here is the page's own address, relative like every link.
	here string
}

type visitKey struct{}

func visiting(ctx context.Context) visit {
	v, _ := ctx.Value(visitKey{}).(visit)
	return v
}

// actor names the key in history, as the API does.
func (v visit) actor() string { return "key:" + v.Key }

// signedIn lets only a session pass. Anybody else signs in, and then comes back
// to the page, or to the form with all that was typed in it.
func (c *console) signedIn(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := visit{now: c.Sessions.DB.Now(), here: strings.TrimPrefix(r.URL.EscapedPath(), root+"/")}
		// What a search box posts may be a licence key, which must reach no address.
		if len(r.Form) > 0 && (r.Method != http.MethodPost || v.here != "search") {
			v.here += "?" + r.Form.Encode()
		}
		var err error
		switch v.Session, err = c.resume(r); {
		case errors.Is(err, ErrRefused) && path.Base(r.URL.Path) == "sign-out":
			redirect(w, "sign-in")
		case errors.Is(err, ErrRefused):
			redirect(w, link("sign-in", "back", v.here))
		case err != nil:
			c.fail(w, r, err)
		default:
			guard.Trust(w, r)
			c.KeyUses.Note(v.Key)
			next(w, r.WithContext(context.WithValue(r.Context(), visitKey{}, v)))
		}
	}
}

func (c *console) resume(r *http.Request) (Session, error) {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return Session{}, ErrRefused
	}
	if !c.lookups.Take(0) {
		return Session{}, errors.New("too many sessions are being looked up at once")
	}
	defer c.lookups.Release(0)
	ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
	defer cancel()
	return c.Sessions.Resume(ctx, cookie.Value)
}

func (c *console) askForKey(w http.ResponseWriter, r *http.Request) {
	c.signInForm(w, r, http.StatusOK, "")
}

func (c *console) signInForm(w http.ResponseWriter, r *http.Request, status int, problem string) {
	c.render(w, r, status, page{title: "Sign in", body: signInView(r.FormValue("back"), problem, len(c.Sessions.Keys) > 0)})
}

func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	c.admit(w, r, c.Sessions.SignIn, r.PostFormValue("key"), `That is not an admin key. Use the secret of a key with scope = "admin".`)
}

func (c *console) followLink(w http.ResponseWriter, r *http.Request) {
	// A link works once, and whoever opens it again has no need of it.
	if _, err := c.resume(r); err == nil {
		redirect(w, home)
		return
	}
	c.admit(w, r, c.Sessions.Redeem, r.FormValue("token"), "That link has been used, or has expired. Sign in with an admin key.")
}

func (c *console) admit(w http.ResponseWriter, r *http.Request, start func(context.Context, string) (Session, error), proof, refusal string) {
	client := guard.ClientOf(r, c.Proxies)
	// The right key waits too, or the answer would still tell a guesser that it is right.
	if wait := c.guesses.Take(client, c.Sessions.DB.RealNow()); wait > 0 {
		seconds := guard.RetryAfter(w, wait)
		c.signInForm(w, r, http.StatusTooManyRequests, fmt.Sprintf("There have been too many wrong keys. Try again in %s.", count(seconds, "second")))
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
	defer cancel()
	started, err := start(ctx, proof)
	switch {
	case errors.Is(err, ErrRefused):
		c.Log.WarnContext(ctx, "console sign-in refused", "peer", r.RemoteAddr, "client", client)
		c.signInForm(w, r, http.StatusForbidden, refusal)
	case err != nil:
		c.fail(w, r, err)
	default:
		c.guesses.Forgive(client)
		c.Log.InfoContext(ctx, "console sign-in", "key", started.Key, "peer", r.RemoteAddr, "client", client)
		setCookie(w, r, sessionCookie, started.Token, SessionLifetime)
		redirect(w, local(r.FormValue("back")))
	}
}

func (c *console) signOut(w http.ResponseWriter, r *http.Request) {
	v := visiting(r.Context())
	if err := c.Sessions.SignOut(r.Context(), v.Session); err != nil {
		c.fail(w, r, err)
		return
	}
	c.Log.InfoContext(r.Context(), "console sign-out", "key", v.Key)
	setCookie(w, r, sessionCookie, "", -time.Second)
	redirect(w, "sign-in")
}
