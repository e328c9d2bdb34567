package stripe_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestAPerUnitItemAtQuantityZeroGivesNothing(t *testing.T) {
	const addOn = "data.object.items.data.1."
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		for subject, tt := range map[string]struct {
			price books.Fields
			plans []string
		}{
			"per unit": {nil, []string{"team"}},
			"metered":  {books.Fields{addOn + "price.recurring.usage_type": "metered"}, []string{"solo", "team"}},
			"tiered":   {books.Fields{addOn + "price.billing_scheme": "tiered"}, []string{"solo", "team"}},
		} {
			_, events := s.Sell(books.Sale{Subject: subject, Items: []books.Item{{Product: books.Monthly, Quantity: 5}, {Product: books.Solo}}})
			s.Send(events[0].With(tt.price))
			if got := s.Entitlements(subject).Plans; !slices.Equal(got, tt.plans) {
				t.Errorf("%s: the plans are %v, want %v", subject, got, tt.plans)
			}
		}
		apptest.Want(t, "refunded", s.Subject("per unit").Purchases[0].Items[1].Refunded, false)

		s.Sold("only that", books.Solo, 0)
		s.WantSeats("only that", 0)
		apptest.WantText(t, s.Admin("GET", "/v1/subjects/only%20that/explanation", "").Body, "quantity of solo (monthly) is 0")
		s.WantAlerts()
	})
}

func withLifetime(subject string, addOns int) books.Sale {
	items := slices.Repeat([]books.Item{{Product: books.Solo, Quantity: 1}}, 1+addOns)
	return books.Sale{Subject: subject, Items: append(items, books.Item{Product: books.Lifetime, Quantity: 25})}
}

func TestAOneTimePriceInASubscriptionsCheckoutIsAPurchase(t *testing.T) {
	inEachShape(t, func(t *testing.T, s apptest.Shop) {
		// With four add-ons, the line is not among those that the invoice shows.
		for n, subject := range []string{"short", "long"} {
			id, events := s.Sell(withLifetime(subject, 4*n))
			s.Send(events...)
			s.Settle()
			s.WantSeats(subject, 25)
			s.WantReceipts(n + 1)
			s.Send(s.Act(books.Revoke, id)...)
			s.Settle()
			apptest.Want(t, "plans", slices.Equal(s.Entitlements(subject).Plans, []string{"team"}), true)
			s.Send(s.Act(books.RefundPayment, id)...)
			s.Settle()
			s.Settle()
			s.WantSeats(subject, 0)
		}
	}, apptest.WithToken, apptest.WithReceipts)
}

func TestAnImportFindsAOneTimePriceOnAnOldFirstInvoice(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		s.Sell(withLifetime("acme", 0))
		s.Tick(400 * day)
		s.Reconcile("")
		s.WantSeats("acme", 25)
	}, apptest.WithToken)
}

func TestAOneTimePriceGoesToWhomOnlyTheSessionNames(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		for _, subject := range []string{"in order", "reversed"} {
			_, events := s.Sell(withLifetime("", 0))
			events[2] = events[2].With(books.Fields{"data.object.client_reference_id": subject})
			if subject == "reversed" {
				slices.Reverse(events)
			}
			s.Send(events...)
			s.WantSeats(subject, 25)
		}
		s.WantAlerts()
	}, apptest.Connection(func(c *config.Connection) { c.SubjectMetadataKey = "client_reference_id" }))
}

func TestAProrationOrACreditOnAFirstInvoiceIsNoPurchase(t *testing.T) {
	const line = "data.object.lines.data.1."
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		for subject, fields := range map[string]books.Fields{
			"proration": {line + "parent.invoice_item_details": books.Fields{"proration": true}}, "credit": {line + "amount": -500},
		} {
			id, events := s.Sell(withLifetime(subject, 0))
			s.Send(events[0], events[1].With(fields))
			s.Send(s.Act(books.Revoke, id)...)
			s.WantSeats(subject, 0)
		}
	})
}

func TestWithoutATokenMoneyThatWentBackUntracedRaisesAnAlert(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		id, events := s.Sell(withLifetime("acme", 0))
		s.Send(events...)
		s.Send(s.Act(books.RefundPayment, id)...)
		s.Sold("globex", books.Monthly, 5)
		s.Act(books.OpenDispute, s.Account.Charged()[1])
		s.Send(s.Act(books.LoseDispute, s.Account.Charged()[1])...)
		s.WantAlerts("untraced_payment", "untraced_payment")

		s = s.Restart(apptest.WithToken)
		s.Reconcile("")
		apptest.Want(s.T, "seats", *s.Entitlements("acme").Features["seats"].Limit, 0)
		s.WantAlerts("refunded_payment", "disputed_payment")
	})
}

func TestAKeyThatMayNotListInvoicesStillReadsAPastDueSubscription(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Settle()
		s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/v1/invoices" {
				w.WriteHeader(http.StatusForbidden)
			}
			return r.URL.Path == "/v1/invoices"
		})
		s.Act(books.Decline, id)
		s.Send(s.Tick(31 * day)...)
		s.Settle()
		s.WantFinished()
	}, apptest.WithToken)
}

func TestPausedCollectionIsExplainedAndKeepsAccess(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		then := func(verb books.Verb, fields books.Fields) string {
			s.Send(s.Act(verb, id)[0].With(fields))
			s.WantSeats("acme", 5)
			return s.Admin("GET", "/v1/subjects/acme/explanation", "").Body
		}
		s.Act(books.Cancel, id)
		apptest.WantText(t, then(books.Uncancel, books.Fields{"data.object.pause_collection": books.Fields{"behavior": "void"}}),
			"has paused collecting its payments", "is now paused")
		s.Act(books.Cancel, id)
		apptest.Want(t, "still paused", strings.Contains(then(books.Uncancel, nil), "has paused collecting"), false)
	})
}
