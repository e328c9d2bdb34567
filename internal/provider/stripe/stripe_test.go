package stripe_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

const day = apptest.Day

func onBoth(t *testing.T, test func(*testing.T, apptest.Shop), options ...apptest.Option) {
	apptest.OnBoth(t, stripefake.Account, test, options...)
}

var shapes = map[string]stripefake.Shape{"current": stripefake.Current, "before basil": stripefake.BeforeBasil, "thin": stripefake.Thin}

func inEachShape(t *testing.T, test func(*testing.T, apptest.Shop), options ...apptest.Option) {
	t.Parallel()
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			apptest.OnBoth(t, stripefake.With(stripefake.Options{Shape: shape}), test, options...)
		})
	}
}

func TestOfTwoChangesInOneSecondTheAPIsStands(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		for subject, seats := range map[string][2]int64{"up": {20, 30}, "down": {30, 20}, "reversed up": {20, 30}, "reversed down": {30, 20}} {
			id, _ := s.Sold(subject, books.Monthly, 5)
			s.Pass(time.Minute)
			events := slices.Concat(
				s.ActNow(books.Action{Verb: books.ChangeSeats, Purchase: id, Quantity: seats[0]}),
				s.ActNow(books.Action{Verb: books.ChangeSeats, Purchase: id, Quantity: seats[1]}))
			if strings.HasPrefix(subject, "reversed") {
				slices.Reverse(events)
			}
			s.Send(events...)
			s.Pass(2 * time.Second)
			s.WantSeats(subject, seats[1])
		}
		s.Settle()
		s.WantFinished()
	}, apptest.WithToken)
}

func TestIncompleteAndActiveInOneSecondAreOneActiveSubscription(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		for _, subject := range []string{"in order", "reversed", "at once"} {
			_, events := s.Sell(books.One(subject, books.Monthly, 5))
			created := events[0].With(books.Fields{"data.object.status": "incomplete"})
			updated := events[0].With(books.Fields{"id": "evt_" + subject, "type": "customer.subscription.updated"})
			switch subject {
			case "in order":
				s.Send(created, updated)
			case "reversed":
				s.Send(updated, created)
			default:
				var both sync.WaitGroup
				both.Go(func() { s.Send(created) })
				both.Go(func() { s.Send(updated) })
				both.Wait()
			}
			s.WantSeats(subject, 5)
			apptest.Want(t, "purchases", len(s.Subject(subject).Purchases), 1)
		}
	})
}

func TestEveryShapeOfEventTellsTheSameLife(t *testing.T) {
	inEachShape(t, func(t *testing.T, s apptest.Shop) {
		then := func(subject string, seats int64, events []books.Event) {
			t.Helper()
			s.Send(events...)
			s.Settle()
			s.WantSeats(subject, seats)
			s.WantFinished()
		}
		subscription, events := s.Sell(books.One("monthly", books.Monthly, 5))
		then("monthly", 5, events)
		apptest.Want(t, "the checkout", s.Subject("monthly").Purchases[0].CheckoutID, "cs_test_00000001")
		then("monthly", 5, s.Act(books.RefundPayment, subscription))
		s.WantAlerts(alert.RefundedPayment)
		then("monthly", 5, s.Act(books.Cancel, subscription))
		apptest.Want(t, "the end", s.Subject("monthly").Purchases[0].EndsAt, apptest.Start.Add(30*day))

		order, events := s.Sell(books.One("for life", books.Lifetime, 3))
		then("for life", 3, events)
		s.Act(books.OpenDispute, order)
		then("for life", 0, s.Act(books.LoseDispute, order))
		then("for life", 3, s.Act(books.ReverseDispute, order))
		then("for life", 0, s.Act(books.Refund, order))

		sent := s.WantReceipts(2)
		apptest.WantText(t, sent[0].Text, "Team", "$18.00", "$3.00")
		apptest.WantText(t, sent[1].Text, "Team for life", "$324.00", "$54.00")
	}, apptest.WithToken, apptest.WithReceipts)
}

func TestBothShapesEndAccessAtTheSameMomentWithNoToken(t *testing.T) {
	for _, shape := range []stripefake.Shape{stripefake.Current, stripefake.BeforeBasil} {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			apptest.OnBoth(t, stripefake.With(stripefake.Options{Shape: shape}), func(_ *testing.T, s apptest.Shop) {
				id, _ := s.Sold("acme", books.Monthly, 5)
				s.Send(s.Act(books.Cancel, id)...)
				s.Pass(30*day - 2*time.Second)
				s.WantSeats("acme", 5)
				s.Pass(time.Second)
				s.WantSeats("acme", 0)
			})
		})
	}
}

