package simulation

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"time"
)

// RoundTrip serves one of Paidup's calls from the fake, and tells the witness
// what the answer showed. While it is on its way, anything may happen.
func (r *run) RoundTrip(req *http.Request) (*http.Response, error) {
	// Only a provider that takes checkouts has a port.
	if req.Method == http.MethodPost && req.URL.Port() == "" {
		return r.sendOut(req)
	}
	r.catchUp()
	s := shownCopy{sure: !r.broken(), at: r.clock.Now()}
	answer := httptest.NewRecorder()
	r.market.ServeHTTP(answer, req)
	r.tick()
	r.Counts["API calls"]++

	if !r.calming && !r.ending {
		switch {
		case r.chance(0.005):
			r.Counts["crashes in the middle of a call"]++
			r.tracef("FAULT Paidup crashes during GET %s", req.URL.Path)
			r.paidup.crash()
			return nil, req.Context().Err()
		case r.chance(0.02):
			r.Counts["API failures"]++
			r.tracef("  GET %s: the connection breaks", req.URL.Path)
			return nil, errors.New("connection reset")
		case r.chance(0.3) && r.overtake():
			r.Counts["deliveries during a call"]++
			s.sure = false
		}
	}

	r.tracef("  GET %s: %d", req.URL.Path, answer.Code)
	if answer.Code != http.StatusOK {
		r.Counts["API failures"]++
	} else {
		r.market.witnessAnswer(req.URL.Path, answer.Body.Bytes(), s)
	}
	return answer.Result(), nil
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
