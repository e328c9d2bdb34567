package scenario

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

const (
	pushSecret    = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	newPushSecret = standardSecret
)

// target takes pushes, and checks each with the official Standard Webhooks library.
type target struct {
	url string
	// answer, unless it is nil or returns false, answers a push in place of a 204.
	answer func(rw http.ResponseWriter, subject string) bool

	mu       sync.Mutex
	attempts []pushed
	taken    []pushed
}

type pushed struct {
	header http.Header
	body   []byte
	Data   entitlement.Entitlements
}

func newTarget(t testing.TB) *target {
	tg := &target{}
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		p := pushed{header: r.Header}
		var err error
		p.body, err = io.ReadAll(r.Body)
		if err != nil || json.Unmarshal(p.body, &p) != nil || p.verify(pushSecret) != nil {
			t.Errorf("a push is not sound: %v, %v, %s", err, p.verify(pushSecret), p.body)
		}
		refused := tg.answer != nil && tg.answer(rw, p.Data.Subject)
		tg.mu.Lock()
		defer tg.mu.Unlock()
		tg.attempts = append(tg.attempts, p)
		if !refused {
			tg.taken = append(tg.taken, p)
			rw.WriteHeader(http.StatusNoContent)
		}
	}))
	t.Cleanup(server.Close)
	tg.url = server.URL + "/hook?token=in-the-url"
	return tg
}

// verify leaves out the library's check of the time, which follows the real clock.
func (p pushed) verify(secret string) error {
	official, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	return official.VerifyIgnoringTimestamp(p.body, p.header)
}

func (tg *target) as(name string, moreSecrets ...string) apptest.Option {
	return func(w *world) {
		w.Config.Pushes = maps.Clone(w.Config.Pushes)
		if w.Config.Pushes == nil {
			w.Config.Pushes = map[string]config.Push{}
		}
		w.Config.Pushes[name] = config.Push{URL: tg.url, Secrets: append(moreSecrets, pushSecret)}
	}
}

func (tg *target) fail(status int) {
	tg.answer = func(rw http.ResponseWriter, _ string) bool { rw.WriteHeader(status); return true }
}

// seats lists what the target has taken for a subject.
func (tg *target) seats(subject string) string {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	seats := []int64{}
	for _, p := range tg.taken {
		if p.Data.Subject == subject {
			seats = append(seats, *p.Data.Features["seats"].Limit)
		}
	}
	return fmt.Sprint(seats)
}

func withTarget(t *testing.T, test func(t *testing.T, w *world, tg *target)) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		tg := newTarget(t)
		test(t, apptest.New(t, newDatabase(t), tg.as("licensing")), tg)
	})
}

func seatChanges(b buyer, seats ...int) (all events) {
	for i, n := range seats {
		all = append(all, b.subscription("subscription.updated", "s", t1.Add(time.Duration(i)*time.Second), fields{"seats": n}))
	}
	return all
}

func TestEveryChangeIsPushedWhateverItsCause(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		b := buyer("acme")
		w.Deliver(seatChanges(b, 50, 20, 20, 60)...)
		w.Pass(0)
		want(t, "after events", tg.seats("acme"), "[50 20 60]")
		want(t, "the first body", string(tg.taken[0].body),
			`{"type":"entitlements.changed","timestamp":"2026-11-02T09:00:00Z","data":{"subject":"acme","version":1793610000000,"plans":["team"],`+
				`"features":{"pro":{"granted":true},"projects":{"granted":true,"unlimited":true},"seats":{"granted":true,"limit":50}}}}`)

		w.Deliver(b.subscription("subscription.canceled", "s", t3, fields{"seats": 60, "cancel_at_period_end": true}))
		w.Pass(20 * day)
		want(t, "after the clock", tg.seats("acme"), "[50 20 60 0]")
		want(t, "signed now", tg.taken[3].header.Get("webhook-timestamp"), strconv.FormatInt(w.Clock.Now().Unix(), 10))

		// A command has no target's URL or secret, and must queue the push all the same.
		command, err := w.TryReplica(app.Options{}, func(w *world) { w.Config.Pushes = nil })
		w.Must(err)
		addGrant(command, `"subject":"acme","feature":"seats","limit":5`)
		w.Pass(0)
		w.Replica(withFreeProjects(4)).Pass(0)
		want(t, "after a grant and a catalog edit", tg.seats("acme"), "[50 20 60 0 5 5]")
		want(t, "the last version", tg.taken[5].Data.Version, w.Entitlements("acme").Version)
	})
}

