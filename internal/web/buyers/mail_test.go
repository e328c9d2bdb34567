package buyers_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

func (s shop) subjectOf(purchase string) string {
	p, err := s.App.Ledger.Purchase(s.T.Context(), purchase)
	s.Must(err)
	return p.Subject
}

func TestEachPurchaseMailsOneKey(t *testing.T) {
	// An app store tells no address.
	for _, newAccount := range fakes.Web {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) {
			onBothAt(t, newAccount, func(t *testing.T, s shop) {
				for i, sale := range []books.Sale{
					{Items: books.Lifetime.Times(1)}, {Items: books.Monthly.Times(1)}, {Items: books.Monthly.Times(1), Trial: apptest.Day},
				} {
					sale.Email = fmt.Sprint(i, ada)
					_, events := s.Sell(sale)
					slices.Reverse(events)
					s.Send(append(events, events...)...)
					s.Settle()
					s.wantActivation(s.mailedKey(i+1), "laptop", usage.Valid)
					apptest.Want(t, "the address", s.Mail.Sent()[i].ToAddress, sale.Email)
				}
				s.sold(ada, books.Solo)
				s.Send(s.Tick(32 * apptest.Day)...)
				s.Reconcile("")
				s.Settle()
				mail := s.WantReceipts(3)[0]
				apptest.Want(t, "the subject", mail.Subject, "Your licence key for Studio from Acme")
				apptest.WantText(t, mail.Text, s.pages)
			})
		})
	}
}

func TestOnlyTheMailHoldsItsKey(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		order := s.sold(ada, books.Lifetime)
		s.wantQueue("license_key sent", "receipt sent")
		var export bytes.Buffer
		s.Must(archive.Export(t.Context(), s.Config.Database, app.Masker(), &export))
		explained := s.Admin("GET", "/v1/subjects/"+s.subjectOf(order)+"/explanation", "").Body
		apptest.WantText(t, explained, "was mailed on")
		key, all := s.mailedKey(2), export.String()+s.Log()+explained
		apptest.Want(t, "the key is kept", strings.Contains(all, string(key)) || strings.Contains(all, key.Plain()), false)
		s.wantRows("receipts WHERE message IS NOT NULL", 1)
	}, receipts(true))
}

func TestOldAndRefundedPurchasesMailNothing(t *testing.T) {
	licensed := func(on bool) apptest.Option {
		return func(w *apptest.World) {
			team := w.Config.Plans["team"]
			team.License = on
			w.Config.Plans["team"] = team
		}
	}
	onBoth(t, func(_ *testing.T, s shop) {
		s.sold("before@example.com", books.Lifetime)
		upgraded := s.sold(ada, books.Solo)
		s.Shop = s.Restart(licensed(true))
		_, late := s.sell("late@example.com", books.Lifetime)
		s.Pass(8 * apptest.Day)
		s.Send(late...)
		order, paid := s.sell("refund-first@example.com", books.Lifetime)
		s.Send(append(s.Act(books.Refund, order), paid...)...)
		s.Settle()
		s.wantQueue()

		order, paid = s.sell("refund-soon@example.com", books.Lifetime)
		s.Send(append(paid, s.Act(books.Refund, order)...)...)
		s.Settle()
		s.wantQueue("license_key skipped")

		// Another edit of the catalog keeps the date from which licences count.
		_, paid = s.sell("between@example.com", books.Lifetime)
		s.Pass(time.Hour)
		s.Shop = s.Restart(func(w *apptest.World) { w.Config.Plans["free"].Features["projects"] = config.Limit(4) })
		s.Send(paid...)
		s.Send(s.ActNow(books.Action{Verb: books.ChangePlan, Purchase: upgraded, Product: books.Monthly, Quantity: 1})...)
		s.Settle()
		s.wantQueue("license_key sent", "license_key sent", "license_key skipped")
	}, licensed(false))
}

func TestAKeysMailWaitsForAnAddress(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		_, events := s.sell(ada, books.Lifetime)
		for _, e := range events {
			e.Body = bytes.ReplaceAll(e.Body, []byte(`"`+ada+`"`), []byte("null"))
			s.Send(e)
		}
		s.Account.API.FailAll(http.StatusServiceUnavailable)
		s.Pass(0)
		s.wantQueue("license_key skipped")
		s.Account.API.Heal()
		s.Settle()
		s.wantActivation(s.mailedKey(1), "laptop", usage.Valid)
	})
}

