package apptest

import (
	"bytes"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// Shop is a world as one of its accounts sees it.
type Shop struct {
	*World
	Account Account
}

// OnBoth runs a test in a new shop on each database.
func OnBoth(t *testing.T, newAccount books.Maker, test func(t *testing.T, s Shop), options ...Option) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		test(t, NewWith(t, newDatabase(t), []books.Maker{newAccount}, options...).Shop(0))
	})
}

// Shop returns the shop of the account at a place in Accounts.
func (w *World) Shop(i int) Shop { return Shop{w, w.Accounts[i]} }

// WithReceipts has every connection but an app store's send receipts to the world's Mail.
func WithReceipts(w *World) {
	w.Mail = mailtest.NewResend("re_key", w.Clock.Now)
	server := httptest.NewServer(w.Mail)
	w.T.Cleanup(server.Close)
	w.Config.Mail = config.Mail{From: "billing@example.com", ResendAPIKey: "re_key", ResendURL: server.URL}
	Connection(func(c *config.Connection) { c.Receipts = len(c.WebhookSecrets) > 0 })(w)
}

// WantReceipts checks how many have been sent, and returns them.
func (w *World) WantReceipts(n int) []mailtest.Mail {
	w.T.Helper()
	sent := w.Mail.Sent()
	if len(sent) != n {
		w.T.Fatalf("%d receipts were sent, want %d: %+v", len(sent), n, sent)
	}
	return sent
}

// Restart starts Paidup again with other settings.
func (s Shop) Restart(options ...Option) Shop { return Shop{s.Replica(options...), s.Account} }

// Sell completes a sale, and returns the purchase's id and the events, unsent.
func (s Shop) Sell(sale books.Sale) (string, []books.Event) {
	s.T.Helper()
	id, err := s.Account.Sell(sale)
	s.Must(err)
	return id, s.Account.Take()
}

// Sold is Sell of one product, with the events sent.
func (s Shop) Sold(subject string, p books.Product, seats int64) (string, []books.Event) {
	s.T.Helper()
	id, events := s.Sell(books.One(subject, p, seats))
	s.Send(events...)
	return id, events
}

// Act does a verb to a purchase a second later, and returns the events, unsent.
func (s Shop) Act(verb books.Verb, purchase string) []books.Event {
	s.T.Helper()
	s.Clock.Advance(time.Second)
	return s.ActNow(books.Action{Verb: verb, Purchase: purchase})
}

// ActNow is Act with no time passing.
func (s Shop) ActNow(a books.Action) []books.Event {
	s.T.Helper()
	if err := s.Account.Do(a); err != nil {
		s.T.Fatalf("%s %s: %v", a.Verb, a.Purchase, err)
	}
	return s.Account.Take()
}

// Tick lets time pass at the provider, and returns the events of what fell due, unsent.
func (s Shop) Tick(d time.Duration) []books.Event {
	s.Clock.Advance(d)
	s.Account.Tick()
	return s.Account.Take()
}

// Send is the world's, for this account.
func (s Shop) Send(events ...books.Event) string {
	s.T.Helper()
	return s.World.Send(s.Account, events...)
}

// Intercept lets a test answer API requests, by returning true.
func (s Shop) Intercept(answer func(http.ResponseWriter, *http.Request) bool) {
	s.Account.API.Set(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answer(w, r) {
			s.Account.ServeHTTP(w, r)
		}
	}))
}

// Rewrite replaces text in the API's answers on paths with a prefix.
func (s Shop) Rewrite(prefix, old, with string) {
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, prefix) {
			return false
		}
		answer := httptest.NewRecorder()
		s.Account.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(bytes.ReplaceAll(answer.Body.Bytes(), []byte(old), []byte(with)))
		return true
	})
}

// Want checks a value.
func Want[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// WantText checks that a text holds some parts.
func WantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
