package scenario

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

var farAhead = time.Date(2999, time.January, 1, 0, 0, 0, 0, time.UTC)

func sentAt(e event, at time.Time) event {
	return e.With(books.Fields{"timestamp": at})
}

func TestACopyDatedFarAheadTakesItsEventsTimeOrElseRanksLast(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for name, tt := range map[string]struct {
			sent  time.Time
			seats int64
		}{"sent before the revocation": {t1, 0}, "sent after it": {t3, 10}, "sent far ahead too": {farAhead, 0}} {
			inEveryOrder(t, w, name, func(b buyer) events {
				return events{sentAt(b.subscription("subscription.updated", "s", farAhead, nil), tt.sent), b.subscription("subscription.revoked", "s", t2, ended(t2))}
			}, func(w *world, subject string) { w.WantSeats(subject, tt.seats) })
		}
	})
}

func TestACustomersCopyDatedFarAheadPinsNoOwner(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		inEveryOrder(t, w, "", func(b buyer) events {
			return events{
				body("customer.updated", b.customer(fields{"external_id": "wrong", "modified_at": farAhead})),
				b.subscription("subscription.created", "s", t1, fields{"customer": b.customer(fields{"modified_at": t1})}),
			}
		}, func(w *world, subject string) {
			w.WantSeats(subject, 10)
			w.WantSeats("wrong", 0)
		})
		open := w.WantAlerts("future_date", "future_date", "future_date")
		wantText(t, "the alert", open[0].Message, "customer cus-", "2999")
	})
}

func TestWhatTheFirstReleaseStoredWithAFarDateThaws(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		const frozen, revoked = buyer("frozen"), buyer("revoked")
		w.Deliver(frozen.subscription("subscription.updated", "s", t2, nil))
		w.Deliver(revoked.subscription("subscription.created", "s", t1, nil), revoked.subscription("subscription.revoked", "s", t2, ended(t1)))
		w.Pass(time.Minute)
		w.Deliver(frozen.subscription("subscription.revoked", "s", w.Clock.Now(), ended(t1)))
		stored, far := `'`+t2.Format(time.RFC3339)+`'`, `'`+farAhead.Format(time.RFC3339)+`'`
		storetest.Exec(t, w.Config.Database, `UPDATE history SET data = replace(data, `+stored+`, `+far+`);
			UPDATE objects SET revision = 0, data = replace(data, `+stored+`, `+far+`);
			UPDATE objects SET data = replace(replace(data, '`+w.Clock.Now().Format(time.RFC3339)+`', `+far+`), '"ended"', '"active"') WHERE subject = 'frozen';
			UPDATE customers SET external_id_version = 32472144000000000`)
		w.Pass(time.Minute)
		w.WantSeats("frozen", 0)
		w.WantSeats("revoked", 0)
		w.WantAlerts("future_date", "future_date")

		w.Deliver(frozen.subscription("subscription.updated", "s", w.Clock.Now(), fields{"customer": frozen.customer(fields{"external_id": "globex"})}))
		w.WantSeats("globex", 10)
	})
}

func TestAReplayBelievesADateThatHasComeSince(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		const acme = buyer("acme")
		ahead := apptest.Start.Add(2 * time.Hour)
		w.Deliver(acme.subscription("subscription.created", "s", t1, nil), sentAt(acme.subscription("subscription.revoked", "s", ahead, ended(t2)), ahead))
		w.WantSeats("acme", 10)
		w.Pass(2 * time.Hour)
		w.Admin(http.MethodPost, "/v1/events/replay", "{}")
		w.WantSeats("acme", 0)
	})
}

func TestAnEndBeyondTheYear9999IsNoEnd(t *testing.T) {
	const lastDay = "9999-12-31T23:59:59Z"
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").subscription("subscription.created", "s", t1, fields{"current_period_end": lastDay}))
		w.Deliver(buyer("late").subscription("subscription.past_due", "s", t1, fields{"status": "past_due", "past_due_at": lastDay}))
		for _, subject := range []string{"acme", "late"} {
			w.WantSeats(subject, 10)
			for _, route := range []string{"", "/explanation"} {
				want(t, subject+route, w.Admin(http.MethodGet, "/v1/subjects/"+subject+route, "").Status, http.StatusOK)
			}
		}
	}, apptest.Connection(func(c *config.Connection) { c.LapseAfter, c.PastDueGrace = new(7*day), new(7*day) }))
}
