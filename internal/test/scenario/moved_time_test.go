package scenario

import (
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/webhook"
)

type movingShop struct {
	apptest.Shop
	ahead *atomic.Int64
}

func onMoving(t *testing.T, newAccount books.Maker, test func(*testing.T, movingShop), options ...apptest.Option) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		ahead := new(atomic.Int64)
		// As in the emulator, all but the signatures is dated ahead of the world's clock.
		moving := func(world books.Options) *books.Account {
			return newAccount(books.Options{RealNow: world.Now, Now: func() time.Time { return world.Now().Add(time.Duration(ahead.Load())) }})
		}
		test(t, movingShop{apptest.NewWith(t, newDatabase(t), []books.Maker{moving}, options...).Shop(0), ahead})
	})
}

// onBusyMoving has reads, receipts and scheduled reconciliations, at a provider whose
// objects have no versions, and at one whose events have no addresses.
func onBusyMoving(t *testing.T, test func(*testing.T, movingShop)) {
	t.Parallel()
	hourly := apptest.Connection(func(c *config.Connection) { c.ReconcileEvery = new(time.Hour) })
	for name, newAccount := range map[string]books.Maker{"stripe": stripefake.Account, "paddle": paddlefake.Account} {
		t.Run(name, func(t *testing.T) { onMoving(t, newAccount, test, apptest.WithToken, apptest.WithReceipts, hourly) })
	}
}

func askToMove(w *world, connection, secret string, signedAt time.Time, body string) apptest.Answer {
	w.T.Helper()
	header, err := webhook.Sign(webhook.Polar(), webhook.Message{ID: "move", Time: signedAt, Body: []byte(body)}, secret)
	w.Must(err)
	req := w.Request("", http.MethodPost, "/webhooks/"+connection+"/clock", body)
	maps.Copy(req.Header, header)
	return w.Do(req)
}

func (s movingShop) ask(body string) apptest.Answer {
	return askToMove(s.World, s.Account.Name, s.Account.Setup().Secret, s.Clock.Now(), body)
}

func aheadBy(d time.Duration) string { return fmt.Sprintf(`{"ahead_ms":%d}`, d.Milliseconds()) }

// move moves the server's time and then the provider's, and delivers what fell due.
func (s movingShop) move(by time.Duration) {
	s.T.Helper()
	ahead := time.Duration(s.ahead.Load()) + by
	apptest.WantText(s.T, s.ask(aheadBy(ahead)).Body, aheadBy(ahead))
	s.ahead.Store(int64(ahead))
	s.Send(s.Tick(0)...)
}

func TestMovedTimeEndsGrantsAndGraceWithNoBackgroundWork(t *testing.T) {
	grace := apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(5 * day) })
	onMoving(t, stripefake.Account, func(t *testing.T, s movingShop) {
		apptest.Call[ledger.Grant](s.World, http.MethodPost, "/v1/grants",
			fmt.Sprintf(`{"subject":"friend","plan":"team","reason":"a trial","until":%q}`, apptest.Start.Add(10*day).Format(time.RFC3339)))
		id, _ := s.Sold("acme", books.Monthly, 3)
		s.Send(s.ActNow(books.Action{Verb: books.Decline, Purchase: id})...)

		s.move(9 * day)
		s.WantSeats("friend", 1)
		s.move(s.Account.Purchases()[0].PeriodEnd.Sub(s.App.DB.Now()))
		s.WantSeats("friend", 0)
		s.move(4 * day)
		s.WantSeats("acme", 3)
		s.move(day)
		s.WantSeats("acme", 0)
		if v := s.Entitlements("acme").Version; v > apptest.Start.Add(time.Second).UnixMilli() {
			t.Errorf("version %d has left the real clock", v)
		}
	}, grace)
}