func TestAFailedSendLeavesNoKeyAndAnUnknownOneIsNotRepeated(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		s.Mail.Fail(mailtest.RateLimited, mailtest.RateLimited, mailtest.DropAfterSending)
		order := s.sold(ada, books.Lifetime)
		for range 4 {
			s.Pass(time.Hour)
		}
		s.wantQueue("license_key unknown")
		s.wantRows("license_keys", 1)
		s.wantActivation(s.mailedKey(1), "laptop", usage.Valid)
		apptest.WantText(t, s.WantAlerts("receipt_unknown")[0].Message, "mail with a licence key for purchase "+order)

		operator := s.visitor()
		operator.pages = s.URL + "/console/"
		operator.ask(http.StatusSeeOther, "POST", "sign-in", "key", apptest.AdminKey)
		for page, text := range map[string]string{
			"receipts": "Licence key", "retry-receipt?receipt=rcp_1": "Mail a new licence key?", "subject?id=" + s.subjectOf(order): "may or may not have been mailed",
		} {
			apptest.WantText(t, operator.ask(http.StatusOK, "GET", page).Body, text)
		}
		s.Admin("POST", "/v1/receipts/rcp_1/retry", "")
		s.Pass(0)
		s.wantActivation(s.mailedKey(2), "desktop", usage.Valid)
		s.WantAlerts()

		// This is the row that a process leaves if it dies before it records the answer.
		storetest.Exec(t, s.Config.Database, fmt.Sprintf(`UPDATE receipts SET state = 'sending', sent_at = NULL, next_at = %d`, s.Clock.Now().UnixMicro()))
		s.Mail.Refuse("typo@example.com")
		s.sold("typo@example.com", books.Lifetime)
		s.wantQueue("license_key refused", "license_key unknown")
		s.wantRows("license_keys", 2)
	})
}

func TestALostKeyIsMailedAndAStrangerLearnsNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		s.sold(ada, books.Lifetime)
		first := s.mailedKey(1)
		s.wantActivation(first, "laptop", usage.Valid)
		s.Send(s.Act(books.Refund, s.sold("refunded@example.com", books.Lifetime))...)
		s.Admin("POST", "/v1/subjects/"+s.subjectOf(s.sold("erased@example.com", books.Lifetime))+"/erase", "")
		s.sold("unlicensed@example.com", books.Solo)

		v := s.visitor()
		ask := func(email string) string {
			t.Helper()
			page := v.ask(http.StatusOK, "POST", "lost", "email", email).Body
			s.Pass(0)
			return page
		}
		answer := ask("nobody@example.com")
		for _, email := range []string{"refunded@example.com", "erased@example.com", "unlicensed@example.com"} {
			apptest.Want(t, "the answer for "+email, ask(email), answer)
		}
		s.wantRows("receipts", 3)
		apptest.Want(t, "the answer for a buyer", ask(" Ada@Example.com "), answer)
		apptest.Want(t, "the new key on the old device", s.Program("validate", s.mailedKey(4), "laptop").Code, usage.Valid)
		apptest.Want(t, "the old key", s.Program("validate", first, "laptop").Code, usage.Valid)
		v.ask(http.StatusTooManyRequests, "POST", "lost", "email", ada)
		v.ask(http.StatusUnprocessableEntity, "POST", "lost", "email", "ada\x00")

		// Asked every five minutes, it mails after 15, 45 and 105.
		for range 24 {
			s.Pass(5 * time.Minute)
			ask(ada)
		}
		s.WantReceipts(7)

		// The answer does not wait for the database, or depend on it.
		s.Pass(apptest.Day)
		defer storetest.Break(t, s.Config.Database, "receipts", "1 = 1")()
		apptest.Want(t, "the answer where nothing can be stored", ask(ada), answer)
		apptest.Want(t, "the address is logged", strings.Contains(s.Log(), ada), false)
	})
}

func TestAKeyAskedForUnderAWrongClockHoldsUpNoLaterOne(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		const ahead = 30 * apptest.Day
		s.sold(ada, books.Lifetime)
		askAfter := func(d time.Duration) {
			s.Pass(d)
			s.Must(s.App.Receipts.QueueLostKeys(t.Context(), s.App.Ledger, ada))
			s.Pass(0)
		}
		askAfter(ahead)
		s.wantRows("receipts WHERE state = 'sent'", 2)
		s.Clock.Advance(-ahead)
		s.Pass(0)
		askAfter(15 * time.Minute)
		s.wantRows("receipts WHERE state = 'sent'", 3)
	})
}
