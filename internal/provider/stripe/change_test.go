package stripe_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

const subscriptionPath = "/v1/subjects/acme/subscription"

func fiveSeats(t *testing.T) apptest.Shop {
	t.Helper()
	s := apptest.NewWith(t, storetest.SQLite(t), []books.Maker{stripefake.Account}, apptest.WithToken).Shop(0)
	s.Sold("acme", books.Monthly, 5)
	return s
}

func TestARepeatedChangeIsNotMadeAgainNorBelieved(t *testing.T) {
	t.Parallel()
	s := fiveSeats(t)
	change := func(key, body string) apptest.Answer {
		r := s.Request(apptest.AdminKey, http.MethodPatch, subscriptionPath, body)
		r.Header.Set("Idempotency-Key", key)
		return s.Do(r)
	}
	change("first", `{"quantity":6}`)
	change("second", `{"quantity":9}`)
	apptest.Want(t, "a late repeat", change("first", `{"quantity":6}`).Status, http.StatusOK)
	s.WantSeats("acme", 9)
	apptest.Want(t, "another change", change("first", `{"quantity":7}`).Field("code"), "idempotency_key_reused")
	for range 2 {
		apptest.Want(t, "another offer", change("third", `{"offer":"yearly","quantity":12}`).Status, http.StatusOK)
	}
	s.WantSeats("acme", 12)
}

func TestADryRunWithNoInvoiceToComeCostsNothing(t *testing.T) {
	t.Parallel()
	s := fiveSeats(t)
	s.Admin(http.MethodPatch, subscriptionPath, `{"cancel_at_period_end":true}`)
	answer := s.Admin(http.MethodPatch, subscriptionPath, `{"quantity":9,"proration":"none","dry_run":true}`)
	apptest.WantText(t, answer.Body, `"due_now":0,"next_total":null,"currency":null`)
	s.WantAlerts()
}

func TestAChangeWithNoCardToChargeIsAFailedPayment(t *testing.T) {
	t.Parallel()
	s := fiveSeats(t)
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			books.Answer(w, http.StatusBadRequest, json.RawMessage(`{"error":{"type":"invalid_request_error","code":"resource_missing"}}`))
		}
		return r.Method == http.MethodPost
	})
	apptest.Want(t, "code", s.Admin(http.MethodPatch, subscriptionPath, `{"offer":"yearly"}`).Field("code"), "payment_failed")
}

func TestAChangesAnswerOutranksAReadThatBeganDuringIt(t *testing.T) {
	t.Parallel()
	s := apptest.NewWith(t, storetest.SQLite(t), []books.Maker{stripefake.Account}, apptest.WithToken).Shop(0)
	_, events := s.Sold("acme", books.Monthly, 5)
	late := books.Named(events, "customer.subscription.created").With(books.Fields{"id": "evt_late"})
	s.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			s.Clock.Advance(time.Millisecond)
			s.Send(late)
			s.Pass(billing.ReadDelay)
		}
		return false
	})
	s.Admin(http.MethodPatch, subscriptionPath, `{"quantity":9}`)
	s.WantSeats("acme", 9)
}

// Stripe dates an event in whole seconds, so only a read can tell which of the two came last.
func TestAnEventThatOvertakesAChangesAnswerStillGetsItsRead(t *testing.T) {
	t.Parallel()
	s := apptest.NewWith(t, storetest.SQLite(t), []books.Maker{stripefake.Account}, apptest.WithToken).Shop(0)
	id, _ := s.Sold("acme", books.Monthly, 5)
	s.Settle()
	s.Clock.Advance(100 * time.Millisecond)
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			s.Account.ServeHTTP(w, r)
			s.Account.Take()
			s.Clock.Advance(time.Millisecond)
			s.Send(s.ActNow(books.Action{Verb: books.Revoke, Purchase: id})...)
		}
		return r.Method == http.MethodPost
	})
	s.Admin(http.MethodPatch, subscriptionPath, `{"quantity":9}`)
	s.Settle()
	s.WantSeats("acme", 0)
	s.WantFinished()
}
