package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/outbound/receipt"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestMailThatIsDownDelaysOnlyTheReceipt(t *testing.T) {
	overBoth(t, func(t *testing.T, w *world, box mailbox) {
		box.SetDown(true)
		e := paidNow(w, "acme", nil)
		for range 3 {
			w.Deliver(e)
			w.WantSeats("acme", 25)
			w.Pass(time.Minute)
		}
		w.WantAlerts("mail_failing")
		box.SetDown(false)
		w.Pass(time.Minute)
		want(t, "mails", len(box.Sent()), 1)
		w.WantAlerts()
		wantNoSecrets(w, w.Log(), "smtp-password", "re_api_key", "acme@example.com")
	})
}

func TestARefusedOrMissingAddressIsRecordedAndHoldsUpNobody(t *testing.T) {
	overBoth(t, func(t *testing.T, w *world, box mailbox) {
		box.Refuse("typo@example.com")
		w.Deliver(paidNow(w, "typo", nil), paidNow(w, "team", fields{"customer": buyer("team").customer(fields{"email": nil})}), paidNow(w, "acme", nil))
		w.Pass(0)
		w.Pass(day)
		want(t, "states", receiptStates(w), "sent skipped refused")
		refused := apptest.Get[ids.Page[receipt.Receipt]](w, "/v1/receipts?state=refused").Items[0]
		want(t, "attempts", refused.Attempts, 1)

		w.Deliver(body("customer.updated", buyer("typo").customer(fields{"modified_at": t3, "email": "fixed@example.com"})))
		w.Admin("POST", "/v1/receipts/"+refused.ID+"/retry", "")
		w.Pass(0)
		want(t, "the address after a retry", box.Sent()[1].ToAddress, "fixed@example.com")
	})
}

func TestAnUnknownSMTPOutcomeRaisesAnAlertAndIsNotRepeated(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w, box := overSMTP(w)
		box.Fail(mailtest.DeferMessage, mailtest.DropAfterData)
		w.Deliver(paidNow(w, "acme", nil))
		for range 4 {
			w.Pass(time.Hour)
		}
		want(t, "mails", len(box.Sent()), 1)
		want(t, "state", receiptStates(w), "unknown")
		wantText(t, "the remedy", w.WantAlerts("receipt_unknown")[0].Remedy, "paidup receipts retry rcp_1")
		want(t, "tries logged as not sent, and as in doubt",
			fmt.Sprint(strings.Count(w.Log(), "receipt not sent"), strings.Count(w.Log(), "receipt may have been sent")), "1 1")

		w.Admin("POST", "/v1/receipts/rcp_1/retry", "")
		w.Pass(0)
		want(t, "Message-ID of the operator's repeat", box.Sent()[1].ID, box.Sent()[0].ID)
		w.WantAlerts()
	})
}

func TestACrashDuringASendNeverMailsTwice(t *testing.T) {
	overBoth(t, func(t *testing.T, w *world, box mailbox) {
		w.Deliver(paidNow(w, "acme", nil))
		w.Pass(0)
		// This is the row that a process leaves if it dies before it records the answer.
		storetest.Exec(t, w.Config.Database,
			fmt.Sprintf(`UPDATE receipts SET state = 'sending', sent_at = NULL, next_at = %d`, w.Clock.Now().Add(time.Minute).UnixMicro()))
		w.Pass(time.Minute)
		w.Pass(time.Minute)
		want(t, "mails", len(box.Sent()), 1)
		if _, resend := box.(*mailtest.Resend); resend {
			want(t, "state", receiptStates(w), "sent")
		} else {
			w.WantAlerts("receipt_unknown")
		}
	})
}

