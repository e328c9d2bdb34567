package simulation

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// process is Paidup, running or not, and its database.
type process struct {
	config  config.Config
	app     *app.App // nil while it is down
	handler http.Handler
	// mend is set while the database is broken.
	mend func()
	// crash cuts off the background work in progress.
	crash context.CancelFunc
	// looks counts Paidup's looks at the clock since that work began.
	looks int
	// log is kept in a run with a store, together with the answers to submissions.
	log bytes.Buffer
}

// maxLooks is far beyond any honest backlog. It stands in for a timeout, which
// would make the outcome of a seed depend on the machine.
const maxLooks = 10_000

// now is Paidup's clock.
func (r *run) now() time.Time {
	r.paidup.looks++
	if r.paidup.looks > maxLooks && r.paidup.crash != nil {
		r.paidup.crash()
	}
	return r.clock.Now()
}

// configure connects each account as the climate says. Its port tells whose a call is.
func (r *run) configure(database string, seed uint64) {
	cfg := apptest.ConfigWithoutConnections(database)
	for i, a := range r.accounts {
		apptest.Connect(&cfg, a.Setup, "http://127.0.0.1:"+strconv.Itoa(i+1))
		c := cfg.Connections[a.Provider]
		c.SettleAfter, c.ReconcileEvery, c.Receipts = settleAfter, &r.Schedule, !a.IsStore()
		if r.Token && !a.IsStore() {
			c.APIToken = a.Token
		}
		if r.Grace != 0 {
			c.PastDueGrace = &r.Grace
		}
		cfg.Connections[a.Provider] = c
	}
	r.configureCatalog(&cfg)
	r.configureMeter(&cfg)
	r.configureKeys(&cfg)
	r.configureOutside(&cfg, seed)
	r.paidup.config = cfg
}

func (r *run) up() bool { return r.paidup.app != nil }

func (r *run) start() {
	if r.up() {
		return
	}
	log := slog.DiscardHandler
	if r.Stores {
		log = slog.NewTextHandler(&r.paidup.log, &slog.HandlerOptions{Level: slog.LevelDebug})
	}
	for _, a := range r.accounts {
		a.hasKeys = false
	}
	a, err := app.Open(r.t.Context(), r.paidup.config, app.Options{
		Publish: true, Now: r.now, Transport: r, Serial: true, NoPrices: true, Log: slog.New(log),
	})
	if r.must(err); err == nil {
		r.paidup.app, r.paidup.handler = a, a.Handler()
		r.tracef("Paidup starts")
	}
}

func (r *run) stop() {
	if r.up() {
		r.must(r.paidup.app.Close())
		r.paidup.app, r.paidup.handler = nil, nil
	}
}

// work does the background work that is due.
func (r *run) work() {
	if !r.up() || r.Failure != nil {
		return
	}
	ctx, crash := context.WithCancel(r.t.Context())
	defer crash()
	r.paidup.crash, r.paidup.looks = crash, 0
	err := r.paidup.app.Drain(ctx)
	r.catchUp()
	for _, a := range r.accounts {
		if a.listed && err == nil && !r.broken() {
			r.showLosses(a)
		}
		if a.IsStore() && err == nil && !r.broken() {
			r.afterWork(a)
		}
		a.listed = false
	}
	switch {
	case r.paidup.looks > maxLooks:
		r.failf(Available, "background work goes in circles")
	case ctx.Err() != nil:
		r.goDown()
	case err != nil && r.broken():
		r.Counts["failed commits"]++
		r.tracef("background work fails on the broken database")
	default:
		r.must(err)
	}
}

func (r *run) must(err error) {
	if err != nil {
		r.failf(Available, "%v", err)
	}
}

// send hands Paidup a request, and decodes a successful answer. The only excuse
// for any other is a broken database, or that Google's keys could not be fetched.
func (r *run) send(req *http.Request, into any) (ok bool) {
	if !r.up() || r.Failure != nil {
		return false
	}
	answer := httptest.NewRecorder()
	r.paidup.handler.ServeHTTP(answer, req)
	switch {
	case answer.Code/100 == 2:
		r.must(json.Unmarshal(answer.Body.Bytes(), into))
		return r.Failure == nil
	case answer.Code == http.StatusServiceUnavailable && r.broken():
		r.Counts["failed commits"]++
	case answer.Code == http.StatusServiceUnavailable && slices.ContainsFunc(r.accounts, func(a *account) bool {
		return a.play != nil && !a.hasKeys && req.URL.Path == "/webhooks/"+a.Provider
	}):
		r.Counts["deliveries that could not be verified"]++
	default:
		r.failf(Available, "%s %s: %d %s", req.Method, req.URL, answer.Code, answer.Body)
	}
	return false
}

func (r *run) call(method, path string, into any) (ok bool) {
	return r.callWith(method, path, "", into)
}

func (r *run) callWith(method, path, body string, into any) (ok bool) {
	return r.send(adminRequest(method, path, body), into)
}

func adminRequest(method, path, body string) *http.Request {
	req := httptest.NewRequest(method, "http://127.0.0.1"+path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+apptest.AdminKey)
	req.Header.Set("Content-Type", "application/json")
	return req
}

type page[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor"`
}

type reconciliation struct {
	ID         string    `json:"id"`
	State      string    `json:"state"`
	Problems   []string  `json:"problems"`
	Connection string    `json:"connection"`
	FinishedAt time.Time `json:"finished_at"`
}

// startReconciliations returns one for each connection, or none where Paidup is down.
func (r *run) startReconciliations() []reconciliation {
	var started page[reconciliation]
	if r.call(http.MethodPost, "/v1/reconciliations", &started) {
		r.tracef("a reconciliation is asked for")
	}
	return started.Items
}

func (r *run) reconcileToTheEnd() {
	started := r.startReconciliations()
	r.pass(time.Second)
	for _, one := range started {
		if r.call(http.MethodGet, "/v1/reconciliations/"+one.ID, &one) && one.State != "complete" {
			r.failf(Converged, "with all well, the reconciliation is %s: %q", one.State, one.Problems)
		}
	}
}
