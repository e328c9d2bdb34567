package notify_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/outbound/notify"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func channels(w *apptest.World) []notify.Channel {
	return apptest.Get[ids.Page[notify.Channel]](w, "/v1/channels").Items
}

// failThrice lets enough time pass for three tries.
func failThrice(w *apptest.World) {
	for range 3 {
		wait(w, time.Minute)
	}
}

func TestAFailingChannelIsRetriedAcrossARestartAndTheOthersAreTold(t *testing.T) {
	onBoth(t, func(t *testing.T, w *apptest.World, slack *apptest.Chat) {
		other := apptest.NewChat(t)
		w = w.Replica(other.AsSlack("other"))
		slack.Refuse(http.StatusNotFound)
		sellToNobody(w)
		wait(w, 5*time.Second)
		other.WantOne("Paid, but nobody has access")
		failThrice(w)
		other.WantOne("Notifications are failing")
		apptest.WantText(t, w.WantAlerts(alert.NoSubject, alert.ChannelFailing)[1].Message, "to ops fail: Slack answered 404; check")
		apptest.Want(t, "waiting", channels(w)[0].Waiting, 1)

		var export strings.Builder
		w.Must(archive.Export(t.Context(), w.Config.Database, app.Masker(), &export))
		shown := w.Admin(http.MethodGet, "/v1/channels", "").Body + w.Admin(http.MethodPost, "/v1/channels/test", `{"channel":"ops"}`).Body
		apptest.Want(t, "failures shown", strings.Count(shown, "answered 404"), 2)
		wantAbsent(t, w.Log()+export.String()+shown, apptest.ChatSecret)

		w.Stop()
		slack.Before(nil)
		w = w.Replica()
		w.Pass(0)
		slack.WantOne("1 alert opened", "Paid, but nobody has access")
		w.WantAlerts(alert.NoSubject)
		wait(w, time.Minute)
		other.WantOne("Closed: Notifications are failing")
		slack.WantNone()
		apptest.Want(t, "the error", channels(w)[0].Error, "")
	})
}

func TestAChannelsAlertEndsWhenItRecoversWithNothingToTellOrIsRemoved(t *testing.T) {
	onBoth(t, func(t *testing.T, w *apptest.World, slack *apptest.Chat) {
		cut := apptest.NewChat(t)
		cut.Before(func(http.ResponseWriter) bool { panic(http.ErrAbortHandler) })
		w = w.Replica(cut.AsSlack("cut"))
		slack.Refuse(http.StatusInternalServerError)
		order := sellToNobody(w)
		failThrice(w)
		w.Assign(order, "acme")
		w.WantAlerts(alert.ChannelFailing, alert.ChannelFailing)
		apptest.WantText(t, channels(w)[0].Error, "Slack could not be reached")
		wantAbsent(t, w.Log(), apptest.ChatSecret)

		w = w.Replica(func(w *apptest.World) { delete(w.Config.Notify, "cut") })
		wait(w, time.Minute)
		slack.Before(nil)
		wait(w, time.Minute)
		slack.WantOne("notifications work again")
		w.WantAlerts()
	})
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *apptest.World, slack *apptest.Chat) {
		slack.Before(func(w http.ResponseWriter) bool {
			w.Header().Set("Retry-After", "120")
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})
		sellToNobody(w)
		wait(w, 5*time.Second)
		slack.Before(nil)
		w.Pass(119 * time.Second)
		slack.WantNone()
		w.Pass(time.Second)
		slack.WantOne("1 alert opened")
	})
}

func TestARefusedAddressCausesNoRepeatToAnother(t *testing.T) {
	onBoth(t, func(t *testing.T, w *apptest.World, _ *apptest.Chat) {
		w.Mail.Refuse("gone@example.com")
		raise(w, alert.About("polar", alert.MissingWebhooks, "Some went missing."))
		wait(w, 5*time.Second)
		w.Pass(5 * time.Second)
		apptest.Want(t, "the recipient", w.WantReceipts(1)[0].ToAddress, "ada@example.com")
		apptest.WantText(t, channels(w)[0].Error, "check the address under [notify]")
	}, apptest.WithReceipts, apptest.WithChannel("mail", config.Channel{Email: []string{"gone@example.com", "ada@example.com"}}))
}

func TestOneReplicaSendsAndAnEndDuringTheSendIsNotLost(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *apptest.World, slack *apptest.Chat) {
		second := w.Replica()
		arrived, release := make(chan struct{}), make(chan struct{})
		slack.Before(func(http.ResponseWriter) bool {
			slack.Before(nil)
			close(arrived)
			<-release
			return false
		})
		order := sellToNobody(w)
		w.Pass(0)
		w.Clock.Advance(5 * time.Second)
		var first sync.WaitGroup
		first.Go(func() { _ = w.App.Drain(context.Background()) })
		<-arrived
		second.Pass(time.Second)
		second.Assign(order, "acme")
		second.Pass(time.Second)
		close(release)
		first.Wait()
		slack.WantOne("1 alert opened")

		w.Clock.Advance(time.Minute)
		var both sync.WaitGroup
		for _, replica := range []*apptest.World{w, second, w, second} {
			both.Go(func() { _ = replica.App.Drain(context.Background()) })
		}
		both.Wait()
		slack.WantOne("1 alert closed")
	})
}

func TestACloneRepeatsNothing(t *testing.T) {
	t.Parallel()
	slack, target := apptest.NewChat(t), storetest.Postgres(t)
	w := apptest.New(t, storetest.SQLite(t), slack.AsSlack("ops"))
	order := sellToNobody(w)
	wait(w, time.Minute)
	slack.WantOne("1 alert opened")
	w.Stop()

	_, err := archive.Clone(t.Context(), w.Config.Database, target, func(string, int64) {})
	w.Must(err)
	w = w.Replica(func(w *apptest.World) { w.Config.Database = target })
	wait(w, time.Hour)
	slack.WantNone()
	w.Assign(order, "acme")
	wait(w, time.Minute)
	slack.WantOne("1 alert closed")
}