func TestResendIsRetriedWithTheStoredMessageOnlyWhileItRemembersTheKey(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w, box := overResend(w)
		box.Fail(mailtest.FailAfterSending, mailtest.RateLimited, mailtest.DropAfterSending)
		w.Deliver(paidNow(w, "acme", nil))
		w.Pass(0)
		w.Deliver(body("customer.updated", buyer("acme").customer(fields{"modified_at": t3, "email": nil})))
		for range 3 {
			w.Pass(time.Minute)
		}
		want(t, "requests, mails and state", fmt.Sprint(box.Requests(), len(box.Sent()), receiptStates(w)), "4 1sent")

		box.Fail(mailtest.FailAfterSending)
		w.Deliver(paidNow(w, "later", nil))
		w.Pass(0)
		w.Pass(day)
		want(t, "mails", len(box.Sent()), 2)
		w.WantAlerts("receipt_unknown")
	})
}

func TestACorrectedSenderFreesTheReceiptsThatWaited(t *testing.T) {
	overBoth(t, func(t *testing.T, w *world, box mailbox) {
		box.Refuse("billing@example.com")
		w.Deliver(paidNow(w, "acme", nil))
		w.Pass(0)
		want(t, "state", receiptStates(w), "queued")
		w.Replica(func(w *world) { w.Config.Mail.From = "receipts@example.com" }).Pass(0)
		want(t, "mails", len(box.Sent()), 1)
	})
}

func TestAServerThatRefusesEveryoneRaisesAnAlert(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w, box := overSMTP(w)
		box.Fail(mailtest.RefuseMessage, mailtest.RefuseMessage, mailtest.RefuseMessage)
		w.Deliver(paidNow(w, "a", nil), paidNow(w, "b", nil), paidNow(w, "c", nil))
		w.Pass(0)
		w.WantAlerts("mail_failing")

		// One "later" after a long wait is no reason to give up.
		w.Clock.Advance(8 * day)
		box.Fail(mailtest.DeferRecipient)
		_, err := w.App.Receipts.RetryRefused(t.Context(), "test")
		w.Must(err)
		w.Pass(0)
		w.Pass(time.Minute)
		want(t, "states", receiptStates(w), "sent sent sent")
		w.WantAlerts()
	})
}

func TestAReceiptThatMayHaveGoneOutIsNeverRetriedInBulk(t *testing.T) {
	wantLeft := func(t *testing.T, w *world) {
		queued, err := w.App.Receipts.RetryRefused(t.Context(), "test")
		w.Must(err)
		want(t, "queued", len(queued.Items), 0)
		want(t, "state", receiptStates(w), "unknown")
		w.WantAlerts("receipt_unknown")
	}
	t.Run("refused after an operator's retry", func(t *testing.T) {
		onBoth(t, func(t *testing.T, w *world) {
			w, box := overSMTP(w)
			box.Fail(mailtest.DropAfterData, mailtest.RefuseMessage)
			w.Deliver(paidNow(w, "acme", nil))
			w.Pass(0)
			w.Admin("POST", "/v1/receipts/rcp_1/retry", "")
			w.Pass(0)
			wantLeft(t, w)
		})
	})
	t.Run("refused after Paidup's own", func(t *testing.T) {
		onBoth(t, func(t *testing.T, w *world) {
			w, box := overResend(w)
			box.Fail(mailtest.DropBeforeSending)
			w.Deliver(paidNow(w, "acme", nil))
			w.Pass(0)
			box.Refuse("acme@example.com")
			w.Pass(time.Minute)
			wantLeft(t, w)
		})
	})
}

func TestReceiptsWaitWithAnAlertWhileMailIsRemoved(t *testing.T) {
	overBoth(t, func(t *testing.T, w *world, box mailbox) {
		w.Deliver(paidNow(w, "acme", nil))
		w.Stop()
		without := w.Replica(func(w *world) { w.Config.Mail = config.Mail{} }, apptest.Connection(func(c *config.Connection) { c.Receipts = false }))
		without.WantAlerts("mail_missing")
		want(t, "a retry", without.Admin("POST", "/v1/receipts/rcp_1/retry", "").Field("code"), "no_mail")
		without.Stop()
		again := w.Replica()
		again.Pass(0)
		want(t, "mails", len(box.Sent()), 1)
		again.WantAlerts()
	})
}
