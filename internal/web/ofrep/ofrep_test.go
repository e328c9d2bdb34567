package ofrep_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	provider "github.com/open-feature/go-sdk-contrib/providers/ofrep"
	"github.com/open-feature/go-sdk/openfeature"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

const flags = "/ofrep/v1/evaluate/flags"

// newWorld has one subscriber, "acme/eu", with five seats on the team plan.
func newWorld(t *testing.T, database string) (w *apptest.World, subscription string) {
	t.Helper()
	w = apptest.New(t, database)
	subscription = w.Buy("acme/eu", apptest.Monthly, 5)
	w.Flush()
	return w, subscription
}

// newClient returns OpenFeature's own client, over its own provider.
func newClient(t *testing.T, p *provider.Provider) *openfeature.Client {
	t.Helper()
	if err := openfeature.SetNamedProviderAndWait(t.Name(), p); err != nil {
		t.Fatal(err)
	}
	return openfeature.NewClient(t.Name())
}

func target(subject string) openfeature.EvaluationContext {
	return openfeature.NewEvaluationContext(subject, map[string]any{"country": "DE", "targetingkey": "acme/eu"})
}

func ask(subject string) string { return `{"context":{"targetingKey":"` + subject + `"}}` }

func post(w *apptest.World, path, body, ifNoneMatch string) apptest.Answer {
	w.T.Helper()
	req := w.Request(apptest.ReadKey, http.MethodPost, path, body)
	if ifNoneMatch != "" {
		req.Header.Set("If-None-Match", ifNoneMatch)
	}
	return w.Do(req)
}

func TestTheOfficialProviderReadsEntitlements(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w, _ := newWorld(t, newDatabase(t))
		client := newClient(t, provider.NewProvider(w.URL, provider.WithBearerToken(apptest.ReadKey)))
		for _, tt := range []struct {
			subject         string
			pro, unlimited  bool
			seats, projects int64
		}{
			{"acme/eu", true, true, 5, 2147483647},
			{"never-seen", false, false, 0, 3},
		} {
			// Each default is wrong, so that it cannot pass for the answer.
			pro, err := client.BooleanValueDetails(t.Context(), "pro", !tt.pro, target(tt.subject))
			w.Must(err)
			seats, err := client.IntValue(t.Context(), "seats", -1, target(tt.subject))
			w.Must(err)
			projects, err := client.IntValueDetails(t.Context(), "projects", -1, target(tt.subject))
			w.Must(err)
			if pro.Value != tt.pro || pro.Reason != openfeature.TargetingMatchReason || seats != tt.seats || projects.Value != tt.projects {
				t.Errorf("%s: pro %+v, %d seats, %d projects", tt.subject, pro, seats, projects.Value)
			}
			metadata := projects.FlagMetadata
			if (metadata["unlimited"] == true) != tt.unlimited || metadata["version"] != float64(w.Entitlements(tt.subject).Version) {
				t.Errorf("%s: metadata %v", tt.subject, metadata)
			}
		}
	})
}

func TestTheOfficialProviderUnderstandsEachFailure(t *testing.T) {
	w, _ := newWorld(t, storetest.SQLite(t))
	client := newClient(t, provider.NewProvider(w.URL, provider.WithApiKeyAuth(apptest.ReadKey)))
	want := func(key, subject string, code openfeature.ErrorCode) {
		t.Helper()
		if got, _ := client.BooleanValueDetails(t.Context(), key, false, target(subject)); got.ErrorCode != code || got.Value {
			t.Errorf("%s of %q: got %+v, want %s", key, subject, got, code)
		}
	}
	want("undeclared", "acme/eu", openfeature.FlagNotFoundCode)
	want("seats", "acme/eu", openfeature.TypeMismatchCode)
	want("pro", "", openfeature.TargetingKeyMissingCode)
	want("pro", "..", openfeature.InvalidContextCode)
	breakStore(w)
	want("pro", "acme/eu", openfeature.GeneralCode)
}

func breakStore(w *apptest.World) {
	storetest.Exec(w.T, w.Config.Database, "ALTER TABLE subjects RENAME TO mislaid")
}

func TestAStoreFailureIsLoggedAndIsNeverAValue(t *testing.T) {
	w, _ := newWorld(t, storetest.SQLite(t))
	tag := post(w, flags, ask("acme/eu"), "").Header.Get("ETag")
	breakStore(w)
	for _, path := range []string{flags, flags + "/pro"} {
		a := post(w, path, ask("acme/eu"), tag)
		if a.Status != http.StatusInternalServerError || strings.Contains(a.Body, "value") || strings.Contains(a.Body, "no such table") {
			t.Errorf("%s: %d %s", path, a.Status, a.Body)
		}
	}
	if !strings.Contains(w.Log(), "no such table") {
		t.Errorf("the log lacks the cause:\n%s", w.Log())
	}
}

