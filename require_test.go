package paidup_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// wantGuard sends a request through Require. An empty code means that it passes.
func wantGuard(t *testing.T, p *paidup.Paidup, feature, subject string, status int, code string) {
	t.Helper()
	passed := false
	guard := p.Require(feature, func(*http.Request) string { return subject })
	answer := serve(guard(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		passed = true
		if e, ok := paidup.FromContext(r.Context()); !ok || e.Subject != subject {
			t.Errorf("the context has %+v, %t", e, ok)
		}
	})), httptest.NewRequest(http.MethodGet, "/", nil))

	var problem struct{ Code string }
	if !passed {
		if err := json.Unmarshal(answer.Body.Bytes(), &problem); err != nil {
			t.Fatal(err)
		}
	}
	if answer.Code != status || problem.Code != code || passed != (code == "") {
		t.Errorf("%q asks for %s: passed %t, %d %q; want %d %q", subject, feature, passed, answer.Code, problem.Code, status, code)
	}
}

func TestRequireLetsOnlyTheEntitledThrough(t *testing.T) {
	t.Parallel()
	p := open(t, teamConfig(storetest.SQLite(t)))
	buy(t, p, "payer")
	wantGuard(t, p, "pro", "payer", http.StatusOK, "")
	wantGuard(t, p, "projects", "stranger", http.StatusOK, "")
	wantGuard(t, p, "pro", "stranger", http.StatusForbidden, "not_entitled")
	wantGuard(t, p, "seats", "stranger", http.StatusForbidden, "not_entitled")
	wantGuard(t, p, "projects", "", http.StatusUnauthorized, "unauthorized")
	wantGuard(t, p, "projects", "a\x00b", http.StatusUnprocessableEntity, "invalid_subject")
	if e, ok := paidup.FromContext(t.Context()); ok || e.Has("projects") || e.Allows("projects", 0) {
		t.Errorf("outside Require the context has %+v, %t", e, ok)
	}
}

func TestRequireNeverTurnsAnErrorIntoNotEntitled(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		var log strings.Builder
		cfg := teamConfig(newDatabase(t))
		p := open(t, cfg, paidup.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		buy(t, p, "payer")

		storetest.Exec(t, cfg.Database, "ALTER TABLE subjects RENAME TO gone")
		wantGuard(t, p, "pro", "payer", http.StatusServiceUnavailable, "unavailable")
		if !strings.Contains(log.String(), "level=ERROR") {
			t.Errorf("the cause is not in the log:\n%s", &log)
		}
		if err := p.Close(); err != nil {
			t.Fatal(err)
		}
		wantGuard(t, p, "pro", "payer", http.StatusServiceUnavailable, "unavailable")
	})
}

func TestRequireReportsAnUndeclaredFeature(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	cfg := teamConfig(storetest.SQLite(t))
	p := open(t, cfg, paidup.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	buy(t, p, "payer")

	p.Require("por", func(*http.Request) string { return "payer" })
	if !strings.Contains(log.String(), "level=ERROR") || !strings.Contains(log.String(), "feature=por") {
		t.Errorf("nothing was logged before the first request:\n%s", &log)
	}
	wantGuard(t, p, "por", "payer", http.StatusInternalServerError, "unknown_feature")

	// A newer deployment drops a feature that this one still guards.
	delete(cfg.Features, "pro")
	delete(cfg.Plans["team"].Features, "pro")
	open(t, cfg)
	wantGuard(t, p, "pro", "payer", http.StatusInternalServerError, "unknown_feature")
}
