package notify_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// onBoth runs a test on each database, with a Slack channel "ops".
func onBoth(t *testing.T, test func(*testing.T, *apptest.World, *apptest.Chat), options ...apptest.Option) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		slack := apptest.NewChat(t)
		w := apptest.New(t, newDatabase(t), append([]apptest.Option{slack.AsSlack("ops")}, options...)...)
		w.Pass(0)
		test(t, w, slack)
	})
}

// wait does the work that is due now, and that which is due after some time.
func wait(w *apptest.World, d time.Duration) {
	w.T.Helper()
	w.Pass(0)
	w.Pass(d)
}

// sellToNobody opens a no_subject alert, and returns the order's id.
func sellToNobody(w *apptest.World) string {
	w.T.Helper()
	order := w.Buy("", apptest.Lifetime, 1)
	w.Flush()
	return order
}

func update(w *apptest.World, u alert.Update) {
	w.T.Helper()
	w.Must(w.App.DB.Write(context.Background(), u.Apply))
}

func raise(w *apptest.World, alerts ...store.Alert) { update(w, alert.Update{Raise: alerts}) }

func wantAbsent(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q is in: %s", phrase, text)
		}
	}
}
