package push_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/sandbox/lemonsqueezyfake"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestEachChangeOfASubscriptionIsOneNotice(t *testing.T) {
	atEach(t, func(t *testing.T, s shop) {
		id := s.subscribed("acme", 0)
		s.want()
		for range 2 {
			s.do(books.FailRenewal, id)
			s.Reconcile(`{}`)
			got, purchase := s.want(pastDue)[0].Data, s.Subject("acme").Purchases[0]
			apptest.Want(t, "what it is about", got.Subject+" "+got.Plan+" "+got.Purchase, "acme team "+purchase.ID)
			s.do(books.Recover, id)
			s.want(recovered)
		}
		for _, e := range s.Events("") {
			apptest.Want(t, "a replay", s.Admin(http.MethodPost, "/v1/events/"+e.ID+"/replay", "").Status, http.StatusOK)
		}
		s.Settle()
		s.want()

		s.do(books.Cancel, id)
		s.want(cancelled)
		s.do(books.Uncancel, id)
		s.do(books.Cancel, id)
		end := s.want(cancelled)[0].Data.EndsAt
		apptest.Want(t, "the end", end, s.Subject("acme").Purchases[0].EndsAt)

		s.Pass(end.Sub(s.Clock.Now()) - time.Second)
		s.want()
		s.Pass(time.Second)
		apptest.Want(t, "the time of an end by the clock", s.want(ended)[0].Timestamp, end)
		s.deliver(s.Tick(time.Minute))
		s.Reconcile(`{}`)
		s.want()
	}, apptest.WithToken)
}

func TestAnEndThatComesEarlyIsSentOnce(t *testing.T) {
	atPolar(t, func(_ *testing.T, s shop) {
		id := s.subscribed("acme", 0)
		s.do(books.Cancel, id)
		s.do(books.Revoke, id)
		s.want(cancelled, ended)
		s.Pass(40 * day)
		s.want()
	})
}

func TestTheEndOfAPausedSubscriptionIsSent(t *testing.T) {
	at(t, paddlefake.Account, func(_ *testing.T, s shop) {
		id := s.subscribed("acme", 0)
		s.do(books.PauseNow, id)
		s.want()
		s.do(books.Revoke, id)
		s.want(ended)
	})
}

func TestAStaleCopySendsNothing(t *testing.T) {
	atEach(t, func(_ *testing.T, s shop) {
		id := s.subscribed("acme", 0)
		failure := s.Act(books.FailRenewal, id)
		s.do(books.Recover, id)
		s.deliver(failure)
		s.want()
	})
}

func TestAPaymentAloneIsARecovery(t *testing.T) {
	atEach(t, func(_ *testing.T, s shop) {
		payment := map[string]string{"stripe": "invoice.paid", "paddle": "transaction.completed", "lemonsqueezy": "subscription_payment_success"}
		event, undated := payment[s.Account.Setup().Provider]
		if !undated {
			return
		}
		id := s.subscribed("acme", 0)
		s.do(books.FailRenewal, id)
		s.want(pastDue)
		events := s.Act(books.Recover, id)
		s.deliver([]books.Event{books.Named(events, event)})
		s.want(recovered)
		s.deliver(events)
		s.want()
	})
}

func TestAnImportSendsNothingAndALaterReconciliationSendsNews(t *testing.T) {
	atEach(t, func(t *testing.T, s shop) {
		if setup := s.Account.Setup(); setup.IsStore() && setup.KeepsEvents == 0 {
			// It lists nothing to import.
			return
		}
		sold := map[books.Verb]string{}
		for _, verb := range []books.Verb{books.FailRenewal, books.Cancel, books.Revoke} {
			sold[verb], _ = s.subscribe("acme", 0)
			if slices.Contains(s.Account.Setup().Verbs, verb) {
				s.Act(verb, sold[verb])
			}
		}
		s.Clock.Advance(time.Second)
		s = s.restart(apptest.WithToken)
		s.Reconcile(`{}`)
		// Lemon Squeezy's listings name no subject.
		for _, id := range sold {
			s.Assign(id, "acme")
		}
		s.Settle()
		apptest.Want(t, "imported", len(s.Subject("acme").Purchases), 3)
		s.want()

		s.Act(books.Recover, sold[books.FailRenewal])
		s.Reconcile(`{}`)
		s.Settle()
		s.want(recovered)

		unseen, _ := s.subscribe("globex", 0)
		s.Act(books.FailRenewal, unseen)
		s.Reconcile(`{}`)
		s.Assign(unseen, "globex")
		s.Settle()
		s.want(pastDue)
	})
}

