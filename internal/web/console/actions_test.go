package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// withTarget adds the target "crm", which always answers with one status.
func withTarget(status int) apptest.Option {
	return func(w *apptest.World) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		w.T.Cleanup(server.Close)
		w.Config.Pushes = map[string]config.Push{"crm": {URL: server.URL, Secrets: []string{"whsec_" + strings.Repeat("abcd", 8)}}}
	}
}

func TestAGrantIsMadeOnceAndRevoked(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		open := o.subject(" acme").press("Grant")
		refused := open.press("Grant", "what", "plan:team", "amount", "five", "until", "2026-11-30", "reason", "pilot").
			want(http.StatusUnprocessableEntity, `"five" is not a number`)
		apptest.WantText(t, refused.html, `value="plan:team" selected`, `value="five"`)
		for range 2 {
			refused.press("Grant", "what", "plan:team", "amount", "5 ").shows("Granted plan team × 5", "pilot")
		}
		grants := o.Subject(" acme").Grants
		if len(grants) != 1 || !grants[0].Until.Equal(time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)) {
			t.Fatalf("the grants are %+v", grants)
		}
		o.subject(" acme").press("Move its end").press("Move", "until", "2026-12-24", "reason", "longer").shows("has plan team × 5 until 25 Dec 2026")
		o.subject(" acme").lacks("Granted plan").press("Revoke").press("Revoke").shows("Revoked plan team")
		o.WantSeats(" acme", 0)
		open.press("Grant", "what", "feature:projects", "amount", "Unlimited", "reason", "x").shows("projects Unlimited")
		o.wantRecorded("grant gr_1")
		o.wantRecorded("revoke gr_1")
	})
}

func TestAPurchaseIsAssignedFromItsAlertAndMoved(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		purchase := sell(o.World, books.Customer{Name: "Acme Ltd", Email: "a@example.com"})
		alerts := o.get("").press("Review alerts").shows("nobody has access", "Acme Ltd a@example.com")
		alerts.press("See the purchase").shows("No subject", purchase)
		alerts.press("Assign", "subject", "acme ", "reason", " ").want(http.StatusUnprocessableEntity, "Give a reason").
			press("Assign", "reason", "she wrote in").shows("now belongs to acme")
		o.WantSeats("acme", 5)
		o.WantAlerts()
		o.wantRecorded("assign")

		o.subject("acme").press("Move").press("Move it", "subject", "beta", "reason", "sold")
		o.WantSeats("beta", 5)
		o.subject("gamma").press("Assign a purchase").press("Assign", "purchase", purchase, "reason", "sold again").
			want(http.StatusConflict, "now belongs to beta").press("Move it")
		o.WantSeats("gamma", 5)
	})
}

func TestErasingKeepsAccess(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		sell(o.World, books.Customer{ExternalID: "acme", Name: "Acme Ltd", Email: "a@example.com"})
		o.subject("acme").press("Erase").press("Erase for good").shows("details of 1 customer", "Buyer Erased", "seats 5").lacks("Acme Ltd")
		o.get("event?id=" + o.Events("processed")[0].ID).shows("No payload")
		o.wantRecorded("erase")
	})
}

func TestEventsAreAbandonedRetriedAndReplayed(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		failSale(o.World)
		id := o.Events("failed")[0].ID
		o.get("event?id=" + id).press("Abandon").press("Abandon").shows(id + " is now abandoned")
		alerts := o.get("alerts").shows("Abandoned events")
		alerts.press("See the events").shows(id)
		alerts.press("Retry now").shows("Retried 1 event.", "Nothing needs you")
		o.WantSeats("late", 3)
		o.Deliver(books.Event{ID: "broken", Body: []byte("<html>")})
		o.get("event?id=broken").press("Retry now").shows("failed again: the body cannot be read")
		o.get("events?state=failed").press("Retry all of these").shows("1 failed again")
		o.get("event?id=" + id).press("Replay").shows(id + " is now processed")
		for _, action := range []string{"retry", "abandon", "replay many", `replay"`} {
			o.wantRecorded(action)
		}
	})
}

func TestAReconciliationIsFollowedAndItsAlertDismissed(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		o.Reconcile("")
		o.Pass(time.Hour)
		o.Buy("lost", apptest.Monthly, 4)
		o.Polar.Take()
		o.Pass(apptest.Day)

		o.get("reconciliations").press("Dry run").shows("Dry run of polar")
		o.Settle()
		o.WantSeats("lost", 0)
		run := o.get("").press("Reconcile").shows("Running")
		apptest.WantText(t, run.html, "data-live", `http-equiv="refresh"`)
		o.Settle()
		o.get(run.url.String()).shows("Complete", "1 of 1", "lost New to Paidup, and active").lacks("data-live")
		o.WantSeats("lost", 4)
		o.subject("lost").press("Reconcile").shows("One subject at polar")

		o.get("alerts").shows("Webhooks went missing").press("Dismiss").press("Dismiss", "reason", "fixed").shows("Nothing needs you")
		o.wantRecorded("reconcile")
		o.wantRecorded("dismiss missing_webhooks")
	}, apptest.WithToken)
}

func TestAFailingTargetIsShownAndPushedAgain(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		sell(o.World, books.Customer{ExternalID: "acme", Email: "a@example.com"})
		for range 12 {
			o.Pass(time.Hour)
		}
		alerts := o.get("alerts").shows("Pushes are failing", "pushes.crm")
		alerts.press("See the failures").shows("crm Failing", "acme", "502").press("Push again").shows("Queued 1 push")
		alerts.press("Push all again").shows("crm").press("Push all").shows("Queued 1 push")
		o.subject("acme").press("Push again").shows("Queued 1 push")
		o.wantRecorded("push again")
	}, withTarget(http.StatusBadGateway))
}

func TestAReceiptIsSentAgain(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		sell(o.World, books.Customer{ExternalID: "acme", Email: "a@example.com"})
		o.get("receipts?state=queued").shows("$", "Queued just now")
		refuse := func() {
			storetest.Exec(o.T, o.Config.Database, `UPDATE receipts SET state = 'refused', next_at = NULL, error = 'no such mailbox'`)
		}
		refuse()
		o.get("receipts").press("Refused").shows("No such mailbox").press("Retry all of these").shows("Queued 1 receipt", "Queued just now")
		refuse()
		o.get("receipts").press("Send").press("Send").shows("The receipt for $18.00 is queued")
		o.Pass(0)
		o.WantReceipts(1)
		o.wantRecorded("retry rcp_1")
	}, apptest.WithReceipts)
}
