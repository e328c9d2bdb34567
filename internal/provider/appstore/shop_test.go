package appstore_test

import (
	"crypto/x509"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

const (
	day = apptest.Day
	// month is the first one of a subscription that begins at apptest.Start.
	month = 30 * day
	grace = 16 * day
)

var (
	credits = books.Product{Key: "credits", Amount: 199, Consumable: true}
	pass    = books.Product{Key: "pass", Amount: 499, NonRenewing: true}
	signer  = appstorefake.NewSigner()
)

// shop is Paidup with one connection, and one of Apple's environments.
type shop struct {
	apptest.Shop
	fake appstorefake.Fake
}

func newFake(opts books.Options, environment string) appstorefake.Fake {
	opts.Catalog = append([]books.Product{credits, pass}, books.Products...)
	opts.EndpointURL = "https://billing.example.com/webhooks/appstore"
	return appstorefake.New(opts, environment)
}

func open(t *testing.T, database string, options ...apptest.Option) (s shop) {
	maker := func(opts books.Options) *books.Account {
		s.fake = newFake(opts, appstorefake.Sandbox)
		return s.fake.Account
	}
	s.Shop = apptest.NewWith(t, database, []books.Maker{maker}, options...).Shop(0)
	return s
}

func onBoth(t *testing.T, test func(*testing.T, shop), options ...apptest.Option) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) { test(t, open(t, newDatabase(t), options...)) })
}

// onSQLite is for what the adapter decides alone.
func onSQLite(t *testing.T, options ...apptest.Option) shop {
	t.Parallel()
	return open(t, storetest.SQLite(t), options...)
}

// apple stands for Apple's two hosts. No request leaves the process.
type apple map[string]http.Handler

func (a apple) RoundTrip(r *http.Request) (*http.Response, error) {
	host, ok := a[r.URL.Host]
	if !ok {
		return nil, url.InvalidHostError(r.URL.Host)
	}
	answer := httptest.NewRecorder()
	host.ServeHTTP(answer, r)
	return answer.Result(), nil
}

func appleOf(production, sandbox http.Handler) apple {
	return apple{"api.storekit.apple.com": production, "api.storekit-sandbox.apple.com": sandbox}
}

func fakeRoots() *x509.CertPool {
	roots := x509.NewCertPool()
	roots.AddCert(appstorefake.Root())
	return roots
}

// openLive returns one live connection, as each of Apple's environments sees it.
func openLive(t *testing.T, database string, testSubjects ...string) (production, sandbox shop) {
	sandbox = open(t, storetest.SQLite(t))
	production = sandbox
	// Its world is replaced below.
	ask := func(subject string) string { return production.In(t).StoreToken(subject) }
	production.fake = newFake(books.Options{Now: sandbox.Clock.Now, StoreToken: ask}, appstorefake.Production)
	production.Account.Account, production.Account.API = production.fake.Account, books.NewFaults(production.fake.Account)
	w, err := sandbox.TryReplica(
		app.Options{Publish: true, Roots: fakeRoots(), Transport: appleOf(production.Account.API, sandbox.Account.API)},
		func(w *apptest.World) { w.Config.Database = storetest.Premigrate(t, database) },
		apptest.Connection(func(c *config.Connection) {
			c.Mode, c.AppID, c.APIURL, c.RootCertificate, c.TestSubjects = "live", appstorefake.AppAppleID, "", "", testSubjects
		}))
	sandbox.Must(err)
	production.World, sandbox.World = w, w
	return production, sandbox
}

func (s shop) wantPro(subject string, want bool) {
	s.T.Helper()
	if e := s.Entitlements(subject); e.Has("pro") != want {
		s.T.Errorf("%s has the plans %v and the purchases %+v; want access to be %v", subject, e.Plans, s.Subject(subject).Purchases, want)
	}
}

// wantOnly checks a subject's only purchase, and returns it.
func (s shop) wantOnly(subject string, status billing.Status, access bool) ledger.Purchase {
	s.T.Helper()
	all := s.Subject(subject).Purchases
	if len(all) != 1 || all[0].Status != status || all[0].Access != access {
		s.T.Fatalf("%s has %+v; want one purchase that is %s, with access %v", subject, all, status, access)
	}
	s.wantPro(subject, access)
	return all[0]
}

// wantSettled is wantOnly both before and after the reads that follow an event.
func (s shop) wantSettled(subject string, status billing.Status, access bool) ledger.Purchase {
	s.T.Helper()
	s.wantOnly(subject, status, access)
	s.Settle()
	return s.wantOnly(subject, status, access)
}

// submit hands in a proof a second later. want is the status, or the code of a refusal.
func (s shop) submit(subject string, proof books.Proof, want string) {
	s.T.Helper()
	s.Clock.Advance(time.Second)
	a := s.Submit(subject, proof)
	got := http.StatusText(a.Status)
	if a.Status >= http.StatusBadRequest {
		got = a.Field("code")
	}
	if got != want {
		s.T.Errorf("the submission of %s got %d %s, want %s", subject, a.Status, a.Body, want)
	}
}

// tell returns a notification of a purchase a second later, with changes that the books would not make.
func (s shop) tell(purchase, notificationType string, change func(*appstorefake.Notification)) books.Event {
	s.Clock.Advance(time.Second)
	n := s.fake.Snapshot(purchase, notificationType+s.Clock.Now().String())
	n.Type = notificationType
	change(&n)
	return signer.Event(n)
}

func (s shop) post(body []byte) apptest.Answer {
	return s.Do(s.Account.Request(s.T.Context(), s.URL+"/webhooks/appstore", books.Event{Body: body}))
}

// apiDown leaves Paidup with what it is sent.
func (s shop) apiDown() { s.Account.API.FailAll(http.StatusServiceUnavailable) }

func tokenless(p books.Product) books.Sale { return books.Sale{Items: p.Times(1)} }

func signedPayload(t *testing.T, e books.Event) string {
	t.Helper()
	var body struct{ SignedPayload string }
	if err := json.Unmarshal(e.Body, &body); err != nil {
		t.Fatal(err)
	}
	return body.SignedPayload
}
