package scenario

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/outbound/receipt"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

type mailbox interface {
	Sent() []mailtest.Mail
	SetDown(bool)
	Refuse(address string)
}

func withMail(m config.Mail) apptest.Option {
	return func(w *world) {
		w.Config.Mail, w.Config.Mail.From = m, "Acme <billing@example.com>"
		apptest.Connection(func(c *config.Connection) { c.Receipts = true })(w)
	}
}

func overSMTP(w *world) (*world, *mailtest.SMTP) {
	server, err := mailtest.NewSMTP(mailtest.SMTPOptions{User: "acme", Password: "smtp-password"})
	w.Must(err)
	w.T.Cleanup(server.Close)
	return w.Replica(withMail(config.Mail{SMTPURL: server.URL()})), server
}

func overResend(w *world) (*world, *mailtest.Resend) {
	fake := mailtest.NewResend("re_api_key", w.Clock.Now)
	server := httptest.NewServer(fake)
	w.T.Cleanup(server.Close)
	return w.Replica(withMail(config.Mail{ResendAPIKey: "re_api_key", ResendURL: server.URL})), fake
}

// overBoth runs a test with each way of sending, on each database.
func overBoth(t *testing.T, test func(t *testing.T, w *world, box mailbox), options ...apptest.Option) {
	t.Run("smtp", func(t *testing.T) {
		onBoth(t, func(t *testing.T, w *world) { w, box := overSMTP(w); test(t, w, box) }, options...)
	})
	t.Run("resend", func(t *testing.T) {
		onBoth(t, func(t *testing.T, w *world) { w, box := overResend(w); test(t, w, box) }, options...)
	})
}

func paidNow(w *world, b buyer, overrides fields) event {
	return b.order("order.paid", nil, merged(fields{"created_at": w.Clock.Now()}, overrides))
}

func receiptStates(w *world) string {
	var states []string
	for _, r := range apptest.Get[ids.Page[receipt.Receipt]](w, "/v1/receipts").Items {
		states = append(states, string(r.State))
	}
	return strings.Join(states, " ")
}

func TestAPaymentGetsOneReceiptHoweverOftenItIsSeen(t *testing.T) {
	overBoth(t, func(t *testing.T, w *world, box mailbox) {
		other := w.Replica()
		id := w.Buy("acme", apptest.Lifetime, 2)
		paid := only(w, "order.paid")[0]
		w.DeliverAtOnce(slices.Repeat(events{paid, raw(paid.Type, string(paid.Body))}, 25)...)
		want(t, "mails sent inside the requests", len(box.Sent()), 0)
		var both sync.WaitGroup
		for _, replica := range []*world{w, other} {
			both.Go(func() {
				if err := replica.App.Drain(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		both.Wait()
		operate(w, "replay", paid)
		w.Reconcile("")

		if len(box.Sent()) != 1 {
			t.Fatalf("%d mails, want 1", len(box.Sent()))
		}
		m := box.Sent()[0]
		for _, text := range []string{m.Text, m.HTML} {
			wantText(t, "the receipt", text, "Team for life", "$216.00", "$36.00", id)
		}
		if _, resend := box.(*mailtest.Resend); resend {
			want(t, "Idempotency-Key", m.ID, "receipt:"+id+":polar")
		}
		want(t, "sending it again", w.Admin("POST", "/v1/receipts/rcp_1/retry", "").Field("code"), "receipt_sent")
	}, apptest.WithToken)
}

func TestOnlyMoneyTakenSinceReceiptsWereTurnedOnGetsOne(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		unheardOf(w, 2000)
		w, box := overResend(w)
		want(t, "the import", w.Reconcile("").Changes, 2000)
		w.Buy("giveaway", apptest.Free, 0)
		first := w.Polar.State().Subscriptions[0].ID
		w.Must(w.Polar.Act(books.FailRenewal, first))
		w.Flush()
		w.Pass(14 * day)
		want(t, "mails for an import, an order of 0 and a failed renewal", len(box.Sent()), 0)

		w.Must(w.Polar.Act(books.Recover, first))
		w.Flush()
		w = w.Replica(withFreeProjects(3))
		w.Pass(0)
		want(t, "mails after the recovery", len(box.Sent()), 1)
	}, apptest.WithToken)
}

func TestReconciliationMailsOnlyTheLastSevenDays(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w, box := overResend(w)
		w.Polar.DisableEndpoint()
		w.Buy("old", apptest.Lifetime, 1)
		w.Clock.Advance(2 * day)
		recent := w.Buy("recent", apptest.Lifetime, 1)
		w.Clock.Advance(6 * day)
		w = w.Replica(withFreeProjects(9))
		w.Reconcile(`{"dry_run":true}`)
		want(t, "mails after a dry run", len(box.Sent()), 0)
		w.Reconcile("")
		want(t, "mails", len(box.Sent()), 1)
		wantText(t, "the receipt", box.Sent()[0].Text, recent)
	}, apptest.WithToken)
}

func TestBuyersTextStaysTextAndAmountsFollowTheCurrency(t *testing.T) {
	overBoth(t, func(t *testing.T, w *world, box mailbox) {
		w.Deliver(paidNow(w, "acme", fields{
			"customer": buyer("acme").customer(fields{"name": "Eve\r\nBcc: other@example.com <b>"}),
			"product":  fields{"name": "<script>alert(1)</script>\nSubject: no"}, "currency": "jpy", "total_amount": 500,
		}))
		w.Pass(0)
		m := box.Sent()[0]
		want(t, "recipient", m.ToAddress, "acme@example.com")
		wantText(t, "the HTML", m.HTML, "&lt;script&gt;", "¥500")
		want(t, "markup or a line break got through", strings.Contains(m.HTML, "<script") || strings.ContainsAny(m.Subject+m.ToName, "\r\n"), false)
	})
}

func TestTheSellersTemplateIsUsedOrStopsTheStart(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w, box := overResend(w)
		_, err := w.TryReplica(app.Options{Publish: true}, func(w *world) { w.Config.Mail.TextTemplate = "{{.Nickname}}" })
		wantText(t, "the refusal", fmt.Sprint(err), "mail.text_template", "Nickname")

		w = w.Replica(func(w *world) { w.Config.Mail.TextTemplate = "Danke, {{.Name}}" })
		w.Deliver(paidNow(w, "acme", nil))
		w.Pass(0)
		want(t, "text", strings.TrimSpace(box.Sent()[0].Text), "Danke, Buyer acme")
	})
}

func TestErasureReachesReceipts(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w, box := overResend(w)
		id := forgettable(w)
		w.Flush()
		w.Pass(0)
		box.Fail(mailtest.RateLimited)
		w.Must(w.Polar.ChangeSeats(id, 20, books.BillNow))
		w.Flush()
		w.Pass(0)

		erase(w, "user_7")
		w.Must(w.Polar.Act(books.Renew, id))
		w.Flush()
		w.Pass(time.Hour)
		want(t, "states", receiptStates(w), "skipped skipped sent")
		wantRemembered(w, false)
	})
}
