//go:build unix

package e2e

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// keepReading asks for a subject's entitlements until it is stopped. Each answer must have
// the text, or else one of the statuses. stop returns how many had the text.
func (s *server) keepReading(subject, text string, otherwise ...int) (stop func() int) {
	var right int
	halt := repeat(s.t, 1, func(int) {
		status, body := s.try(s.asAdmin("/v1/subjects/" + subject + "/entitlements"))
		if status == http.StatusOK && strings.Contains(body, text) {
			right++
		} else if !slices.Contains(otherwise, status) && s.t.Context().Err() == nil {
			s.t.Errorf("a read of %s got %d %s", subject, status, body)
		}
	})
	return func() int { halt(); return right }
}

// try returns an answer's status and body, or noAnswer and the cause.
func (s *server) try(r *http.Request) (status int, body string) {
	response, err := s.client.Do(r)
	if err != nil {
		return noAnswer, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// repeat has some clients take numbered turns, until it is stopped or the test has failed or ended.
func repeat(t testing.TB, clients int, turn func(n int)) (stop func()) {
	var stopped atomic.Bool
	var turns atomic.Int64
	var all sync.WaitGroup
	for range clients {
		all.Go(func() {
			for !stopped.Load() && !t.Failed() && t.Context().Err() == nil {
				turn(int(turns.Add(1)))
			}
		})
	}
	stop = func() { stopped.Store(true); all.Wait() }
	t.Cleanup(stop)
	return stop
}

// post calls a route with the admin key. The answer must have the status.
func (s *server) post(path, body string, status int) string {
	s.t.Helper()
	header := http.Header{"Authorization": {"Bearer " + adminKey}, "Content-Type": {"application/json"}}
	return s.do(s.request(http.MethodPost, path, header, body), status)
}