func TestMovedTimeLosesNothingThatWasUnderWay(t *testing.T) {
	onBusyMoving(t, func(t *testing.T, s movingShop) {
		tg := newTarget(t)
		s.Shop = s.Restart(tg.as("licensing"))
		s.Pass(time.Second)
		id, _ := s.Sold("acme", books.Monthly, 3)
		s.Send(s.Act(books.Revoke, id)...)
		s.Sold("ada", books.Lifetime, 2)
		s.Sold("bob", books.Lifetime, 4)

		s.move(3650 * day)
		s.Settle()
		s.WantFinished()
		s.WantAlerts()
		s.WantReceipts(3)
		want(t, "pushed", tg.seats("acme"), "[3 0]")
		signedAt, _ := strconv.ParseInt(tg.taken[0].header.Get("Webhook-Timestamp"), 10, 64)
		want(t, "a push is signed by the real clock", signedAt <= s.Clock.Now().Unix(), true)
		for _, e := range s.Events("") {
			want(t, "attempts at "+e.Type, e.Attempts, 1)
		}
	})
}

func TestMovedTimeFromRenewalToRenewalRaisesNoAlert(t *testing.T) {
	onBusyMoving(t, func(_ *testing.T, s movingShop) {
		s.Sold("acme", books.Monthly, 3)
		for month := range 12 {
			s.move(s.Account.Purchases()[0].PeriodEnd.Sub(s.App.DB.Now()))
			if month%3 == 0 {
				s.Pass(time.Second)
				s.WantAlerts()
			}
		}
		s.Settle()
		s.WantFinished()
		s.WantAlerts()
		s.WantReceipts(13)
		wantSeatHistory(s.World, "acme", 3)
	})
}

func TestMovedTimeDuringAReadMisdatesNothing(t *testing.T) {
	onMoving(t, paddlefake.Account, func(t *testing.T, s movingShop) {
		s.Sold("acme", books.Monthly, 3)
		var moved atomic.Bool
		s.Intercept(func(http.ResponseWriter, *http.Request) bool {
			if moved.CompareAndSwap(false, true) {
				s.move(32 * day)
			}
			return false
		})
		s.Pass(2 * time.Second)
		want(t, "moved", moved.Load(), true)
		s.WantAlerts()
	}, apptest.WithToken)
}

func TestMovedTimeGivesAFailedEventItsWholeWeek(t *testing.T) {
	onMoving(t, stripefake.Account, func(t *testing.T, s movingShop) {
		mend := storetest.Break(t, s.Config.Database, "objects", "true")
		s.Sold("acme", books.Monthly, 3)
		s.move(8 * day)
		s.Pass(time.Second)
		s.WantAlerts()
		mend()
		s.Pass(time.Minute)
		s.WantFinished()
		s.WantSeats("acme", 3)
	})
}

func TestMovedTimeReachesOtherProcessesAndNeverFalls(t *testing.T) {
	onMoving(t, stripefake.Account, func(t *testing.T, s movingShop) {
		beating, working := s.Replica(), s.Replica()
		s.move(32 * day)
		s.Pass(0)
		apptest.WantText(t, s.ask(aheadBy(day)).Body, aheadBy(32*day))
		s.Must(beating.App.Process.Beat(t.Context()))
		working.Pass(0)
		for _, w := range []*world{s.World, beating, working, s.Replica()} {
			want(t, "now", w.App.DB.Now(), apptest.Start.Add(32*day))
		}
		apptest.WantText(t, s.Log(), "The emulator has moved time on by 32 days.")
		revision, err := s.App.DB.NewestRevision(t.Context())
		s.Must(err)
		want(t, "revisions, which a clock that seemed set back would add to", revision, 1)
	})
}

func TestMovedTimeStallsNoWorker(t *testing.T) {
	onMoving(t, stripefake.Account, func(t *testing.T, s movingShop) {
		s.Sold("acme", books.Monthly, 3)
		runWork(s.World)
		s.Clock.Advance(2 * time.Second)
		awaitThat(s.World, "the read is made", func() bool { return len(s.Events("unfinished")) == 0 })
		s.move(3650 * day)
		want(t, "stalled workers", fmt.Sprint(s.App.Overseer.Watch.Jobs.Stalled()), "[]")
	}, apptest.WithToken)
}
