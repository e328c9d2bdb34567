package scenario

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestAReceiptWaitsWhereResendsComplaintIsAboutTheSeller(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(paidNow(w, "acme", nil))
		for _, complaint := range []string{"API key is invalid", "Invalid `from` field.", "The example.com domain is not verified."} {
			w.Mail.Fail(mailtest.ResendFault{Status: 400, Name: "validation_error", Message: complaint})
			w.Pass(time.Minute)
			want(t, complaint, receiptStates(w), "queued")
		}
		wantText(t, "the alert", w.WantAlerts("mail_failing")[0].Message, "mail.resend_api_key")
		w.Pass(time.Minute)
		w.WantReceipts(1)
	}, apptest.WithReceipts)
}

func TestMessagesThatResendFailsOnHoldUpNoOthers(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Mail.Fail(slices.Repeat([]mailtest.ResendFault{mailtest.FailBeforeSending}, 20)...)
		for i := range 21 {
			w.Deliver(paidNow(w, buyer(fmt.Sprint("buyer-", i)), nil))
		}
		w.Pass(0)
		want(t, "the first to get through", w.WantReceipts(1)[0].ToAddress, "buyer-20@example.com")
		want(t, "requests, with none repeated at once", w.Mail.Requests(), 21)
		w.Pass(time.Minute)
		w.WantReceipts(21)
	}, apptest.WithReceipts)
}

func TestAnAddressThatArrivesWhileItsReceiptIsBeingSkippedGetsIt(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(paidNow(w, "acme", fields{"customer": buyer("acme").customer(fields{"email": nil})}))
		// The test stands in for the sender, to let a delivery in between its read and its write.
		due, err := w.App.DB.ReceiptDue(t.Context(), w.Clock.Now())
		w.Must(err)
		w.Deliver(body("customer.updated", buyer("acme").customer(fields{"modified_at": t3})))
		skipped := due
		skipped.State, skipped.NextAt, skipped.Attempts = store.Skipped, time.Time{}, 1
		w.Must(w.App.DB.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
			_, err := tx.AdvanceReceipt(ctx, due, skipped)
			return err
		}))

		w.Pass(0)
		want(t, "the key", w.WantReceipts(1)[0].ID, "receipt:acme-o:polar")
	}, apptest.WithReceipts)
}
