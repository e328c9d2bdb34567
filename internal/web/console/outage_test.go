package console_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/browsertest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func (b tab) wantNoText(phrase string) {
	b.T.Helper()
	if text := evaluate[string](b, `document.body.textContent`); strings.Contains(text, phrase) {
		b.T.Errorf("the page holds %q: %s", phrase, text)
	}
}

// awaitResult waits until a live page has stopped following its work.
func (b tab) awaitResult() { b.do(chromedp.WaitReady("main:not([data-live])")) }

// signedInTab starts a Paidup of its own, and signs the browser in to it.
func signedInTab(browser context.Context, t *testing.T, options ...apptest.Option) tab {
	b := tab{apptest.New(t, storetest.SQLite(t), options...), browser}
	b.open("sign-in")
	b.load(chromedp.SendKeys("#key", apptest.AdminKey+kb.Enter))
	return b
}

// unreadableSale returns a paid order's event whose amount is text.
func unreadableSale(w *apptest.World, buyer books.Customer) (paid books.Event) {
	customer, err := w.Polar.AddCustomer(buyer)
	w.Must(err)
	_, err = w.Polar.Sell(books.Sale{Items: books.Lifetime.Times(1), Customer: customer.ID})
	w.Must(err)
	for _, e := range w.Polar.Take() {
		if e.Type == "order.paid" {
			paid = e
		}
	}
	paid.Body = bytes.Replace(paid.Body, []byte(`"total_amount":`), []byte(`"total_amount":"12","was":`), 1)
	return paid
}

