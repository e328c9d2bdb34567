// Package buyers serves the pages of those who buy a licence: a link to buy, the key after
// payment, a key's devices, and "I lost my key". Anybody on the internet can reach them.
//
// Every page is directly under /licenses/, so all links are relative, and survive any prefix.
package buyers

//go:generate go tool templ generate

import (
	"bytes"
	"context"
	_ "embed" // for the style sheet
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/a-h/templ"

	"github.com/paidup-dev/paidup/internal/web/api"
	"github.com/paidup-dev/paidup/internal/web/guard"
)

const (
	// Path is where the pages are.
	Path = "/licenses/"

	maxFormBytes = 8 << 10
	// maxInFlight keeps strangers from taking the database from programs and deliveries.
	maxInFlight = 64
	pageTimeout = 10 * time.Second

	securityPolicy = "default-src 'none'; style-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action "
)

//go:embed style.css
var style string

// Options are what the pages serve.
type Options struct {
	api.Operations
	// Seller is the name on every page, and URL is Path as buyers reach it. Either may be empty.
	Seller, URL string
	// Keys are the rations that the programs' routes use too.
	Keys    *guard.Keys
	Proxies []netip.Prefix
	Now     func() time.Time
	// Log must ration its warnings.
	Log *slog.Logger
}

// Pages are the buyers' pages, with their rations.
type Pages struct {
	Options
	checkouts, returns, lostKeys ration
	inFlight, searches           guard.Slots
	// searching is held for reading by work that goes on after its answer.
	searching sync.RWMutex
}

// New returns the pages.
func New(opts Options) *Pages {
	return &Pages{
		Options:   opts,
		checkouts: ration{each: guard.NewRation(10, time.Minute), all: guard.NewRation(40, 3*time.Second)},
		returns:   ration{each: guard.NewRation(20, 10*time.Second), all: guard.NewRation(40, 3*time.Second)},
		lostKeys:  ration{each: guard.NewRation(5, 5*time.Minute), all: guard.NewRation(100, time.Second)},
		inFlight:  guard.Slots{MaxRequests: maxInFlight}, searches: guard.Slots{MaxRequests: maxInFlight},
	}
}

// page is an answer.
type page struct {
	// status is 200 where it is zero.
	status int
	title  string
	body   templ.Component
	// wait is how long until the visitor may try again, and reloads has the browser ask again by itself.
	wait    time.Duration
	reloads bool
	// leaves marks a form that leads to the provider, whose address is known only then.
	leaves bool
	// elsewhere sends the visitor on, in place of all the above.
	elsewhere string
}

type loader func(w http.ResponseWriter, r *http.Request) (page, error)

// Before returns a handler that serves the pages, and passes every other request to rest.
//
// No form needs a guard against other sites: each either carries its own credential, or needs none.
func (p *Pages) Before(rest http.Handler) http.Handler {
	if p.Licenses.Check() != nil {
		return rest
	}
	routes := map[string]loader{
		"GET /licenses": sendTo("licenses/"), "GET /licenses/": p.askForKey,
		"GET /licenses/devices": sendTo("./"), "POST /licenses/devices": p.devices,
		"GET /licenses/lost": p.askForAddress, "POST /licenses/lost": p.lostKey,
		"GET /licenses/buy": p.offer, "POST /licenses/buy": p.buy, "GET /licenses/thanks": p.thanks,
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/licenses") {
			rest.ServeHTTP(w, r)
			return
		}
		switch route := strings.Replace(r.Method, http.MethodHead, http.MethodGet, 1) + " " + r.URL.EscapedPath(); {
		case routes[route] != nil:
			p.write(w, r, p.load(w, r, routes[route]))
		case route == "GET /licenses/style.css":
			w.Header().Set("Content-Type", "text/css; charset=utf-8")
			w.Header().Set("Cache-Control", "max-age=3600")
			// The only failure is a client that has gone.
			_, _ = io.WriteString(w, style)
		default:
			rest.ServeHTTP(w, r)
		}
	})
}

func sendTo(address string) loader {
	return func(http.ResponseWriter, *http.Request) (page, error) { return page{elsewhere: address}, nil }
}

// load reads the form before it takes a slot, so that a slow body holds none.
func (p *Pages) load(w http.ResponseWriter, r *http.Request, load loader) page {
	if r.Body != nil {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	}
	if r.ParseForm() != nil {
		return unreadable()
	}
	// What is not a URL-encoded form is not read at all.
	r.Body = http.NoBody
	if !p.inFlight.Take(0) {
		return unavailable()
	}
	defer p.inFlight.Release(0)
	ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
	defer cancel()
	shown, err := load(w, r.WithContext(ctx))
	if err != nil {
		// The cause is for the seller, and may name what a buyer should not see.
		p.Log.WarnContext(ctx, "a buyer's page failed", "route", r.URL.Path, "error", err)
		return unavailable()
	}
	return shown
}

func (p *Pages) write(w http.ResponseWriter, r *http.Request, shown page) {
	h, formsGoTo := w.Header(), "'self'"
	if shown.leaves {
		formsGoTo = "*"
	}
	h.Set("Content-Security-Policy", securityPolicy+formsGoTo)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")
	if shown.elsewhere != "" {
		// http.Redirect would not leave the address relative.
		h.Set("Location", shown.elsewhere)
		w.WriteHeader(http.StatusSeeOther)
		return
	}
	var html bytes.Buffer
	if layout(p.Seller, shown).Render(r.Context(), &html) != nil {
		// Only a client that has gone makes that fail.
		return
	}
	if shown.wait > 0 {
		guard.RetryAfter(w, shown.wait)
	}
	h.Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(max(shown.status, http.StatusOK))
	_, _ = html.WriteTo(w)
}

func message(status int, title, text string) page {
	return page{status: status, title: title, body: paragraph(text)}
}

func unreadable() page {
	return message(http.StatusBadRequest, "That could not be read", "The address or the form is damaged, or too long. Go back, and try again.")
}

func unavailable() page {
	shown := message(http.StatusServiceUnavailable, "That did not work", "The fault is ours. Please try again in a minute.")
	shown.wait = 5 * time.Second
	return shown
}