func TestAnImportedPaymentIsNoRecovery(t *testing.T) {
	at(t, lemonsqueezyfake.Account, func(_ *testing.T, s shop) {
		id, _ := s.subscribe("acme", 0)
		s.Act(books.FailRenewal, id)
		s.Act(books.Recover, id)
		// The subscription has yet to show its payment.
		paid := s.Clock.Now()
		s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.HasPrefix(r.URL.Path, "/v1/subscriptions") {
				return false
			}
			answer := httptest.NewRecorder()
			s.Account.ServeHTTP(answer, r)
			body := strings.ReplaceAll(answer.Body.String(), `"status":"active"`, `"status":"past_due"`)
			_, _ = io.WriteString(w, strings.ReplaceAll(body, paid.Format(time.TimeOnly), paid.Add(-time.Second).Format(time.TimeOnly)))
			return true
		})
		s.Clock.Advance(time.Second)
		s = s.restart(apptest.WithToken)
		s.Reconcile(`{}`)
		s.Assign(id, "acme")
		s.Pass(0)
		apptest.Want(s.T, "the status", s.Subject("acme").Purchases[0].Status, billing.PastDue)
		s.want()
	})
}

func TestAnEndInAStoreThatIsFoundLongAfterSendsNothing(t *testing.T) {
	for _, newAccount := range fakes.Stores {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) {
			at(t, newAccount, func(t *testing.T, s shop) {
				id, first := s.subscribe("acme", 0)
				s.Act(books.Cancel, id)
				s.Tick(40 * day)
				s.deliver(first)
				apptest.Want(t, "status", s.Subject("acme").Purchases[0].Status, billing.Ended)
				s.want()
			})
		})
	}
}

func TestAFirstEventIsNewsOnlyWhileItIsFresh(t *testing.T) {
	atEach(t, func(_ *testing.T, s shop) {
		old, _ := s.subscribe("globex", 0)
		failure := s.Act(books.FailRenewal, old)
		s.Pass(8 * day)
		// The first is then one that shows it past due.
		slices.Reverse(failure)
		s.deliver(failure)
		s.want()

		fresh, _ := s.subscribe("acme", 0)
		s.do(books.FailRenewal, fresh)
		s.want(pastDue)
	})
}

func TestANoticeWaitsAWeekForAnOwner(t *testing.T) {
	atPolar(t, func(t *testing.T, s shop) {
		late, soon := s.subscribed("", 0), s.subscribed("", 0)
		s.do(books.FailRenewal, late)
		s.Pass(6 * day)
		s.do(books.FailRenewal, soon)
		s.Pass(2 * day)
		s.want()
		s.Assign(late, "globex")
		s.Assign(soon, "acme")
		s.Pass(0)
		apptest.Want(t, "the subject", s.want(pastDue)[0].Data.Subject, "acme")
	})
}

func TestATargetThatAsksLaterHearsOnlyOfWhatIsStillToCome(t *testing.T) {
	atPolar(t, func(_ *testing.T, s shop) {
		s = s.restart(s.as("mail"))
		s.do(books.FailRenewal, s.subscribed("acme", 0))
		s.do(books.Cancel, s.subscribed("globex", 0))
		s.subscribed("initech", 14*day)
		s.startTrial("hooli")
		s.Pass(0)
		s.want(pushed, pushed, pushed, pushed)

		s = s.restart(s.as("mail", billingNotices...))
		s.want()
		s.Pass(12 * day)
		s.want(ending, ending)
		s.Pass(20 * day)
		s.want(ended)
	}, withTrial(14*day))
}