func TestAMissingDateNeverBecomes1970(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.One("acme", books.Monthly, 5))
		s.Send(events[0].With(books.Fields{
			"data.object.items.data.0.current_period_end": nil, "data.object.cancel_at_period_end": true, "data.object.cancel_at": 0, "data.object.start_date": nil,
		}))
		s.WantSeats("acme", 5)
		if shown := string(books.JSON(s.Subject("acme").Purchases)); strings.Contains(shown, "1970") {
			t.Error(shown)
		}
	}, apptest.Connection(func(c *config.Connection) { c.LapseAfter = new(day) }))
}

func TestOnlyAnInvoiceThatWasPaidEndsASpellOfBeingPastDue(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		for subject, tt := range map[string]struct {
			invoice books.Fields
			seats   int64
		}{
			"paid":           {nil, 5},
			"paid by credit": {books.Fields{"data.object.amount_paid": 0}, 5},
			"of nothing":     {books.Fields{"data.object.amount_paid": 0, "data.object.total": 0}, 0},
			"paid before":    {books.Fields{"data.object.status_transitions.paid_at": apptest.Start.Unix()}, 0},
		} {
			id, _ := s.Sold(subject, books.Monthly, 5)
			s.Act(books.Decline, id)
			s.Send(s.Tick(31 * day)...)
			s.Pass(10 * day)
			s.Send(books.Named(s.Act(books.Recover, id), "invoice.paid").With(tt.invoice))
			s.Pass(10 * day)
			s.WantSeats(subject, tt.seats)
		}
	}, apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(3 * day) }))
}

func TestItemsBeyondTheFirstFewAreFetched(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		three := func(p books.Product) []books.Item { return slices.Repeat([]books.Item{{Product: p, Quantity: 1}}, 3) }
		sales := map[string][]books.Item{
			"monthly":  append(three(books.Solo), books.Item{Product: books.Monthly, Quantity: 7}),
			"for life": append(three(books.Giveaway), books.Item{Product: books.Lifetime, Quantity: 7}),
		}
		for subject, items := range sales {
			_, events := s.Sell(books.Sale{Subject: subject, Items: items})
			s.Send(events...)
			s.Settle()
			s.WantSeats(subject, 7)
			s.Sell(books.Sale{Subject: subject + ", unheard", Items: items})
		}
		s.Reconcile("")
		for subject := range sales {
			s.WantSeats(subject+", unheard", 7)
		}

		// A later event, which shows only the first few again, takes nothing away.
		s.Account.API.Set(http.NotFoundHandler())
		s.Send(s.Act(books.Cancel, s.Subject("monthly").Purchases[0].ProviderID)...)
		s.WantSeats("monthly", 7)
		apptest.Want(t, "plans", fmt.Sprint(s.Entitlements("monthly").Plans), "[solo team]")
	}, apptest.WithToken)
}

func TestAnEventOfTheOtherModeOrAConnectedAccountIsIgnoredWithANote(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.One("acme", books.Monthly, 5))
		for note, change := range map[string]books.Fields{
			"of test mode":      {"id": "evt_test"},
			"connected account": {"id": "evt_connect", "livemode": true, "account": "acct_1"},
			"does not affect":   {"id": "evt_upcoming", "livemode": true, "type": "invoice.upcoming", "data.object.id": nil},
		} {
			apptest.Want(t, "outcome", s.Send(events[0].With(change)), "ignored")
			apptest.WantText(t, s.Events("")[0].Note, note)
			apptest.Want(t, "the customer, for erasure", s.Events("")[0].CustomerID, "cus_00000001")
		}
		s.WantSeats("acme", 0)
		s.Send(events[0].With(books.Fields{"livemode": true}))
		s.WantSeats("acme", 5)
	}, apptest.Connection(func(c *config.Connection) { c.Mode = "live" }))
}

