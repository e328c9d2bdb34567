package appstore_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// backUp copies a shop on SQLite into a database, and returns what starts Paidup on that.
func (s shop) backUp(database string) (restore func() shop) {
	s.T.Helper()
	if store.IsPostgres(database) {
		_, err := archive.Clone(s.T.Context(), s.Config.Database, database, func(string, int64) {})
		s.Must(err)
	} else {
		s.Must(archive.Backup(s.T.Context(), s.Config.Database, database))
	}
	return func() shop { return shop{s.Restart(func(w *apptest.World) { w.Config.Database = database }), s.fake} }
}

func (s shop) reconcileFully() {
	s.T.Helper()
	s.Clock.Advance(time.Second)
	if run := s.Reconcile(""); run.State != store.Complete {
		s.T.Fatalf("the reconciliation is %s: %v", run.State, run.Problems)
	}
}

func TestHistoryBringsEveryLostNotificationOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		s.reconcileFully()
		refunded, _ := s.Sold("refunded", books.Lifetime, 1)
		s.Settle()
		s.Account.DisableEndpoint()
		s.Act(books.Refund, refunded)
		for range 20 {
			s.Sell(books.One("acme", books.Lifetime, 1))
		}
		s.Sell(books.One("globex", books.Solo, 1))
		s.Pass(day)
		s.Account.API.Calls()

		apptest.Want(t, "what a dry run misses", s.Reconcile(`{"dry_run":true}`).Missed, 22)
		apptest.Want(t, "pages", s.Account.API.Count("/inApps/v1/notifications/history"), 2)
		s.wantPro("refunded", true)
		// Only the first of acme's purchases changes anything.
		apptest.Want(t, "changes", s.Reconcile("").Changes, 3)
		s.wantOnly("refunded", billing.Refunded, false)
		s.wantSettled("globex", billing.Active, true)
		apptest.Want(t, "purchases", len(s.Subject("acme").Purchases), 20)
		s.WantAlerts(alert.MissingWebhooks)
		apptest.Want(t, "what the next run misses", s.Reconcile("").Missed, 0)
		apptest.Want(t, "events", len(s.Events("")), 23)
	})
}

func TestASubscriptionThatRunsIsReadWhereHistoryHasForgotten(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		refunded, _ := s.Sold("refunded", books.Yearly, 1)
		recovered, _ := s.Sold("recovered", books.Yearly, 1)
		s.Send(s.Act(books.FailRenewal, recovered)...)
		s.Send(s.Act(books.Hold, recovered)...)
		s.wantSettled("recovered", billing.PastDue, false)
		s.Act(books.RefundPayment, refunded)
		s.Act(books.Recover, recovered)
		s.Pass(31 * day)
		s.wantPro("refunded", true)
		s.wantPro("recovered", false)
		s.reconcileFully()
		s.wantOnly("refunded", billing.Ended, false)
		s.wantOnly("recovered", billing.Active, true)
	})
}

func TestAScheduledRunHealsADatabaseThatWasRestored(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		s := open(t, storetest.SQLite(t), apptest.Connection(func(c *config.Connection) { c.ReconcileEvery = new(6 * time.Hour) }))
		order, _ := s.Sold("refunded", books.Lifetime, 1)
		s.StoreToken("known")
		s.Settle()
		restore := s.backUp(newDatabase(t))
		s.Send(s.Act(books.Refund, order)...)
		s.Sold("known", books.Solo, 1)
		s.Sold("new", books.Solo, 1)
		s.Pass(day)

		s = restore()
		s.Settle()
		s.wantOnly("refunded", billing.Refunded, false)
		s.wantOnly("known", billing.Active, true)
		s.WantAlerts(alert.MissingWebhooks, alert.NoSubject)
		s.StoreToken("new")
		s.wantOnly("new", billing.Active, true)
	})
}

func TestAFailingSandboxDoesNotKeepRealPurchasesFromBeingRead(t *testing.T) {
	for _, status := range []int{http.StatusInternalServerError, http.StatusTooManyRequests} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			production, sandbox := openLive(t, storetest.SQLite(t), "tester")
			sandbox.Sold("tester", books.Yearly, 1)
			id, _ := production.Sold("acme", books.Yearly, 1)
			production.Settle()
			production.Act(books.RefundPayment, id)
			production.Pass(181 * day)
			sandbox.Account.API.SetRetryAfter(time.Hour)
			sandbox.Account.API.FailAll(status)
			production.reconcileFully()
			production.wantOnly("acme", billing.Ended, false)
			sandbox.wantOnly("tester", billing.Active, true)

			production.WantAlerts(alert.MissingWebhooks)

			if status == http.StatusTooManyRequests {
				sandbox.Account.API.Calls()
				sandbox.Sold("tester", books.Solo, 1)
				sandbox.Settle()
				apptest.Want(t, "calls during the sandbox's pause", len(sandbox.Account.API.Calls()), 0)
			}
		})
	}
}

