package conformance

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

var wrongSecret = apptest.Connection(func(c *config.Connection) { c.WebhookSecrets = []string{c.WebhookSecrets[0] + "AAAA"} })

func postAll(s apptest.Shop, status int, events ...books.Event) {
	s.T.Helper()
	s.Clock.Advance(time.Second)
	for _, e := range events {
		apptest.Want(s.T, "status", s.Do(s.Account.Request(s.T.Context(), s.URL+"/webhooks/"+s.Account.Name, e)).Status, status)
	}
	s.Pass(time.Second)
}

func TestAWrongSecretIsToldAndAProbeIsNot(t *testing.T) {
	eachWebShop(t, func(t *testing.T, right apptest.Shop) {
		slack := apptest.NewChat(t)
		s := right.Restart(slack.AsSlack("ops"), wrongSecret)
		s.Pass(0)
		_, events := s.Sell(books.One("acme", books.Monthly, 5))
		for _, e := range events {
			s.Do(s.Request("", http.MethodPost, "/webhooks/"+s.Account.Name, string(e.Body)))
		}
		postAll(s, http.StatusUnauthorized, books.Event{ID: "probe", Body: []byte(`{"type":"order.paid"}`)})
		s.Pass(time.Minute)
		slack.WantNone()
		apptest.Want(t, "well after probes", apptest.Get[overview.Overview](s.World, "/v1/overview").Well, true)

		postAll(s, http.StatusUnauthorized, events...)
		s.Pass(5 * time.Second)
		slack.WantOne("1 alert opened", "connections."+s.Account.Name+".webhook_secrets")
		apptest.Want(t, "well", apptest.Get[overview.Overview](s.World, "/v1/overview").Well, false)

		// Another buyer's events get in, and the first is still unknown.
		right.Sold("other", books.Monthly, 5)
		right.Pass(time.Second)
		apptest.WantText(t, right.WantAlerts("bad_signature")[0].Message, "get in again")
		right.Reconcile("")
		apptest.Want(t, "still open", strings.Contains(right.Admin(http.MethodGet, "/v1/alerts", "").Body, "bad_signature"), false)
	}, apptest.WithToken)
}

// Stripe's events for such a sale name no product.
func TestAWrongSecretIsNoticedInAOneTimeCheckout(t *testing.T) {
	eachSeller(t, func(_ *testing.T, s apptest.Shop) {
		s = s.Restart(wrongSecret)
		postAll(s, http.StatusUnauthorized, books.Event{ID: "probe", Body: []byte(`{"reference":"pu1_AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"}`)})
		s.WantAlerts()
		pay(s, mint(s, "acme", "once").Field("id"))
		postAll(s, http.StatusUnauthorized, s.Account.Take()...)
		s.WantAlerts("bad_signature")
	})
}

func TestAProvidersDeliveryThatIsTooLargeRaisesAnAlert(t *testing.T) {
	eachShop(t, func(_ *testing.T, s apptest.Shop) {
		padding := strings.Repeat(" ", 32<<10)
		postAll(s, http.StatusRequestEntityTooLarge, books.Event{ID: "probe", Body: []byte("{}" + padding)})
		s.WantAlerts()
		_, events := s.Sell(books.One("acme", books.Monthly, 5))
		for _, e := range events {
			e.Body = append(e.Body, padding...)
			postAll(s, http.StatusRequestEntityTooLarge, e)
		}
		s.WantAlerts("body_too_large")
	}, func(w *apptest.World) { w.Config.MaxBodyBytes = 16 << 10 })
}
