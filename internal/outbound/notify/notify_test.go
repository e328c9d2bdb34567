package notify_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestEveryKindOfChannelHearsOfAnAlertAndOfItsEnd(t *testing.T) {
	onBoth(t, func(t *testing.T, w *apptest.World, slack *apptest.Chat) {
		discord := apptest.NewChat(t)
		w = w.Replica(apptest.WithReceipts, apptest.Connection(func(c *config.Connection) { c.Receipts = false }),
			apptest.WithChannel("team", config.Channel{DiscordURL: discord.URL + "?thread_id=7"}),
			apptest.WithChannel("owners", config.Channel{Email: []string{"ada@example.com", "Bob <bob@example.com>"}}),
			func(w *apptest.World) { w.Config.PublicURL = "https://example.com/paidup/" })
		order := sellToNobody(w)
		wait(w, 5*time.Second)

		a := w.WantAlerts(alert.NoSubject)[0]
		heading := "Paidup (sandbox): 1 alert opened"
		body := "Opened: Paid, but nobody has access (" + a.ID + ", " + a.Purchase + ", connection polar)\n" + a.Remedy +
			"\n\nSee the alerts: https://example.com/paidup/console/alerts"
		post := slack.WantOne(heading + "\n\n" + body)
		apptest.WantText(t, post.Body, `"mrkdwn":false`, `"unfurl_links":false`)
		post = discord.WantOne(heading + "\n\n" + body)
		apptest.WantText(t, post.Body+post.Query, `"allowed_mentions":{"parse":[]}`, "thread_id=7&wait=true")
		for i, m := range w.WantReceipts(2) {
			apptest.WantText(t, m.ToAddress+m.Subject+m.Text, []string{"ada", "bob"}[i]+"@example.com"+heading+body)
		}

		w.Assign(order, "acme")
		wait(w, time.Minute)
		for _, chat := range []*apptest.Chat{slack, discord} {
			chat.WantOne("1 alert closed", "Closed: Paid, but nobody has access ("+a.ID)
		}
		wait(w, time.Hour)
		slack.WantNone()
		w.WantReceipts(4)
		for _, line := range []string{`msg="alert opened" alert=` + a.ID + " code=no_subject", `msg="alert closed" alert=` + a.ID} {
			apptest.Want(t, line, strings.Count(w.Log(), line), 1)
		}
	})
}

func TestThreeHundredAlertsInAMinuteAreTwoMessages(t *testing.T) {
	onBoth(t, func(t *testing.T, w *apptest.World, slack *apptest.Chat) {
		for second := range 60 {
			var alerts []store.Alert
			for i := range 5 {
				key := store.AlertKey{Connection: "polar", Code: alert.UnmappedProduct, About: fmt.Sprint("order ", second, i)}
				alerts = append(alerts, store.Alert{AlertKey: key, Subject: "acme", Message: "It gives nothing."})
			}
			raise(w, alerts...)
			wait(w, time.Second)
		}
		slack.WantOne("5 alerts opened")
		wait(w, 5*time.Second)
		slack.WantOne("295 alerts opened", "A product that no plan names (295 alerts, connection polar)", "products.polar")
		apptest.Want(t, "lines in the log", strings.Count(w.Log(), "alert opened"), 300)
	})
}

func TestAlertsOfEveryKindFitOneMessageAndHoldNobodysText(t *testing.T) {
	onBoth(t, func(t *testing.T, w *apptest.World, slack *apptest.Chat) {
		const hostile = "ada@example.com <!channel> @everyone [pay](https://evil.example)"
		discord := apptest.NewChat(t)
		w = w.Replica(apptest.WithChannel("team", config.Channel{DiscordURL: discord.URL}))
		codes := append(alert.Codes(), "of_a_later_release")
		var all alert.Update
		for _, code := range codes {
			a := store.Alert{AlertKey: store.AlertKey{Code: code, About: hostile}, Subject: hostile, Message: hostile}
			raise(w, a)
			wait(w, time.Minute)
			wantAbsent(t, slack.WantOne("1 alert opened").Body+discord.WantOne("Opened: ").Body, "ada", "!channel", "everyone", "evil")
			a.Connection = "polar"
			all.Set(true, a)
		}
		update(w, all)
		wait(w, time.Minute)
		discord.WantOne(fmt.Sprintf("%d alerts opened", len(codes)), " more.", "See the alerts: paidup alerts")
	})
}

func TestAnAlertThatTheNextEventClosesIsOnlyLogged(t *testing.T) {
	onBoth(t, func(t *testing.T, w *apptest.World, slack *apptest.Chat) {
		order := sellToNobody(w)
		wait(w, time.Second)
		w.Assign(order, "acme")
		// This one ends before any worker has seen it.
		w.Assign(sellToNobody(w), "other")
		wait(w, time.Hour)
		slack.WantNone()
		apptest.Want(t, "opened", strings.Count(w.Log(), "alert opened"), 2)
		apptest.Want(t, "closed", strings.Count(w.Log(), "alert closed"), 2)
	})
}

func TestExpiryDismissalAndAReturnAreTold(t *testing.T) {
	onBoth(t, func(t *testing.T, w *apptest.World, slack *apptest.Chat) {
		a := alert.About("polar", alert.MissingWebhooks, "Some went missing.")
		a.ExpiresAt = w.Clock.Now().Add(time.Hour)
		raise(w, a)
		wait(w, time.Minute)
		slack.WantOne("1 alert opened")
		w.Clock.Advance(time.Hour)
		wait(w, time.Minute)
		slack.WantOne("1 alert closed")

		raise(w, a)
		wait(w, time.Minute)
		apptest.Want(t, "openings, after one that had expired already", strings.Count(w.Log(), "alert opened"), 1)
		a.ExpiresAt = time.Time{}
		raise(w, a)
		wait(w, time.Minute)
		slack.WantOne("1 alert opened")

		a.Message = "More went missing."
		raise(w, a)
		wait(w, time.Minute)
		slack.WantNone()
		w.Dismiss(w.WantAlerts(alert.MissingWebhooks)[0])
		wait(w, time.Minute)
		slack.WantOne("1 alert closed")
		apptest.WantText(t, w.Log(), "dismissed=true")
	})
}

func TestTheInboxsAlertsOpenWithNobodyLooking(t *testing.T) {
	onBoth(t, func(t *testing.T, w *apptest.World, slack *apptest.Chat) {
		w.Deliver(books.Event{ID: "broken", Body: []byte("<html>")})
		wait(w, time.Minute)
		slack.WantOne("Opened: Events are failing")

		apptest.Call[struct{}](w, http.MethodPost, "/v1/events/"+w.Events("failed")[0].ID+"/abandon", `{"reason":"junk"}`)
		wait(w, time.Minute)
		slack.WantOne("Opened: Abandoned events", "Closed: Events are failing")
		apptest.WantText(t, w.Log(), "code=failing_events", "code=abandoned_events")
	})
}

func TestANewChannelHearsOnlyOfWhatIsOpen(t *testing.T) {
	onBoth(t, func(t *testing.T, w *apptest.World, slack *apptest.Chat) {
		settled := sellToNobody(w)
		wait(w, time.Minute)
		slack.WantOne("1 alert opened")

		w = w.Replica(func(w *apptest.World) { delete(w.Config.Notify, "ops") })
		w.Assign(settled, "acme")
		sellToNobody(w)
		wait(w, time.Minute)

		w = w.Replica(slack.AsSlack("ops"))
		wait(w, time.Minute)
		wantAbsent(t, slack.WantOne("1 alert opened", w.WantAlerts(alert.NoSubject)[0].ID).Text, "losed")
	})
}
