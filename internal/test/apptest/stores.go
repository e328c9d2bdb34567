package apptest

import (
	"encoding/json"
	"net/http"
	"net/url"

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
