package simulation

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
)

// A read is the calls that Paidup makes before it merges anything. The witness is
// told of it when it is over.
type read struct {
	from   *account
	copies []shownCopy
	occasion
}

func (r *run) showRead() {
	r.show(r.read.from, r.read.copies, r.read.occasion)
	r.read = read{}
}

var listsAdjustments = regexp.MustCompile(`/(disputes|refunds|adjustments)/?$`)

// RoundTrip serves one of Paidup's calls from a fake, so nothing is dialled.
func (r *run) RoundTrip(req *http.Request) (*http.Response, error) {
	// Only a provider has a port.
	port, err := strconv.Atoi(req.URL.Port())
	if err != nil {
		return r.sendOut(req)
	}
	a, uri := r.accounts[port-1], req.URL.RequestURI()
	if req.URL.Path == googleplayfake.TokenPath || req.URL.Path == googleplayfake.KeysPath {
		return a.serveCredentials(req), nil
	}
	continues := a.wire.continues.MatchString(uri)
	if !continues {
		r.catchUp()
		r.read = read{from: a, occasion: occasion{at: r.clock.Now(), sure: !r.broken()}}
	}
	if strings.HasSuffix(req.URL.Path, ":acknowledge") {
		r.checkAcknowledgement(a, req)
	}
	a.reconciling = a.reconciling || a.IsStore() && a.wire.lists.MatchString(uri)
	answer := httptest.NewRecorder()
	a.api.ServeHTTP(answer, req)
	r.tick()
	r.Counts["API calls"]++

	err = r.mishap(req)
	if err == nil {
		r.tracef("  %s %s: %d", req.Method, req.URL.Path, answer.Code)
	}
	switch {
	case err != nil || answer.Code/100 != 2 && answer.Code != http.StatusGone:
		r.Counts["API failures"]++
		r.read.sure = false
	case a.IsStore():
		r.hear(a, req, answer.Code, answer.Body.Bytes())
	case req.Method == http.MethodGet:
		r.read.copies = a.wire.answer(req.URL, answer.Body.Bytes(), r.read.copies)
		a.listed = a.listed || !continues && a.wire.last.MatchString(uri)
	}
	if !r.read.sure {
		a.failedAt = r.clock.Now()
	}
	if listsAdjustments.MatchString(req.URL.Path) && !continues && !req.URL.Query().Has("id") {
		delete(a.unlisted, req.URL.Path)
		if !r.read.sure {
			a.unlisted[req.URL.Path] = true
		}
	}
	if err != nil {
		return nil, err
	}
	return answer.Result(), nil
}

// serveCredentials answers Paidup's own goroutines. A delivery waits for Google's keys, so they can fail
// as any call does. The fetch of an access token can outlast a crash, so it touches nothing of the run.
func (a *account) serveCredentials(req *http.Request) *http.Response {
	answer := httptest.NewRecorder()
	if req.URL.Path == googleplayfake.TokenPath {
		a.ServeHTTP(answer, req)
	} else {
		a.api.ServeHTTP(answer, req)
		a.hasKeys = a.hasKeys || answer.Code == http.StatusOK
	}
	return answer.Result()
}

// mishap is what may happen while an answer is on its way.
func (r *run) mishap(req *http.Request) error {
	switch {
	case r.calming || r.ending:
	case !r.submitting && r.chance(0.005):
		r.Counts["crashes in the middle of a call"]++
		r.tracef("FAULT Paidup crashes during GET %s", req.URL.Path)
		r.paidup.crash()
		return req.Context().Err()
	case r.chance(0.02):
		r.tracef("  GET %s: the connection breaks", req.URL.Path)
		return errors.New("connection reset")
	case r.chance(0.3) && r.overtake():
		r.Counts["deliveries during a call"]++
		r.read.sure = false
	}
	return nil
}

// overtake makes the next delivery arrive now, if it is nearly due.
func (r *run) overtake() bool {
	if len(r.agenda) == 0 || !r.agenda[0].delivery || r.agenda[0].at.Sub(r.clock.Now()) > time.Minute {
		return false
	}
	next := r.agenda[0]
	r.agenda = r.agenda[1:]
	next.do()
	return true
}
