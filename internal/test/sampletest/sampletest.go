// Package sampletest shows an adapter the bodies that its provider has published.
// A fake may share a misreading of the documents with the adapter; these cannot.
// Its tests skip where the samples, which are kept outside the repository, are absent.
package sampletest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// Webhooks returns a provider's webhook bodies by file name, and fails if there are none.
func Webhooks(t *testing.T, providerName string) map[string]string {
	t.Helper()
	return load(t, providerName, true)
}

// EachAnswer runs the test of each of a provider's API samples. It fails for a
// sample with no test, and for a test with no sample.
func EachAnswer(t *testing.T, providerName string, tests map[string]func(t *testing.T, body string)) {
	t.Helper()
	bodies := load(t, providerName, false)
	for name := range bodies {
		if tests[name] == nil {
			t.Errorf("%s has no test", name)
		}
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			if bodies[name] == "" {
				t.Fatal("there is no such sample")
			}
			test(t, bodies[name])
		})
	}
}

func load(t *testing.T, providerName string, webhooks bool) map[string]string {
	t.Helper()
	folder := Path(t, "providers/"+providerName)
	bodies := map[string]string{}
	for _, file := range Must(os.ReadDir(folder))(t) {
		name := file.Name()
		if filepath.Ext(name) != ".json" || strings.HasPrefix(name, "signature_") {
			continue
		}
		body := Must(os.ReadFile(filepath.Join(folder, name)))(t)
		var envelope struct {
			Object    string `json:"object"`
			EventType string `json:"event_type"`
			Meta      struct {
				EventName string `json:"event_name"`
			} `json:"meta"`
		}
		if err := json.Unmarshal(body, &envelope); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if isWebhook := envelope.Object == "event" || envelope.EventType != "" || envelope.Meta.EventName != ""; isWebhook == webhooks {
			bodies[name] = string(body)
		}
	}
	if len(bodies) == 0 {
		t.Fatalf("no samples in %s", folder)
	}
	return bodies
}

// Routes are an API's bodies by path.
type Routes map[string]string

// Connect returns a connection whose API is a loopback server
// that answers the routes with a status.
func Connect(t *testing.T, f provider.Factory, c config.Connection, status int, routes Routes) provider.Provider {
	t.Helper()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, ok := routes[r.URL.Path]
		if !ok {
			t.Errorf("no sample for %s %s", r.Method, r.URL)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		// A client that has gone needs no answer.
		_, _ = w.Write([]byte(body))
	}))
	t.Cleanup(api.Close)
	c.APIURL, c.APIToken, c.WebhookSecrets = api.URL, "a-token", []string{"a-secret"}
	return Must(f.Connect(provider.Settings{Connection: c, Gate: provider.Unrationed{}}))(t)
}

// Must returns what gives a call's result, or stops a test at its error.
func Must[T any](result T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

// Want compares a result with what its sample shows.
func Want[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-the sample +decoded):\n%s", diff)
	}
}

// WantState checks the state of an observation's own object, and returns its facts.
func WantState(t *testing.T, got billing.Observation, ref billing.Ref, want billing.State) billing.Facts {
	t.Helper()
	if len(got.Copies) == 0 || got.Copies[0].Ref != ref || got.Copies[0].State == nil {
		t.Fatalf("no state of %s in %+v", ref, got)
	}
	// Without its Equal method, a difference is shown field by field.
	type fields billing.State
	Want(t, fields(*got.Copies[0].State), fields(want))
	return got.Copies[0].Facts
}

// Time parses a time as a sample writes it.
func Time(t *testing.T, text string) time.Time {
	t.Helper()
	return Must(time.Parse(time.RFC3339, text))(t)
}
