package stripe_test

import (
	"bytes"
	"net/http"
	"slices"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func erase(s apptest.Shop, subject string) {
	apptest.Want(s.T, "the erasure", s.Admin(http.MethodPost, "/v1/subjects/"+subject+"/erase", `{}`).Status, http.StatusOK)
}

func remembersABuyer(s apptest.Shop) bool {
	var all bytes.Buffer
	s.Must(archive.Export(s.T.Context(), s.Config.Database, app.Masker(), &all))
	return slices.ContainsFunc([]string{"Buyer ", "@example.com", "203.0.113.7"}, func(detail string) bool { return bytes.Contains(all.Bytes(), []byte(detail)) })
}

func TestADisputeAfterAnErasureKeepsNoDetails(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		order, _ := s.Sold("acme", books.Lifetime, 5)
		// No event ties this payment to its charge.
		s.Sold("acme", books.Monthly, 3)
		s.Settle()
		erase(s, "acme")
		for _, payment := range s.Account.Charged() {
			s.Send(s.Act(books.OpenDispute, payment)...)
			apptest.Want(t, "remembered", remembersABuyer(s), false)
		}
		s.Send(s.Act(books.LoseDispute, order)...)
		s.WantSeats("acme", 3)
	}, apptest.WithToken)
}

func TestErasingAgainFindsADisputeThatTheFirstReleaseKept(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		order, _ := s.Sold("acme", books.Lifetime, 5)
		opened := s.Act(books.OpenDispute, order)[0]
		s.Send(opened.With(books.Fields{"data.object.evidence.customer_email_address": "other@example.com"}))
		storetest.Exec(t, s.Config.Database, `UPDATE events SET customer_id = NULL WHERE provider_id = '`+opened.ID+`'`)
		apptest.Want(t, "remembered", remembersABuyer(s), true)
		erase(s, "acme")
		apptest.Want(t, "remembered", remembersABuyer(s), false)
	})
}
