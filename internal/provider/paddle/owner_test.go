package paddle_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestAReferenceOnAnotherTransactionIsNoEvidence(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		for _, offer := range []string{"monthly", "once"} {
			made := apptest.Call[checkout.Checkout](s.World, http.MethodPost, "/v1/checkouts", `{"subject":"`+offer+`","plan":"team","offer":"`+offer+`","quantity":5}`)
			_, err := s.Account.Pay(made.ID, books.Buyer{})
			s.Must(err)
			var paid struct {
				Data struct {
					CustomData books.Metadata `json:"custom_data"`
				}
			}
			s.Must(json.Unmarshal(books.Named(s.Account.Take(), "transaction.completed").Body, &paid))
			apptest.Want(t, "keys of custom data", len(paid.Data.CustomData), 1)

			for _, product := range []books.Product{books.Monthly, books.Lifetime} {
				copied := books.One("", product, 9)
				copied.Metadata = paid.Data.CustomData
				_, events := s.Sell(copied)
				s.Send(events...)
			}
			s.WantSeats(offer, 0)
		}
		s.WantAlerts("no_subject", "no_subject", "no_subject", "no_subject")
	}, apptest.WithToken)
}

func TestASubscriptionThatMovesToAnOlderCustomerIsThatCustomers(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		for n, subject := range []string{"in order", "reversed"} {
			older := books.ID("ctm_", 2*n+1)
			s.Sell(books.One("", books.Giveaway, 1))
			id, events := s.Sell(books.One(subject, books.Monthly, 5))
			s.Clock.Advance(time.Minute)
			moved := s.ActNow(books.Action{Verb: books.ChangeSeats, Purchase: id, Quantity: 6})[0].With(books.Fields{"data.customer_id": older})
			events = append(events, moved)
			if n == 1 {
				slices.Reverse(events)
			}
			s.Send(events...)
			s.Assign(id, "acme"+older)
			s.Admin(http.MethodPost, "/v1/portal-sessions", `{"subject":"acme`+older+`"}`)
			apptest.Want(t, "whose portal", s.Account.State().Portals[n].Customer.ID, older)

			apptest.Call[ledger.Erasure](s.World, http.MethodPost, "/v1/subjects/acme"+older+"/erase", `{}`)
			customer, err := s.App.DB.Customer(t.Context(), "paddle", older)
			s.Must(err)
			apptest.Want(t, "erased", !customer.ErasedAt.IsZero(), true)
		}
	}, apptest.WithToken)
}
