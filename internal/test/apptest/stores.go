package apptest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// StoreToken asks for a subject's store token, as an application does.
func (w *World) StoreToken(subject string) string {
	w.T.Helper()
	a := w.Do(w.Request(AppKey, http.MethodPost, "/v1/subjects/"+url.PathEscape(subject)+"/store-token", ""))
	if a.Status != http.StatusOK {
		w.T.Errorf("the store token of %q got %d %s", subject, a.Status, a.Body)
	}
	return a.Field("token")
}

// Proof returns what the buyer's device holds of a purchase now.
func (s Shop) Proof(purchase string) books.Proof {
	s.T.Helper()
	proof, err := s.Account.Proof(purchase)
	s.Must(err)
	return proof
}

// Submit hands in a proof for whoever is signed in to the app.
func (s Shop) Submit(subject string, proof books.Proof) Answer {
	s.T.Helper()
	body, err := json.Marshal(struct {
		Subject    string `json:"subject"`
		Connection string `json:"connection"`
		books.Proof
	}{subject, s.Account.Name, proof})
	s.Must(err)
	return s.Do(s.Request(AppKey, http.MethodPost, "/v1/purchases", string(body)))
}

// Seats returns how many of n seats can be had: an app store sells one at most.
func (s Shop) Seats(n int64) int64 {
	if s.Account.Setup().IsStore() {
		return min(n, 1)
	}
	return n
}

// Can reports whether a verb can happen at the provider.
func (s Shop) Can(verb books.Verb) bool { return slices.Contains(s.Account.Setup().Verbs, verb) }

// Hear is Send, and then the read where events tell nothing without one.
func (s Shop) Hear(events ...books.Event) {
	s.T.Helper()
	if s.Send(events...); slices.Contains(s.Account.Setup().NeedsReads, books.Subscribe) {
		s.Pass(billing.ReadDelay)
	}
}

// Bought is Sold for any provider: it goes by Seats and Hear.
func (s Shop) Bought(subject string, p books.Product, seats int64) string {
	s.T.Helper()
	id, events := s.Sell(books.One(subject, p, s.Seats(seats)))
	s.Hear(events...)
	return id
}

// StoreSettings returns the lines of a configuration that connect to a fake app store.
func StoreSettings(s books.Setup, apiURL string) string {
	var text strings.Builder
	for _, key := range config.StoreKeys(s.StoreKeys(apiURL)) {
		fmt.Fprintf(&text, "%s = %q\n", key.Name, key.Value)
	}
	return text.String()
}
