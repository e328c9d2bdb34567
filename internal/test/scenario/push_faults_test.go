package scenario

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestADeadTargetDelaysNoOtherAndEndsWithTheLatestState(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, dead *target) {
		healthy := newTarget(t)
		w = w.Replica(healthy.as("analytics"))
		dead.fail(http.StatusBadGateway)
		for _, e := range seatChanges("acme", 50, 20, 60) {
			w.Deliver(e)
			w.Pass(time.Minute)
		}
		want(t, "the healthy target", healthy.seats("acme"), "[50 20 60]")
		wantText(t, "the alert", w.WantAlerts("target_failing")[0].Message, "licensing", "502")
		state := apptest.Get[ids.Page[push.Target]](w, "/v1/pushes").Items[1]
		want(t, "the failure", state.Failures[0].Subject+" "+state.Failures[0].Error, "acme the target answered 502")

		for range 5 {
			w.Pass(day)
		}
		dead.answer = nil
		w.Pass(15 * time.Minute)
		want(t, "the target that was dead", dead.seats("acme"), "[60]")
		want(t, "the id of a retry", dead.taken[0].header.Get("webhook-id"), dead.attempts[len(dead.attempts)-2].header.Get("webhook-id"))
		w.WantAlerts()
		wantNoSecrets(w, w.Log(), pushSecret, "in-the-url")
	})
}

func TestABacklogCostsOneProbeAMinuteAndThenDrainsAtOnce(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		tg.fail(http.StatusServiceUnavailable)
		for i := range 60 {
			w.Deliver(seatChanges(buyer(strconv.Itoa(i)), 1, 2)...)
		}
		for range 60 {
			w.Pass(10 * time.Second)
		}
		if n := len(tg.attempts); n < 16+10 || n > 16+14 {
			t.Errorf("%d attempts in ten minutes, want the first 16 and then about one a minute", n)
		}
		w.WantAlerts("target_failing")
		tg.answer = nil
		w.Pass(time.Minute)
		want(t, "pushes taken", len(tg.taken), 60)
		want(t, "seats", tg.seats("59"), "[2]")
		w.WantAlerts()
	})
}

func TestOneSubjectThatATargetChokesOnHoldsUpNoOther(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		tg.answer = func(rw http.ResponseWriter, subject string) bool {
			if subject == "odd" {
				rw.WriteHeader(http.StatusInternalServerError)
			}
			return subject == "odd"
		}
		w.Deliver(seatChanges("odd", 1)...)
		for range 10 {
			w.Pass(time.Hour)
		}
		w.Deliver(seatChanges("acme", 5)...)
		w.Pass(0)
		want(t, "pushed", tg.seats("acme"), "[5]")
		w.WantAlerts("target_failing")

		w.Replica(func(w *world) { w.Config.Pushes = nil }).WantAlerts()
	})
}

func TestAMisbehavingTargetCostsOneAttempt(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		elsewhere := newTarget(t)
		tg.answer = func(rw http.ResponseWriter, subject string) bool {
			switch subject {
			case "redirected":
				rw.Header().Set("Location", elsewhere.url)
				rw.WriteHeader(http.StatusTemporaryRedirect)
			case "streamed":
				for i, err := 0, error(nil); err == nil && i < 1<<20; i++ {
					_, err = io.WriteString(rw, strings.Repeat("x", 1024))
				}
			case "slowed":
				rw.Header().Set("Retry-After", "120")
				rw.WriteHeader(http.StatusTooManyRequests)
			}
			return true
		}
		for _, b := range []buyer{"streamed", "redirected", "slowed"} {
			w.Deliver(seatChanges(b, 1)...)
			w.Pass(0)
		}
		w.Pass(119 * time.Second)
		state := apptest.Get[ids.Page[push.Target]](w, "/v1/pushes").Items[0]
		want(t, "pushes left", state.Queued, 2)
		want(t, "attempts during Retry-After", state.Failures[0].Attempts+state.Failures[1].Attempts, 2)
		wantText(t, "the failures", fmt.Sprint(state.Failures), "redirects are not followed", "429")
		want(t, "pushes that followed the redirect", len(elsewhere.attempts), 0)
	})
}

func TestSubjectsThatATargetRejectsStarveNoOther(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		tg.answer = func(rw http.ResponseWriter, subject string) bool {
			if subject != "acme" {
				rw.WriteHeader(http.StatusGone)
			}
			return subject != "acme"
		}
		w.Deliver(seatChanges("deleted", 1)...)
		w.Pass(0)
		w.WantAlerts("target_failing")
		for i := range 40 {
			w.Deliver(seatChanges(buyer(strconv.Itoa(i)), 1)...)
		}
		w.Pass(time.Second)
		w.Deliver(seatChanges("acme", 5)...)
		w.Pass(time.Minute)
		want(t, "pushed", tg.seats("acme"), "[5]")
	})
}

func TestWhatATargetSaysOutsideHTTPIsNotKept(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		tg.answer = func(rw http.ResponseWriter, _ string) bool {
			if conn, _, err := http.NewResponseController(rw).Hijack(); err == nil {
				fmt.Fprintln(conn, strings.Repeat("garbage", 5000))
				conn.Close()
			}
			return true
		}
		w.Deliver(seatChanges("acme", 5)...)
		w.Pass(0)
		wantText(t, "the log", w.Log(), "without a valid HTTP answer")
		wantNoSecrets(w, w.Log()+w.Admin("GET", "/v1/pushes", "").Body, "garbage")
	})
}
