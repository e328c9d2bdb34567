//go:build unix

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// Two servers have no file, and one of their two channels never answers.
func TestServersRunFromTheEnvironmentAndTellOfAnAlertOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		slack, silent := apptest.NewChat(t), apptest.NewChat(t)
		over := make(chan struct{})
		defer close(over)
		silent.Before(func(http.ResponseWriter) bool { <-over; return true })

		_, text, _ := strings.Cut(baseConfig, "\n\n")
		text += "[notify.ops]\nslack_url = 'env:SLACK_URL'\n[notify.dead]\ndiscord_url = '" + silent.URL + "'"
		// A bare port would open every interface of the machine that runs the test.
		s := &site{t: t, folder: t.TempDir(), env: []string{
			"PAIDUP_CONFIG_TOML=" + text, "PORT=127.0.0.1:0", "DATABASE_URL=" + newDatabase(t),
			"ADMIN_KEY=" + adminKey, "WEBHOOK_SECRET=" + webhookSecret, "SLACK_URL=" + slack.URL,
		}}
		first, second, polar := s.serve(), s.serve(), newPolar(t)
		if _, err := polar.Sell(books.Sale{Items: books.Product{Key: teamForLife}.Times(1)}); err != nil {
			t.Fatal(err)
		}
		for _, e := range polar.Take() {
			first.do(polar.Request(t.Context(), first.webhookURL(), e), http.StatusOK)
		}
		second.until("a notification", func() bool {
			return strings.Contains(second.do(second.asAdmin("/v1/channels"), http.StatusOK), "sent_at")
		})
		slack.WantOne("1 alert opened", "paidup assign")
		apptest.Want(t, "lines in the logs", strings.Count(first.stderr.String()+second.stderr.String(), "alert opened"), 1)
		wantEmpty(t, s.folder)
	})
}
