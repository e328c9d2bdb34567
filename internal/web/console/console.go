// Package console serves the operator's pages. It holds no rules of its own: each
// page and each button calls an operation that the API and the CLI call too.
//
// Every page is directly under /console/ and takes its ids in the query. All links
// are therefore relative, and survive any prefix that a proxy or a mux strips.
package console

//go:generate go tool templ generate

import (
	"log/slog"
	"net/http"
	"net/netip"
	"strings"

	"github.com/paidup-dev/paidup/internal/web/api"
	"github.com/paidup-dev/paidup/internal/web/guard"
)

const (
	root = "/console"
	// LinkPath signs in, when the token of a link follows it.
	LinkPath = root + "/link?token="

	maxFormBytes = 64 << 10
	// maxLookups keeps made-up cookies from taking the database from entitlement reads.
	maxLookups = 32

	securityPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Options are what the pages serve.
type Options struct {
	api.Operations
	Sessions Sessions
	// Proxies are the networks whose X-Forwarded-For is believed.
	Proxies []netip.Prefix
	Log     *slog.Logger
}

type console struct {
	Options
	routes  http.Handler
	guesses *guard.Ration
	lookups *guard.Slots
}

// New returns a handler that serves /console, and passes every other request to rest.
func New(opts Options, rest http.Handler) http.Handler {
	c := &console{Options: opts, guesses: guard.NewGuesses(), lookups: &guard.Slots{MaxRequests: maxLookups}}
	mux := http.NewServeMux()
	for name, load := range map[string]loader{
		"{$}": c.overview, "alerts": c.alerts, "search": c.search, "subject": c.subject, "events": c.events, "event": c.event,
		"reconciliations": c.reconciliations, "reconciliation": c.reconciliation,
		"pushes": c.pushes, "receipts": c.receipts, "catalog": c.catalog,
		"notifications": c.notifications, "keys": c.keys, "subjects": c.subjects, "stats": c.stats, "holders": c.holders,
	} {
		mux.Handle("GET /console/"+name, c.signedIn(c.show(load)))
	}
	for name, a := range map[string]action{
		"test-channel": c.testChannel(), "free": c.free(), "grant-pack": c.grantPack(),
		"issue-key": c.issueKey(), "revoke-key": c.revokeKey(), "token": c.longToken(),

		"grant": c.grant(), "revoke": c.revoke(), "move-end": c.moveEnd(), "assign": c.assign(), "claim": c.claim(), "erase": c.erase(),
		"dismiss": c.dismiss(), "retry-event": c.retryEvent(), "replay-event": c.replayEvent(), "abandon-event": c.abandonEvent(),
		"retry-events": c.retryEvents(), "reconcile": c.reconcile(), "push": c.push(), "push-all": c.pushAll(),
		"retry-receipt": c.retryReceipt(), "retry-receipts": c.retryReceipts(),
	} {
		mux.Handle("GET /console/"+name, c.signedIn(c.ask(a)))
		mux.Handle("POST /console/"+name, c.signedIn(c.perform(a)))
	}
	mux.Handle("POST /console/search", c.signedIn(c.show(c.postedSearch)))
	mux.HandleFunc("GET /console/sign-in", c.askForKey)
	mux.HandleFunc("POST /console/sign-in", c.signIn)
	mux.HandleFunc("GET /console/link", c.followLink)
	mux.Handle("POST /console/sign-out", c.signedIn(c.signOut))
	for name := range assets() {
		mux.HandleFunc("GET /console/"+name, serveAsset)
	}
	mux.Handle("/", c.signedIn(c.show(noPage)))

	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(http.HandlerFunc(c.refuseCrossSite))
	c.routes = protection.Handler(mux)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if below, ok := strings.CutPrefix(r.URL.EscapedPath(), root); ok && (below == "" || below[0] == '/') {
			c.serve(w, r, below)
		} else {
			rest.ServeHTTP(w, r)
		}
	})
}

func (c *console) serve(w http.ResponseWriter, r *http.Request, below string) {
	h := w.Header()
	h.Set("Content-Security-Policy", securityPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	// With no-referrer, a browser would also hide the Origin that proves a form is ours.
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")

	// Relative links need exactly one level.
	switch parts := strings.Split(below, "/"); {
	case len(parts) == 1:
		redirect(w, "console/")
	case len(parts) > 2:
		redirect(w, strings.Repeat("../", len(parts)-2)+strings.Trim(parts[1], "."))
	default:
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		if r.ParseForm() != nil {
			c.render(w, r, http.StatusBadRequest, problemPage("That could not be read", "The address or the form is damaged, or too long. Go back, and try again with less."))
			return
		}
		c.routes.ServeHTTP(w, r)
	}
}

// redirect leaves the address relative, which http.Redirect would not.
func redirect(w http.ResponseWriter, to string) {
	w.Header().Set("Location", to)
	w.WriteHeader(http.StatusSeeOther)
}

func (c *console) refuseCrossSite(w http.ResponseWriter, r *http.Request) {
	c.render(w, r, http.StatusForbidden, problemPage("Nothing was done",
		"That request came from another site. If it was yours, open the console and try again; a proxy must pass the Host header on unchanged."))
}
