package conformance

import (
	"errors"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

// onceMoved runs a test on a subscription whose metadata named "named", and which has since moved to another provider.
func onceMoved(t *testing.T, p books.Product, test func(t *testing.T, s apptest.Shop, origin, moved string), options ...apptest.Option) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := apptest.NewWith(t, newDatabase(t), []books.Maker{polarfake.Account, paddlefake.Account}, append(options, apptest.WithToken)...)
		old, next := w.Shop(0), w.Shop(1)
		origin, _ := old.Sold("named", p, 1)
		old.Send(old.Act(books.Cancel, origin)...)
		old.Send(old.Tick(31 * day)...)
		moved, events := next.Sell(books.Sale{Items: p.Times(1), ImportedFrom: origin, Email: "ada@example.com"})
		next.Send(events...)
		next.Settle()
		test(t, next, origin, moved)
	})
}

func ownerOf(s apptest.Shop, purchase string) string {
	s.T.Helper()
	p, err := s.App.Ledger.Purchase(s.T.Context(), purchase)
	s.Must(err)
	return p.Subject
}

func TestALicenceDoesNotInheritASubjectThatMetadataNamed(t *testing.T) {
	onceMoved(t, books.Solo, func(t *testing.T, s apptest.Shop, origin, moved string) {
		apptest.Want(t, "the owner with no licence", ownerOf(s, moved), "named")
		s.Send(s.ActNow(books.Action{Verb: books.ChangePlan, Purchase: moved, Product: books.Monthly, Quantity: 1})...)
		key := s.KeyOf(moved).Key
		apptest.Want(t, "the key is for a subject of its own", billing.IsLicenseSubject(s.Program("activate", key, "laptop").Entitlements.Subject), true)

		s.Assign(origin, "named")
		s.Settle()
		apptest.Want(t, "the owner once an operator agrees", ownerOf(s, moved), "named")
		apptest.Want(t, "the device", s.Program("validate", key, "laptop").Code, usage.Valid)
	}, apptest.WithLicenses)
}

func TestALicenceDoesNotInheritItAfterTwoMovesEither(t *testing.T) {
	onceMoved(t, books.Solo, func(t *testing.T, s apptest.Shop, _, moved string) {
		first := s.Shop(0)
		back, events := first.Sell(books.Sale{Items: books.Monthly.Times(1), ImportedFrom: moved, Email: "ada@example.com"})
		first.Send(events...)
		first.Settle()
		apptest.Want(t, "it has a subject of its own", billing.IsLicenseSubject(ownerOf(s, back)), true)
	}, apptest.WithLicenses)
}

func TestTheCheckForLossSeesAMovedSubscription(t *testing.T) {
	onceMoved(t, books.Monthly, func(t *testing.T, s apptest.Shop, origin, _ string) {
		_, err := s.TryReplica(app.Options{Publish: true}, apptest.WithLicenses)
		apptest.Want(t, "licences are refused", errors.Is(err, ledger.ErrAccessLoss), true)

		s.Assign(origin, "named")
		s.Restart(apptest.WithLicenses).Settle()
		s.WantSeats("named", 1)
	}, apptest.WithKeys)
}

func TestAMovedSubscriptionIsMailedAKeyWhenItChangesToALicence(t *testing.T) {
	onceMoved(t, books.Solo, func(t *testing.T, s apptest.Shop, _, moved string) {
		s.Clock.Advance(day)
		s.Send(s.ActNow(books.Action{Verb: books.ChangePlan, Purchase: moved, Product: books.Monthly, Quantity: 1})...)
		s.Settle()
		apptest.WantText(t, s.WantReceipts(1)[0].Subject, "Your licence key")
	}, apptest.WithReceipts, withoutReceipts, apptest.WithLicenses)
}

func TestAMovedLicenceKeepsItsKeyAndIsMailedNoOther(t *testing.T) {
	eachMove(t, fakes.Web, func(t *testing.T, old, next apptest.Shop) {
		if !next.Account.Setup().Imports {
			return
		}
		origin, _ := old.Sold("", books.Monthly, 1)
		old.Settle()
		key := usage.Key(regexp.MustCompile(`(\w{5}-){4}\w{6}`).FindString(old.WantReceipts(1)[0].Text))
		old.Send(old.Act(books.Cancel, origin)...)
		old.Send(old.Tick(31 * day)...)
		_, events := next.Sell(books.Sale{Items: books.Monthly.Times(1), ImportedFrom: origin})
		for _, e := range events {
			next.Send(e)
			next.Pass(time.Second)
		}
		next.Settle()
		next.WantReceipts(1)
		apptest.Want(t, "the old key", next.Program("activate", key, "laptop").Code, usage.Valid)
	}, apptest.WithReceipts, withoutReceipts, apptest.WithLicenses)
}

var withoutReceipts = apptest.Connection(func(c *config.Connection) { c.Receipts = false })

func TestALicenceThatNamesNobodyRaisesNoAlert(t *testing.T) {
	eachWebShop(t, func(_ *testing.T, s apptest.Shop) {
		for _, p := range []books.Product{books.Lifetime, books.Monthly} {
			id, events := s.Sell(books.Sale{Items: p.Times(1)})
			for _, e := range events {
				s.Send(e)
				s.WantAlerts()
			}
			s.Settle()
			s.WantSeats(ownerOf(s, id), 1)
		}
	}, apptest.WithToken, apptest.WithLicenses)
}

func TestAKeyEndsWithAFullRefundOrALostDispute(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		for _, tt := range []struct {
			verbs []books.Verb
			want  usage.Code
		}{
			{[]books.Verb{books.RefundHalf}, usage.Valid},
			{[]books.Verb{books.Refund}, usage.NotEntitled},
			{[]books.Verb{books.OpenDispute, books.WinDispute}, usage.Valid},
			{[]books.Verb{books.OpenDispute, books.LoseDispute}, usage.NotEntitled},
		} {
			if !s.Can(tt.verbs[len(tt.verbs)-1]) {
				continue
			}
			id, paid := s.Sold("", books.Lifetime, 1)
			s.Settle()
			key := s.KeyOf(id).Key
			// The subject goes on having devices, so only the key's own purchase can refuse it.
			other, _ := s.Sold("", books.Lifetime, 1)
			s.Assign(other, "team")
			s.Assign(id, "team")
			for _, verb := range tt.verbs {
				s.Send(s.Act(verb, id)...)
			}
			s.Send(paid...)
			s.Reconcile("")
			s.Settle()
			apptest.Want(t, fmt.Sprint("after ", tt.verbs), s.Program("activate", key, "laptop").Code, tt.want)
		}
	}, apptest.WithToken, apptest.WithLicenses)
}