func TestAChangeAndItsPushCommitTogether(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		mend := storetest.Break(t, w.Config.Database, "pushes", "true")
		want(t, "outcome", w.Deliver(seatChanges("acme", 50)...), "pending")
		wantSeatHistory(w, "acme")
		mend()
		w.Pass(time.Minute)
		want(t, "pushed", tg.seats("acme"), "[50]")
	})
}

func TestSecretsRotateWithOverlap(t *testing.T) {
	withTarget(t, func(_ *testing.T, w *world, tg *target) {
		w = w.Replica(tg.as("licensing", newPushSecret))
		w.Deliver(seatChanges("acme", 5)...)
		w.Pass(0)
		w.Must(tg.taken[0].verify(newPushSecret))
	})
}

func TestAnOperatorCanPushAgain(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		w.Deliver(append(seatChanges("a", 1, 2), seatChanges("b", 3)...)...)
		w.Pass(0)
		added := newTarget(t)
		w = w.Replica(added.as("added"))
		again := func(body string) apptest.Answer { return w.Admin("POST", "/v1/pushes", body) }

		want(t, "all, to one target", again(`{"all":true,"target":"added"}`).Body, `{"queued":2}`+"\n")
		w.Pass(time.Second)
		want(t, "the new target", added.seats("a")+added.seats("b"), "[2][3]")
		want(t, "one, to all targets", again(`{"subject":"b"}`).Body, `{"queued":2}`+"\n")
		w.Pass(time.Second)
		want(t, "the old target", tg.seats("a")+tg.seats("b"), "[1 2][3 3]")
		messageIDs := map[string]bool{}
		for _, p := range tg.taken {
			messageIDs[p.header.Get("webhook-id")] = true
		}
		want(t, "distinct ids", len(messageIDs), 4)

		want(t, "neither", again(`{}`).Field("code"), "invalid_request")
		want(t, "a stranger", again(`{"subject":"c"}`).Field("code"), "unknown_subject")
		w.Hold("member", "projects", "one")
		wantText(t, "a subject with only a holder", again(`{"subject":"member"}`).Body, "has no entitlements on record")
		want(t, "an unknown target", again(`{"all":true,"target":"x"}`).Field("code"), "unknown_target")
	})
}

func TestANewVersionOutranksWhatATargetTookBeforeARestore(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		w.Deliver(seatChanges("acme", 5)...)
		w.Pass(time.Hour)
		w.Admin("POST", "/v1/pushes", `{"all":true,"new_version":true}`)
		w.Pass(0)
		want(t, "pushed", tg.seats("acme"), "[5 5]")
		want(t, "version", tg.taken[1].Data.Version, w.Clock.Now().UnixMilli())
	})
}

func TestATargetThatWasLeftOutCatchesUpOnce(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		w = w.Replica(func(w *world) { w.Config.Pushes = nil })
		w.Deliver(seatChanges("acme", 50)...)
		w.Pass(0)
		w = w.Replica(tg.as("licensing"), withFreeProjects(4))
		w.Pass(0)
		want(t, "on its return", tg.seats("acme"), "[50]")

		addGrant(w, `"subject":"acme","feature":"seats","limit":5`)
		w.Pass(time.Second)
		want(t, "after a grant that changes nothing", tg.seats("acme"), "[50]")
	})
}