func TestWhatTheAPIShowsIsVerifiedLikeANotification(t *testing.T) {
	s := onSQLite(t)
	id, _ := s.Sold("acme", books.Solo, 1)
	forger := appstorefake.Forgeries(s.Clock.Now())["another root"]
	n := s.fake.Snapshot(id, "forged")
	n.Data.Status = appstorefake.Expired
	s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		last := books.Fields{"originalTransactionId": id, "status": n.Data.Status, "signedTransactionInfo": forger.Sign(n.Transaction)}
		books.Answer(w, http.StatusOK, books.Fields{
			"hasMore": false, "notificationHistory": []books.Fields{{"signedPayload": forger.Payload(n)}},
			"data": []books.Fields{{"lastTransactions": []books.Fields{last}}},
		})
		return true
	})
	run := s.Reconcile("")
	apptest.Want(t, "problems", len(run.Problems), 2)
	for _, problem := range run.Problems {
		apptest.WantText(t, problem, "trusted root")
	}
	s.wantSettled("acme", billing.Active, true)
}

func TestNoCallIsMadeBeforeTheTimeThatA429Names(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		s.Account.API.SetRetryAfter(20 * time.Minute)
		s.Account.API.FailNext(1, http.StatusTooManyRequests)
		s.Sold("acme", books.Solo, 1)
		s.Pass(2 * time.Second)
		s.WantAlerts(alert.RateLimited)
		s.Pass(19 * time.Minute)
		other, _ := s.Sell(tokenless(books.Solo))
		s.submit("globex", s.Proof(other), "OK")
		s.wantPro("globex", true)
		apptest.Want(t, "calls", len(s.Account.API.Calls()), 1)
		s.Pass(time.Minute)
		s.WantFinished()
		s.WantAlerts()
	})
}

func TestReconcilingASubjectFindsARefundThatHistoryHasForgotten(t *testing.T) {
	s := onSQLite(t)
	id, _ := s.Sold("acme", books.Lifetime, 1)
	s.Settle()
	s.Act(books.Refund, id)
	s.Pass(31 * day)
	s.reconcileFully()
	s.wantPro("acme", true)
	s.Reconcile(`{"subject":"acme"}`)
	s.wantOnly("acme", billing.Refunded, false)
}

func TestAnAnswerThatDoesNotShowThePurchaseIsAFailedRead(t *testing.T) {
	fake := newFake(books.Options{}, appstorefake.Sandbox)
	other := signer.Sign(fake.Snapshot(must(fake.Sell(tokenless(books.Lifetime))), "").Transaction)
	for _, c := range []struct {
		kind   billing.Kind
		status int
		body   string
		want   provider.Cause
	}{
		{billing.Subscription, 200, `{"data":[]}`, provider.Missing},
		{billing.Subscription, 404, `{"errorCode":4040010}`, provider.Missing},
		{billing.Subscription, 404, `{"errorCode":4040006}`, provider.Unreachable},
		{billing.Subscription, 400, `{"errorCode":4000006}`, provider.Refused},
		{billing.Order, 200, `{}`, provider.Malformed},
		{billing.Order, 200, `{"signedTransactionInfo":"` + other + `"}`, provider.Malformed},
	} {
		api := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { books.Answer(w, c.status, json.RawMessage(c.body)) })
		p := connect(t, fake, func(s *provider.Settings) { s.Transport = appleOf(api, api) })
		_, err := p.API().Reader.Read(t.Context(), billing.Ref{Kind: c.kind, ID: "1"})
		apptest.Want(t, fmt.Sprintf("%.30s", c.body), provider.CauseOf(err), c.want)
	}
}

func TestARefundFromBeforeTheFirstReconciliationRaisesNoAlert(t *testing.T) {
	s := onSQLite(t)
	id, _ := s.Sold("acme", books.Solo, 1)
	s.Send(s.Tick(month)...)
	s.Act(books.Refund, id)
	s.Pass(day)
	s.reconcileFully()
	s.WantAlerts()
	s.Send(s.Act(books.Cancel, id)...)
	s.wantSettled("acme", billing.Active, true)
	s.WantAlerts()
}
