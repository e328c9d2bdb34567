package scenario

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
	"github.com/paidup-dev/paidup/internal/web/console"
)

const year = 365 * day

// jump does something while the clock is a year ahead, and then corrects it.
func jump(w *world, meanwhile func()) {
	w.Pass(year)
	meanwhile()
	w.Clock.Advance(-year)
}

func TestACorrectedClockPutsTargetsAndTheFeedRightUnasked(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		w.Deliver(buyer("acme").subscription("subscription.canceled", "s", t1, fields{"cancel_at_period_end": true}))
		w.Pass(0)
		// No background work sees the wrong clock; only this read does.
		w.Clock.Advance(year)
		w.WantSeats("acme", 0)
		w.Clock.Advance(-year)

		w.Pass(time.Second)
		want(t, "pushed", tg.seats("acme"), "[10 0 10]")
		want(t, "changes in the feed", len(changes(w, "").Items), 3)
		w.Pass(20 * day)
		wantSeatHistory(w, "acme", 10, 0, 10, 0)
	})
}

func TestWhatAWrongClockPutOffGoesOn(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		w, box := overSMTP(w)
		tg.fail(http.StatusInternalServerError)
		box.SetDown(true)
		var link string
		jump(w, func() {
			w.Deliver(paidNow(w, "a", nil), buyer("b").order("order.paid", t1, nil), buyer("c").order("order.paid", t1, nil))
			mend := storetest.Break(t, w.Config.Database, "objects", "true")
			defer mend()
			want(t, "outcome", w.Deliver(buyer("failed").order("order.paid", t1, nil)), "pending")
			w.Pass(0)
			var err error
			link, err = w.App.Sessions.Link(t.Context(), "admin")
			w.Must(err)
		})
		tg.answer = nil
		box.SetDown(false)
		w.Pass(time.Minute)

		want(t, "pushed", tg.seats("a")+tg.seats("b")+tg.seats("c")+tg.seats("failed"), "[25][25][25][25]")
		want(t, "mails", len(box.Sent()), 1)
		w.WantFinished()
		w.WantAlerts()
		_, err := w.App.Sessions.Redeem(t.Context(), link)
		want(t, "a link that would last a year", errors.Is(err, console.ErrRefused), true)
		last := apptest.Get[overview.Overview](w, "/v1/overview").Connections[0].LastDeliveryAt
		want(t, "the last delivery is in the future", last.After(w.Clock.Now()), false)
	})
}

func TestReceiptsTurnedOnUnderAWrongClockAreSent(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		var box mailbox
		jump(w, func() { w, box = overResend(w) })
		w.Pass(time.Second)
		w.Deliver(paidNow(w, "acme", nil))
		w.Pass(0)
		want(t, "mails", len(box.Sent()), 1)
	})
}

func TestTheProviderIsAskedAgainAfterAWrongClock(t *testing.T) {
	for name, status := range map[string]int{"that it answered under": 0, "that it failed under": http.StatusInternalServerError} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(_ *testing.T, w *world) {
				id := subscribed(w, "acme")
				w.Must(w.Polar.Act(books.Cancel, id))
				w.Flush()
				w.Settle()
				w.API.FailAll(status)
				jump(w, w.API.Heal)

				// This webhook is lost, so only a read before the end keeps the payer's access.
				w.Must(w.Polar.Act(books.Uncancel, id))
				w.Polar.Take()
				w.Settle()
				w.Pass(31 * day)
				w.WantSeats("acme", 10)
			}, apptest.WithToken)
		})
	}
}

func TestReconciliationKeepsItsScheduleAfterAWrongClock(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		w.Pass(0)
		jump(w, func() {})
		w.Pass(time.Second)
		w.Buy("unheard", apptest.Lifetime, 5)
		w.Polar.Take()
		w.Pass(6 * time.Hour)
		w.WantSeats("unheard", 5)
	}, apptest.WithToken, apptest.Connection(func(c *config.Connection) { c.ReconcileEvery = nil }))
}

func TestAReplicaAsksTheDatabasesClockBeforeItEndsAccess(t *testing.T) {
	t.Parallel()
	// In this order, a function of the schema's stands in for the server's clock.
	w := apptest.New(t, regexp.MustCompile(`search_path=\w+`).ReplaceAllString(storetest.Postgres(t), "$0,pg_catalog"))
	setClock := func(at time.Time) {
		storetest.Exec(t, w.Config.Database, `CREATE OR REPLACE FUNCTION clock_timestamp() RETURNS timestamptz
			LANGUAGE sql AS $$ SELECT '`+at.Format(time.RFC3339)+`'::timestamptz $$`)
	}
	w.Deliver(buyer("acme").subscription("subscription.canceled", "s", t1, fields{"cancel_at_period_end": true}))
	setClock(apptest.Start.Add(year))
	stale, err := app.Open(t.Context(), w.Config, app.Options{Log: slog.New(slog.DiscardHandler)})
	w.Must(err)
	defer stale.Close()
	want(t, "the year that it believes", stale.DB.Now().Year(), apptest.Start.Year()+1)

	setClock(apptest.Start)
	w.Must(stale.Drain(t.Context()))
	wantSeatHistory(w, "acme", 10)
}

func TestAReceiptInDoubtUnderAWrongClockIsNotSentAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		jump(w, func() {
			w.Mail.Fail(mailtest.FailAfterSending)
			w.Deliver(paidNow(w, "acme", nil))
			w.Pass(0)
		})
		w.Pass(time.Hour)
		want(t, "requests", w.Mail.Requests(), 1)
		w.WantAlerts("receipt_unknown")
	}, apptest.WithReceipts)
}

func TestADismissalUnderAWrongClockHidesNoLaterDeliveryThatIsTurnedAway(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		misdirect := func() {
			w.Do(w.Polar.Request(t.Context(), w.URL+"/webhooks/Polar", paidNow(w, "acme", nil)))
			w.Pass(time.Second)
		}
		jump(w, func() {
			misdirect()
			w.Dismiss(w.WantAlerts("wrong_url")[0])
		})
		w.Pass(0)
		w.Pass(time.Second)
		w.WantAlerts()
		misdirect()
		w.WantAlerts("wrong_url")
	})
}

func TestAnAlertFromAWrongClockEndsWithItsCause(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		jump(w, func() {
			// A process leaves these behind if it is stopped to have its clock corrected.
			w.Must(w.App.DB.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
				stalled := alert.About("", alert.WorkStalled, "Background work has failed.")
				stalled.ExpiresAt = tx.Now.Add(time.Minute)
				return errors.Join(tx.RaiseAlert(ctx, stalled), tx.RaiseAlert(ctx, alert.OfTurnedAway("polar", alert.NotStored, tx.Now)))
			}))
			w.WantAlerts("work_stalled", "not_stored")
		})
		w.Pass(0)
		w.Deliver(paidNow(w, "acme", nil))
		w.Pass(time.Second)
		w.WantAlerts()
	})
}

func TestADeviceSeenUnderAWrongClockIsDatedAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").order("order.paid", t1, nil))
		key := w.IssueKey("acme").Key
		jump(w, func() { wantCode(w, key, "activate a", usage.Valid) })
		w.Pass(0)
		w.Pass(day)
		wantCode(w, key, "validate a", usage.Valid)
		want(t, "seen", apptest.Get[usage.Holder](w, seatPath("acme", "a")).SeenAt.Sub(w.Clock.Now()), 0)
	}, apptest.WithKeys)
}