func TestAnOutageInABrowser(t *testing.T) {
	t.Parallel()
	browser := browsertest.Open(t)
	story := func(name string, test func(b tab), options ...apptest.Option) {
		t.Run(name, func(t *testing.T) { test(signedInTab(browser, t, options...)) })
	}
	acme := books.Customer{ExternalID: "acme", Name: "Acme Ltd", Email: "a@example.com"}

	story("deliveries to a wrong address", func(b tab) {
		b.Buy("acme", apptest.Monthly, 5)
		b.Do(b.Polar.Request(b.T.Context(), b.URL+"/webhooks/Polar", b.Polar.Take()[0]))
		b.open("")
		b.wantText("One alert needs you", "came to a wrong address", "1 in the last 30 days")
		b.choose("Review alerts")
		b.wantText("Deliveries came to a wrong address", "/webhooks/polar")
	})

	story("an event that cannot be read", func(b tab) {
		b.Deliver(unreadableSale(b.World, acme))
		b.open("")
		b.wantText("One alert needs you")
		b.open("search?q=a@example.com")
		b.wantText("acme has", "1 event about their buyer could not be applied", "total_amount")
	})

	story("retrying while the provider is down", func(b tab) {
		b.API.FailAll(http.StatusInternalServerError)
		sell(b.World, acme)
		b.Pass(2 * time.Second)
		b.open("abandon-event?event=" + b.Events("failed")[0].ID)
		b.wantText("acme", "Paidup goes on asking the provider")
		b.open("events?state=failed")
		b.choose("Retry all of these")
		b.wantText("Still trying", "subscription.created")
		apptest.Want(b.T, "a green notice", evaluate[bool](b, `!!document.querySelector(".note.good")`), false)
		b.Pass(2 * time.Second)
		b.awaitResult()
		b.wantText("the provider answered 500")
		b.wantNoText("Still trying")

		b.open("events?state=failed&type=subscription.created")
		b.choose("subscription.created")
		b.choose("Retry now")
		b.wantText("Still trying")
		b.API.Heal()
		b.Settle()
		b.awaitResult()
		b.wantText("Processed")
		b.choose("Events")
		apptest.Want(b.T, "the filters after going back", evaluate[string](b, `location.search`), "?state=failed&type=subscription.created")
	}, apptest.WithToken)

	story("abandoned events stay abandoned", func(b tab) {
		b.Deliver(books.Event{ID: "1", Body: []byte("<html>")}, books.Event{ID: "2", Body: []byte("<html>")})
		b.open("event?id=ev_1")
		b.Admin(http.MethodPost, "/v1/events/ev_1/abandon", "")
		b.choose("Retry now")
		b.wantText("was abandoned after you opened it")
		b.open("events?state=unfinished")
		b.choose("Retry all but the abandoned")
		b.wantText("Retried 1 event,")
		apptest.Want(b.T, "abandoned events", len(b.Events("abandoned")), 1)
	})

	story("a reconciliation that reads nothing", func(b tab) {
		b.API.FailAll(http.StatusInternalServerError)
		b.open("reconciliation?id=" + b.Reconcile("").ID)
		b.wantText("Nothing could be checked", "answered 500")
		b.wantNoText("No differences")
		b.wantNoText("Missed by webhooks")
	}, apptest.WithToken)

	story("a dry run leads to the real one", func(b tab) {
		id := sell(b.World, acme)
		b.Settle()
		b.Must(b.Polar.ChangeSeats(id, 8, books.BillNow))
		b.Polar.Take()
		b.open("reconciliation?id=" + b.Reconcile(`{"dry_run":true}`).ID)
		b.wantText("Still active: quantity was 5, is 8", "Leaves out recent changes")
		b.WantSeats("acme", 5)
		b.choose("Reconcile for real")
		b.Settle()
		b.WantSeats("acme", 8)
	}, apptest.WithToken)

	var up atomic.Bool
	story("a target is back up", func(b tab) {
		for _, subject := range []string{"a", "b", "c", "d"} {
			b.Buy(subject, apptest.Monthly, 1)
		}
		b.Flush()
		for range 30 {
			b.Pass(time.Hour)
		}
		b.WantAlerts("target_failing")
		b.open("pushes")
		b.wantText("paused")
		b.wantNoText("Due now")
		up.Store(true)
		b.choose("Push again")
		b.Pass(0)
		b.awaitResult()
		b.wantText("Up to date")
		b.WantAlerts()
	}, func(w *apptest.World) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if !up.Load() {
				w.WriteHeader(http.StatusBadGateway)
			}
		}))
		w.T.Cleanup(server.Close)
		w.Config.Pushes = map[string]config.Push{"crm": {URL: server.URL, Secrets: []string{"whsec_" + strings.Repeat("abcd", 8)}}}
	})

	story("a receipt that may have been sent", func(b tab) {
		b.open("receipts")
		b.wantText("Receipts are on")
		b.Mail.Fail(mailtest.FailAfterSending)
		sell(b.World, acme)
		b.Pass(0)
		b.Pass(apptest.Day)
		b.open("receipts")
		b.wantText("Acme Ltd", "a@example.com")
		b.choose("Send")
		b.wantText("a@example.com", "$", "may have it already")

		// Somebody else sends it meanwhile, and the service refuses.
		b.Mail.Refuse("a@example.com")
		b.Admin(http.MethodPost, "/v1/receipts/rcp_1/retry", "")
		b.Pass(0)
		b.choose("Send")
		b.wantText("has been tried again since you looked", "may have it already")
		b.open("receipts?state=refused")
		b.wantNoText("Retry all")
		b.WantAlerts("receipt_unknown")
	}, apptest.WithReceipts)

	story("mail and the token are removed while work waits", func(b tab) {
		sell(b.World, acme)
		b.Admin(http.MethodPost, "/v1/reconciliations", "")
		b.World = b.Replica(func(w *apptest.World) { w.Config.Mail = config.Mail{} },
			apptest.Connection(func(c *config.Connection) { c.Receipts, c.APIToken = false, "" }))
		b.open("receipts")
		b.wantText("has no [mail]")
		b.open("alerts")
		b.wantText("mail is not set up")
		b.open("reconciliations")
		b.choose("Import of polar")
		b.wantText("Incomplete", "api_token was removed")
		b.wantNoText("rate limit")
	}, apptest.WithReceipts, apptest.WithToken)

	story("ids and the logo stay whole on a phone", func(b tab) {
		sell(b.World, acme)
		b.Buy("lost", apptest.Monthly, 1)
		b.Polar.Take()
		run := b.Reconcile("")
		for _, width := range []int64{320, 360} {
			b.do(chromedp.EmulateViewport(width, 740))
			for _, address := range []string{"events", "event?id=ev_2", "receipts", "reconciliations", "reconciliation?id=" + run.ID, "abandon-event?event=ev_2"} {
				b.open(address)
				apptest.Want(b.T, fmt.Sprintf("what breaks on %s at %d px", address, width), evaluate[string](b, `
					[...document.querySelectorAll(".id:not(.clipped), .brand")].filter((e) => {
						const text = document.createRange();
						text.selectNodeContents(e.lastChild);
						return e.lastChild.nodeType == Node.TEXT_NODE && text.getClientRects().length > 1;
					}).map((e) => e.textContent).join()`), "")
				apptest.Want(b.T, "overflow of "+address, evaluate[bool](b, `document.documentElement.scrollWidth > innerWidth`), false)
			}
		}
	}, apptest.WithReceipts, apptest.WithToken)
}
