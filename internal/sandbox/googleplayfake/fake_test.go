package googleplayfake_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/oauth2/jwt"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
)

const day = 24 * time.Hour

type world struct {
	*googleplayfake.Play
	t   *testing.T
	now time.Time
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
	w.Play = googleplayfake.New(books.Options{Now: func() time.Time { return w.now }, StoreToken: func(subject string) string { return "token-of-" + subject }})
	return w
}

func (w *world) sell(sale books.Sale) string {
	w.t.Helper()
	id, err := w.Sell(sale)
	if err != nil {
		w.t.Fatal(err)
	}
	return id
}

func (w *world) do(a books.Action) {
	w.t.Helper()
	if err := w.Do(a); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) call(method, path string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(w.t.Context(), method, googleplayfake.APIPath+w.PackageName+"/purchases/"+path, strings.NewReader("{}"))
	r.Header.Set("Authorization", "Bearer "+w.Setup().Token)
	answer := httptest.NewRecorder()
	w.ServeHTTP(answer, r)
	return answer
}

// reads checks that a subscription's token has a status, and a body with each text, or without one that starts with "!".
func (w *world) reads(token string, status int, texts ...string) {
	w.t.Helper()
	answer := w.call(http.MethodGet, "subscriptionsv2/tokens/"+token)
	if answer.Code != status {
		w.t.Fatalf("status %d, want %d: %s", answer.Code, status, answer.Body)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(answer.Body.String(), text) == absent {
			w.t.Errorf("%q: want present = %t in %s", text, !absent, answer.Body)
		}
	}
}

func TestAPlanChangeAndAResubscriptionEachMakeANewToken(t *testing.T) {
	w := newWorld(t)
	id := w.sell(books.One("acme", books.Solo, 1))
	w.do(books.Action{Verb: books.ChangePlan, Purchase: id, Product: books.Monthly})
	w.do(books.Action{Verb: books.Revoke, Purchase: id})
	w.do(books.Action{Verb: books.Reinstate, Purchase: id})
	tokens := w.Tokens(id)
	if len(tokens) != 3 || googleplayfake.PurchaseID(tokens[0]) != id || len(w.Take()) != 4 {
		t.Fatalf("tokens %q of %s", tokens, id)
	}
	w.reads(tokens[0], 200, "STATE_ACTIVE", "solo_monthly", "token-of-acme", "testPurchase")
	w.reads(tokens[1], 200, "STATE_EXPIRED", `"linkedPurchaseToken":"`+tokens[0])
	w.reads(tokens[2], 200, "STATE_ACTIVE", "!linkedPurchaseToken", `"expiredPurchaseToken":"`+tokens[1], "token-of-acme")
	w.call(http.MethodPost, "subscriptions/team_monthly/tokens/"+tokens[2]+":acknowledge")
	w.reads(tokens[2], 200, "STATE_ACKNOWLEDGED", "!expiredPurchaseToken", "!token-of-acme")
	w.reads(tokens[2]+"x", 404, "purchaseTokenNotFound")

	w.now = w.now.Add(61 * day)
	w.reads(tokens[0], 200, "STATE_EXPIRED", "replacementCancellation")
	w.reads(tokens[1], 410)
	if forfeited := w.Forfeited(); len(forfeited) != 2 {
		t.Errorf("forfeited %q, want the two that were not acknowledged", forfeited)
	}

	restored := newWorld(t)
	if err := errors.Join(restored.Restore(books.JSON(w.State())), restored.Recall(w.Memory())); err != nil {
		t.Fatal(err)
	}
	if proof, _ := restored.Proof(id); proof.PurchaseToken != tokens[2] {
		t.Errorf("a restored account goes on with %q, want %q", proof.PurchaseToken, tokens[2])
	}
}

func TestOnlyTheServiceAccountGetsAnAccessToken(t *testing.T) {
	w := newWorld(t)
	server := httptest.NewServer(w)
	defer server.Close()
	var file map[string]string
	if err := json.Unmarshal([]byte(w.Setup().StoreKeys(server.URL).ServiceAccount), &file); err != nil {
		t.Fatal(err)
	}
	for name, change := range map[string]func(*jwt.Config){
		"":         func(*jwt.Config) {},
		"account":  func(c *jwt.Config) { c.Email = "other@example.com" },
		"scope":    func(c *jwt.Config) { c.Scopes = nil },
		"audience": func(c *jwt.Config) { c.Audience = "other" },
	} {
		c := jwt.Config{
			Email: file["client_email"], PrivateKey: []byte(file["private_key"]), TokenURL: file["token_uri"],
			Scopes: []string{"https://www.googleapis.com/auth/androidpublisher"},
		}
		change(&c)
		token, err := c.TokenSource(t.Context()).Token()
		if granted := err == nil && token.AccessToken == w.Setup().Token; granted != (name == "") {
			t.Errorf("with a wrong %q: granted = %t, %v", name, granted, err)
		}
	}
}