func TestADatabaseThatHangsIsAnsweredInTime(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t, storetest.Postgres(t))
	db := storetest.Connect(t, w.Config.Database)
	defer db.Close()
	// The lock goes by itself, so a request with no time limit ends with a value.
	ctx, unlock := context.WithTimeout(t.Context(), time.Minute)
	defer unlock()
	tx, err := db.BeginTx(ctx, nil)
	w.Must(err)
	_, err = tx.ExecContext(ctx, "LOCK TABLE subjects")
	w.Must(err)
	apptest.Want(t, "the status", post(w, flags, ask("acme/eu"), "").Status, http.StatusInternalServerError)
}

// badBodies maps each to its error code.
var badBodies = map[string]string{
	``:                                     "PARSE_ERROR",
	`{"context":`:                          "PARSE_ERROR",
	`{"context":"a"}`:                      "PARSE_ERROR",
	ask("a") + `{}`:                        "PARSE_ERROR",
	ask("caf\xe9"):                         "PARSE_ERROR",
	`{}`:                                   "TARGETING_KEY_MISSING",
	`{"context":{"targetingKey":null}}`:    "TARGETING_KEY_MISSING",
	`{"context":{"targetingkey":"a"}}`:     "TARGETING_KEY_MISSING",
	`{"context":{"targetingKey":42}}`:      "INVALID_CONTEXT",
	ask(`a\u0000`):                         "INVALID_CONTEXT",
	ask(strings.Repeat("a", 256)):          "INVALID_CONTEXT",
	strings.Repeat(" ", 64<<10) + ask("a"): "INVALID_CONTEXT",
}

func TestABadRequestGetsTheProtocolsOwnCode(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t))
	for body, code := range badBodies {
		one, all := post(w, flags+"/pro", body, ""), post(w, flags, body, "")
		for _, a := range []apptest.Answer{one, all} {
			if a.Status != http.StatusBadRequest || a.Field("errorCode") != code || one.Field("key") != "pro" {
				t.Errorf("%.60q: got %d %s, want %s", body, a.Status, a.Body, code)
			}
		}
	}
}

func TestAllFlagsComeInOrderAndNoLimitExceedsUnlimited(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t), func(w *apptest.World) {
		w.Config.Plans["free"].Features["projects"] = config.Limit(10 << 30)
	})
	want := `{"flags":[` +
		`{"key":"pro","value":false,"reason":"TARGETING_MATCH","metadata":{"version":0}},` +
		`{"key":"projects","value":2147483647,"reason":"TARGETING_MATCH","metadata":{"version":0}},` +
		`{"key":"seats","value":0,"reason":"TARGETING_MATCH","metadata":{"version":0}}],"metadata":{"version":0}}` + "\n"
	if a := post(w, flags, ask("never-seen"), ""); a.Body != want || a.Header.Get("Content-Type") != "application/json" {
		t.Errorf("got %v %s", a.Header, a.Body)
	}
}

func TestTheTagHoldsUntilTheClockEndsAccess(t *testing.T) {
	w, subscription := newWorld(t, storetest.SQLite(t))
	w.Must(w.Polar.Act(books.Cancel, subscription))
	w.Flush()
	tag := post(w, flags, ask("acme/eu"), "").Header.Get("ETag")
	for _, held := range []string{tag, "W/" + tag, `"other", ` + tag, strings.Trim(tag, `"`)} {
		if a := post(w, flags, ask("acme/eu"), held); a.Status != http.StatusNotModified || a.Header.Get("ETag") != tag {
			t.Errorf("holding %s: got %d %v", held, a.Status, a.Header)
		}
	}
	w.Clock.Advance(32 * apptest.Day)
	if a := post(w, flags, ask("acme/eu"), tag); !strings.Contains(a.Body, `"key":"pro","value":false`) || a.Header.Get("ETag") == tag {
		t.Errorf("after the end: got %d %v %s", a.Status, a.Header, a.Body)
	}
}

func TestTheTagOfASubjectNeverSeenFollowsTheCatalog(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t))
	tag := post(w, flags, ask("never-seen"), "").Header.Get("ETag")
	w.Replica(func(w *apptest.World) { w.Config.Plans["free"].Features["projects"] = config.Limit(4) })
	if a := post(w, flags, ask("never-seen"), tag); !strings.Contains(a.Body, `"key":"projects","value":4`) {
		t.Errorf("got %d %s", a.Status, a.Body)
	}
}