func TestAThinEventWaitsForAToken(t *testing.T) {
	apptest.OnBoth(t, stripefake.With(stripefake.Options{Shape: stripefake.Thin}), func(t *testing.T, s apptest.Shop) {
		s.Sold("acme", books.Monthly, 5)
		apptest.WantText(t, s.Events("failed")[0].Error, "api_token")
		s = s.Restart(apptest.WithToken)
		s.Pass(time.Minute)
		s.Settle()
		s.WantSeats("acme", 5)
		s.WantFinished()
	})
}

func TestAThinEventWhoseReadFailsRaisesAnAlertWithinAMinute(t *testing.T) {
	for shape, want := range map[string][]string{"thin": {alert.FailingEvents}, "current": nil} {
		t.Run(shape, func(t *testing.T) {
			apptest.OnBoth(t, stripefake.With(stripefake.Options{Shape: shapes[shape]}), func(_ *testing.T, s apptest.Shop) {
				s.Pass(0)
				var up atomic.Bool
				s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
					if !up.Load() {
						w.WriteHeader(http.StatusInternalServerError)
					}
					return !up.Load()
				})
				s.Sold("acme", books.Monthly, 5)
				s.Pass(5 * time.Second)
				s.WantAlerts()
				s.Pass(time.Minute)
				s.WantAlerts(want...)

				up.Store(true)
				s.Settle()
				s.WantSeats("acme", 5)
				s.WantAlerts()
			}, apptest.WithToken)
		})
	}
}

func TestAVoidedFirstInvoiceRaisesAnAlertAndLeavesAccess(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.One("acme", books.Monthly, 5))
		s.Send(events[0], events[1].With(books.Fields{"type": "invoice.voided", "data.object.status": "void"}))
		s.Settle()
		s.WantSeats("acme", 5)
		s.WantAlerts(alert.FirstPaymentVoid)
		s.WantReceipts(0)
	}, apptest.WithReceipts)
}

func TestTheClientReferenceNamesTheSubjectWhereTheSellerSaysSo(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.One("", books.Monthly, 5))
		s.Send(events[2].With(books.Fields{"data.object.client_reference_id": "acme"}), events[0])
		s.WantSeats("acme", 5)
	}, apptest.Connection(func(c *config.Connection) { c.SubjectMetadataKey = "client_reference_id" }))
}

func TestAKeyOrVersionThatCannotWorkStopsTheStart(t *testing.T) {
	for problem, c := range map[string]config.Connection{
		"a key of the other mode": {Mode: "live", APIToken: "rk_test_secret"},
		"other mode":              {Mode: "sandbox", APIToken: "sk_live_secret"},
		"publishable":             {Mode: "live", APIToken: "pk_live_secret"},
		"basil on":                {Mode: "live", APIVersion: "2024-09-30.acacia"},
	} {
		c.Provider = "stripe"
		_, err := app.Provider(config.Config{Connections: map[string]config.Connection{"stripe": c}}, "stripe")
		if err == nil || !strings.Contains(err.Error(), problem) || strings.Contains(err.Error(), "_secret") {
			t.Errorf("got %v, want %q and no key", err, problem)
		}
	}
}

func TestASubscriptionThatRenewsBeforeItsEndIsStillPaidTwice(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Sold("acme", books.Yearly, 5)
		s.Send(s.Act(books.Cancel, id)[0].With(books.Fields{"data.object.cancel_at": s.Clock.Now().Add(200 * day).Unix()}))
		s.WantAlerts(alert.PayingTwice)
		s.Act(books.Uncancel, id)
		s.Send(s.Act(books.Cancel, id)...)
		s.WantAlerts()
	})
}

func TestOfTwoPricesInOneSecondTheAPIsStands(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		for plan, prices := range map[string][2]books.Product{"solo": {books.Yearly, books.Solo}, "team": {books.Solo, books.Yearly}} {
			for _, subject := range []string{plan, plan + ", reversed"} {
				id, _ := s.Sold(subject, books.Monthly, 5)
				s.Pass(time.Minute)
				events := slices.Concat(
					s.ActNow(books.Action{Verb: books.ChangePlan, Purchase: id, Product: prices[0]}),
					s.ActNow(books.Action{Verb: books.ChangePlan, Purchase: id, Product: prices[1]}))
				if subject != plan {
					slices.Reverse(events)
				}
				s.Send(events...)
				s.Pass(2 * time.Second)
				apptest.Want(t, subject+": plans", strings.Join(s.Entitlements(subject).Plans, " "), plan)
			}
		}
	}, apptest.WithToken)
}
