package conformance

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// The backup is restored as SQLite, or cloned into PostgreSQL.
func TestARestoreKeepsTheOwnersOfLaterSales(t *testing.T) {
	eachOf(t, fakes.Web, func(t *testing.T, newAccount books.Maker, newDatabase storetest.Kind) {
		s := apptest.NewWith(t, storetest.SQLite(t), []books.Maker{newAccount}, apptest.WithToken).Shop(0)
		if s.Account.Setup().BaseURL == "" {
			return
		}
		backup := newDatabase(t)
		if store.IsPostgres(backup) {
			_, err := archive.Clone(t.Context(), s.Config.Database, backup, func(string, int64) {})
			s.Must(err)
		} else {
			s.Must(archive.Backup(t.Context(), s.Config.Database, backup))
		}
		subjects := map[string]string{"monthly": strings.Repeat("é", 127), "once": "globex"}
		for offer, subject := range subjects {
			pay(s, mint(s, subject, offer).Field("id"))
		}

		s = s.Restart(func(w *apptest.World) { w.Config.Database = backup })
		s.Reconcile("")
		for _, subject := range subjects {
			s.WantSeats(subject, 5)
			for _, p := range s.Subject(subject).Purchases {
				apptest.Want(t, "attribution", p.Attribution, billing.ByCheckout)
			}
		}
		s.WantAlerts()
		for _, e := range s.Account.Take() {
			if s.Account.Name == "paddle" && bytes.Contains(e.Body, []byte("globex")) {
				t.Errorf("the reference shows its subject: %s", e.Body)
			}
		}
	})
}

func TestAReferenceFromAnotherDatabaseRaisesAnAlert(t *testing.T) {
	eachSeller(t, func(t *testing.T, s apptest.Shop) {
		storetest.Exec(t, s.Config.Database, `UPDATE secrets SET secret_value = 'lost'`)
		pay(s, mint(s, "acme", "monthly").Field("id"))
		s = s.Restart(func(w *apptest.World) { w.Config.Database = storetest.Premigrate(t, storetest.SQLite(t)) })
		s.Reconcile("")
		// Only at Polar is there weaker evidence, the customer's external id.
		code := map[bool]string{true: "unknown_reference", false: "no_subject"}[s.Account.Name == "polar"]
		s.Assign(s.WantAlerts(code)[0].Purchase, "acme")
		s.WantAlerts()
	})
}

func TestASubjectMayHoldTheReplacementCharacter(t *testing.T) {
	eachShop(t, func(_ *testing.T, s apptest.Shop) {
		s.Bought("caf\uFFFD", books.Monthly, 5)
		s.WantSeats("caf\uFFFD", s.Seats(5))
		if s.Account.Setup().IsStore() {
			// Its events hold a store token, and never the subject.
			return
		}

		// Broken text decodes to the same, and must not add to that subject.
		for _, broken := range []string{`\ud800`, "\xe9"} {
			_, events := s.Sell(books.One("caf?", books.Monthly, 9))
			for _, e := range events {
				e.Body = bytes.ReplaceAll(e.Body, []byte("caf?"), []byte("caf"+broken))
				s.Send(e)
			}
		}
		s.WantSeats("caf\uFFFD", 5)
		s.WantAlerts("no_subject", "no_subject")
	})
}

func TestAChargebackOfASubscriptionsPaymentRaisesAnAlert(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		if s.Account.Name == "lemonsqueezy" {
			// It shows no chargebacks.
			return
		}
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Reconcile("")
		for _, verb := range []books.Verb{books.OpenDispute, books.LoseDispute} {
			s.WantAlerts()
			s.Send(s.Act(verb, s.Account.Charged()[0])...)
			s.Settle()
		}
		s.Reconcile("")
		apptest.WantText(t, s.WantAlerts("disputed_payment")[0].Message, id)
		apptest.Want(t, "status", s.Admin(http.MethodGet, "/v1/subjects/acme/explanation", "").Status, http.StatusOK)
	}, apptest.WithToken)
}
