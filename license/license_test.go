package license_test

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/license"
)

func TestAGoodTokenOutlastsEveryOutage(t *testing.T) {
	const revoked = `{"valid":false,"code":"revoked_key"}`
	for name, outage := range map[string]http.HandlerFunc{
		"a cut connection":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"429":                  reply(429, `{"code":"rate_limited"}`),
		"503":                  reply(503, revoked),
		"403":                  reply(403, revoked),
		"404":                  reply(404, ""),
		"a captive portal":     reply(200, "<h1>Sign in to the hotel's network</h1>"),
		"an echo":              func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) },
		"the key as a code":    verdict(key),
		"a later code":         verdict("on_hold"),
		"a code alone":         reply(200, `{"code":"revoked_key"}`),
		"half a verdict":       reply(200, revoked[:len(revoked)-1]),
		"valid, with no token": valid(""),
		"valid, by a stranger": valid(sign("stranger", claims("laptop", start, day))),
		"valid, but expired":   valid(tokenAt(start.Add(-day), day)),
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/elsewhere" {
				t.Error("the key followed a redirect")
			}
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := activated(t)
			wantError(t, p.good(p.refresh(outage)).RefreshErr, license.ErrUnavailable)
			wantError(t, failure(p.Activate(t.Context(), license.ActivateRequest{})), license.ErrUnavailable)
			wantError(t, p.Deactivate(t.Context()), license.ErrUnavailable)
			p.restart()
			want(t, "expiry", p.good(p.Check()).ExpiresAt.UTC(), start.Add(30*day))

			p.now = start.Add(30 * day)
			err := failure(p.refresh(outage))
			wantError(t, err, license.ErrExpired)
			wantError(t, err, license.ErrUnavailable)
			wantError(t, p.good(p.refresh(valid(tokenAt(p.now, day)))).RefreshErr, nil)
		})
	}
}

func TestAGoodTokenOutlastsASilentServer(t *testing.T) {
	p := activated(t)
	p.config.HTTPClient.Timeout = time.Millisecond
	p.restart()
	l := p.good(p.refresh(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	wantError(t, l.RefreshErr, license.ErrUnavailable)
}

func TestAVerdictDropsTheTokenAndKeepsTheKey(t *testing.T) {
	for _, code := range []string{"unknown_key", "revoked_key", "not_entitled", "not_activated", "limit_reached"} {
		p := activated(t)
		err := failure(p.refresh(verdict(code)))
		wantRefusal(t, err, code)
		want(t, "the message", err.Error(), (&license.Refusal{Code: code}).Error())
		p.restart()
		wantRefusal(t, failure(p.Check()), code)
		wantRefusal(t, failure(p.refresh(reply(503, ""))), code)
		p.good(p.refresh(valid(tokenAt(start, day))))
		p.good(p.Check())
	}
}

func TestAMistypedKeyLeavesTheLicenceAlone(t *testing.T) {
	p := activated(t)
	p.answer.Store(verdict("unknown_key"))
	wantRefusal(t, failure(p.Activate(t.Context(), license.ActivateRequest{Key: "typo"})), "unknown_key")
	p.good(p.Check())
}

func TestAnInstalledTokenNeedsNoKeyAndOutlastsRefreshes(t *testing.T) {
	p, years := newProgram(t), 1000*day
	p.good(p.Install(tokenAt(start, years)))
	wantError(t, p.good(p.Refresh(t.Context())).RefreshErr, nil)

	p.now = start.Add(day)
	p.answer.Store(valid(tokenAt(p.now, day)))
	p.good(p.Activate(t.Context(), license.ActivateRequest{Key: key}))
	want(t, "the newer decides", p.good(p.Refresh(t.Context())).IssuedAt.UTC(), p.now)
	p.now = start.Add(2 * day)
	want(t, "the one that is left", p.good(p.Check()).ExpiresAt.UTC(), start.Add(years))
	wantRefusal(t, p.good(p.refresh(verdict("revoked_key"))).RefreshErr, "revoked_key")

	wantRefusal(t, p.Deactivate(t.Context()), "revoked_key")
	wantError(t, failure(p.Check()), license.ErrNoLicense)
}

func TestALateAnswerDoesNotUndoADeactivation(t *testing.T) {
	p := activated(t)
	err := failure(p.refresh(func(w http.ResponseWriter, r *http.Request) {
		p.answer.Store(verdict("deactivated"))
		want(t, "deactivate", p.Deactivate(t.Context()), nil)
		valid(tokenAt(start, day))(w, r)
	}))
	wantError(t, err, license.ErrNoLicense)
}

type fullDisk struct{ license.Store }

var errFull = errors.New("no space left")

func (fullDisk) Save([]byte) error { return errFull }

func TestAFullDiskNeitherLocksOutNorHidesAVerdict(t *testing.T) {
	p := activated(t)
	p.config.Store, p.now = fullDisk{p.config.Store}, start.Add(40*day)
	p.restart()
	wantError(t, p.good(p.refresh(valid(tokenAt(p.now, day)))).RefreshErr, errFull)
	wantRefusal(t, failure(p.refresh(verdict("not_entitled"))), "not_entitled")
}

func TestTheFileIsPrivateAndADamagedOneCanBeReplaced(t *testing.T) {
	p := activated(t)
	wantError(t, os.WriteFile(p.path, []byte(`{"key":"`+key), 0o600), nil)
	wantError(t, failure(p.Check()), license.ErrNoLicense)
	p.good(p.Activate(t.Context(), license.ActivateRequest{Key: key}))

	files, err := os.ReadDir(filepath.Dir(p.path))
	wantError(t, err, nil)
	want(t, "files", len(files), 1)
	info, err := files[0].Info()
	wantError(t, err, nil)
	if runtime.GOOS != "windows" {
		want(t, "mode", info.Mode().Perm(), 0o600)
	}
}

func TestTheDefaultDeviceIsMadeOnce(t *testing.T) {
	p, other := newProgram(t), newProgram(t)
	p.config.Device, other.config.Device = "", ""
	p.restart()
	other.restart()
	id := p.Device()
	wantError(t, p.Deactivate(t.Context()), nil)
	p.restart()
	if id == "" || p.Device() != id || other.Device() == id {
		t.Errorf("got %q, then %q, and %q elsewhere", id, p.Device(), other.Device())
	}
}
