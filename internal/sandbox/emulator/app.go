package emulator

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// A Submission is how Paidup answered a proof. The purchase stands whatever it says, as in a store.
type Submission struct {
	// Status is zero if Paidup was not reached.
	Status int `json:"status"`
	// Code and Detail are those of a refusal.
	Code   string `json:"code,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// A reply is what the emulator reads of Paidup's answers to an app's server.
type reply struct {
	Submission
	Token string `json:"token"`
}

func (e *Emulator) storeToken(ctx context.Context, a *account, subject string) (string, error) {
	// A path loses a segment that is only dots.
	segment := strings.ReplaceAll(url.PathEscape(subject), ".", "%2E")
	got := e.callPaidup(ctx, a, "/v1/subjects/"+segment+"/store-token", nil)
	if got.Token == "" {
		return "", refused(fmt.Errorf("there is no store token to buy with: %s", cmp.Or(got.Detail, "the answer holds none")))
	}
	return got.Token, nil
}

func (e *Emulator) submit(ctx context.Context, a *account, subject string, proof books.Proof) Submission {
	return e.callPaidup(ctx, a, "/v1/purchases", books.JSON(struct {
		Subject    string `json:"subject"`
		Connection string `json:"connection"`
		books.Proof
	}{subject, a.Name, proof})).Submission
}

// callPaidup posts to the API that stands beside an account's webhook route.
func (e *Emulator) callPaidup(ctx context.Context, a *account, path string, body []byte) (got reply) {
	base, beside := strings.CutSuffix(a.WebhookURL, "/webhooks/"+a.Name)
	key := e.appKey()
	switch {
	case !beside:
		got.Detail = "Paidup's API cannot be found from --webhook-url; have that end in /webhooks/" + a.Name
		return got
	case key == "":
		got.Detail = `the configuration has no key to call Paidup with; add one under [keys] whose scope is "app"`
		return got
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, base+path, bytes.NewReader(body))
	if err != nil {
		got.Detail = err.Error()
		return got
	}
	r.Header = http.Header{"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}}
	response, err := e.outbox.client.Do(r)
	if err != nil {
		got.Detail = fmt.Sprintf("Paidup does not answer (%v); is paidup serve running?", err)
		return got
	}
	defer response.Body.Close()
	// An answer that is not Paidup's leaves only its status.
	_ = json.NewDecoder(io.LimitReader(response.Body, maxBodyBytes)).Decode(&got)
	if got.Status = response.StatusCode; got.Status >= http.StatusMultipleChoices {
		got.Detail = cmp.Or(got.Detail, "the answer was "+response.Status)
	}
	return got
}

// appKey returns the weakest of the configuration's keys that may submit, or "".
func (e *Emulator) appKey() string {
	for _, scope := range []string{"app", "admin"} {
		for _, name := range slices.Sorted(maps.Keys(e.config.Keys)) {
			if key := e.config.Keys[name]; key.Scope == scope {
				return key.Secret
			}
		}
	}
	return ""
}
