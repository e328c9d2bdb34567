package scenario

import (
	"bytes"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func operate(w *world, action string, e event) apptest.Answer {
	return w.Admin("POST", "/v1/events/"+e.ID+"/"+action, "")
}

// rewritePayload stands in for an upgrade: the stored event now translates as the new body does.
func rewritePayload(w *world, e event, body []byte) {
	db := storetest.Connect(w.T, w.Config.Database)
	defer db.Close()
	_, err := db.Exec(`UPDATE payloads SET payload = $1, size = NULL WHERE event_id IN (SELECT id FROM events WHERE provider_id = $2)`, body, e.ID)
	w.Must(err)
}

func TestRetriesBackOffAndThenStop(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		e := buyer("acme").order("order.paid", t1, nil)
		mend := storetest.Break(t, w.Config.Database, "changes", "true")
		w.Deliver(e)
		var tries []int
		for second := 1; second <= 75; second++ {
			if w.Pass(time.Second); int(stored(w, e).Attempts) > len(tries)+1 {
				tries = append(tries, second)
			}
		}
		want(t, "seconds of the retries", fmt.Sprint(tries), "[5 15 35 75]")
		w.WantAlerts("failing_events")

		w.Pass(ledger.AbandonAfter)
		w.Pass(day)
		got := w.Events("unfinished")[0]
		want(t, "state", got.State, "abandoned")
		want(t, "attempts", got.Attempts, 6)
		wantText(t, "error", got.Error, "injected fault")
		w.WantAlerts("abandoned_events")
		want(t, "state after a retry that fails", operate(w, "retry", e).Field("state"), "abandoned")

		mend()
		want(t, "state after a retry", operate(w, "retry", e).Field("state"), "processed")
		w.WantSeats("acme", 25)
		w.WantAlerts()
		want(t, "abandoning it now", operate(w, "abandon", e).Field("code"), "event_finished")
	})
}

func TestAReadFinishesAbandonedEventsToo(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.API.FailAll(500)
		w.Buy("acme", apptest.Monthly, 10)
		all := only(w, "subscription.active")
		w.Deliver(all...)
		w.Pass(ledger.AbandonAfter)
		want(t, "abandoned", len(w.Events("abandoned")), 1)

		want(t, "state after a retry", operate(w, "retry", all[0]).Field("state"), "pending")
		w.Pass(day)
		want(t, "state a day later", stored(w, all[0]).State, "failed")
		want(t, "state after abandoning", operate(w, "abandon", all[0]).Field("state"), "abandoned")

		w.API.Heal()
		w.Pass(15 * time.Minute)
		w.WantFinished()
		w.WantAlerts()
	}, apptest.WithToken)
}

func TestDismissedAbandonedEventsAlertAgainForTheNextOne(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		for range 2 {
			e := raw("broken", "{")
			w.Deliver(e)
			operate(w, "abandon", e)
			w.Dismiss(w.WantAlerts("abandoned_events")[0])
			w.WantAlerts()
		}
	})
}

func TestAReplayReplacesItsOwnCopyAndUndoesNoOther(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		b := buyer("acme")
		older := b.subscription("subscription.active", "s", t1, fields{"seats": 5})
		newer := b.subscription("subscription.updated", "s", t2, fields{"seats": 50})
		w.Deliver(older, newer)
		w.Clock.Advance(time.Hour)
		before := stored(w, older)
		for _, e := range []event{newer, older} {
			want(t, "state", operate(w, "replay", e).Field("state"), "processed")
		}
		want(t, "processed_at", stored(w, older).ProcessedAt, before.ProcessedAt)

		// Fewer seats at the same version would lose a tie, were it not a replacement.
		rewritePayload(w, newer, bytes.Replace(newer.Body, []byte(`"seats":50`), []byte(`"seats":20`), 1))
		rewritePayload(w, older, bytes.Replace(older.Body, []byte(`"seats":5`), []byte(`"seats":7`), 1))
		operate(w, "replay", newer)
		operate(w, "replay", older)
		wantSeatHistory(w, "acme", 5, 50, 20)

		rewritePayload(w, newer, []byte("{"))
		want(t, "a replay that fails", operate(w, "replay", newer).Field("code"), "replay_failed")
		w.WantFinished()
	})
}

func TestReplayingAllPicksUpWhatANewReleaseOrSettingUnderstands(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		unknown, broken := body("order.settled", nil), raw("order.paid", "{")
		w.Deliver(unknown, broken, raw("hopeless", "{"), buyer("buyer").order("order.paid", t1, fields{"metadata": fields{"account": "owner"}}))
		for i := range 200 {
			w.Deliver(body("product.updated", i))
		}
		rewritePayload(w, unknown, buyer("was-ignored").order("order.paid", t1, nil).Body)
		rewritePayload(w, broken, buyer("was-failed").order("order.paid", t1, nil).Body)

		w = w.Replica(apptest.Connection(func(c *config.Connection) { c.SubjectMetadataKey = "account" }))
		first := apptest.Call[inbox.Batch](w, "POST", "/v1/events/replay", `{}`)
		second := apptest.Call[inbox.Batch](w, "POST", "/v1/events/replay", `{"cursor":`+strconv.Quote(*first.NextCursor)+`}`)
		want(t, "tried", first.Tried+second.Tried, 204)
		want(t, "failures", len(first.Failures), 1)
		want(t, "more", second.NextCursor, nil)
		for _, subject := range []string{"was-ignored", "was-failed", "owner"} {
			w.WantSeats(subject, 25)
		}
		w.WantSeats("buyer", 0)
		want(t, "note of the event that was ignored", stored(w, unknown).Note, "")
	})
}

func TestPruningKeepsEveryKeyAndAllThatIsUnfinished(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		old, broken, young := buyer("acme").order("order.paid", t1, nil), raw("broken", "{"), body("product.updated", nil)
		w.Deliver(old, broken)
		w.Clock.Advance(31 * day)
		w.Deliver(young)
		for _, dryRun := range []bool{true, false} {
			p := apptest.Call[inbox.Pruned](w, "POST", "/v1/events/prune", fmt.Sprintf(`{"older_than":"30d","dry_run":%t}`, dryRun))
			want(t, "payloads and unfinished", fmt.Sprint(p.Payloads, p.Unfinished), "1 1")
			want(t, "payload kept", stored(w, old).Payload != nil, dryRun)
		}
		want(t, "a redelivery", w.Deliver(old), "duplicate")
		want(t, "a replay", operate(w, "replay", old).Field("code"), "payload_gone")
		want(t, "a bare number", w.Admin("POST", "/v1/events/prune", `{"older_than":"30"}`).Status, 422)

		w.Pass(89 * day)
		want(t, "payload kept at 89 days", stored(w, young).Payload != nil, true)
		w.Pass(2 * day)
		want(t, "payload kept at 91 days", stored(w, young).Payload != nil, false)
		want(t, "the unfinished payload", stored(w, broken).PayloadText, "{")
		w.WantSeats("acme", 25)
	})
}
