package push_test

import (
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestAPrepaidPlanEndsWithoutHavingBeenCancelled(t *testing.T) {
	at(t, googleplayfake.Account, func(_ *testing.T, s shop) {
		_, events := s.Sell(books.Sale{Subject: "acme", Items: books.Solo.Times(1), Prepaid: true})
		s.deliver(events)
		s.want()
		s.Pass(32 * day)
		s.want(ended)
	})
}

func TestAReplacedSubscriptionGivesAccessForThreeDaysWhileItsSuccessorIsUnknown(t *testing.T) {
	at(t, googleplayfake.Account, func(t *testing.T, s shop) {
		wantPlan := func(subject, want string) {
			t.Helper()
			apptest.Want(t, "the plans of "+subject, strings.Join(s.Entitlements(subject).Plans, " "), want)
		}
		heard, unheard := s.subscribedTo("heard", books.Solo), s.subscribedTo("unheard", books.Solo)
		expiry := s.Account.Subscription(unheard).PeriodEnd
		upgrade := books.Action{Verb: books.ChangePlan, Purchase: unheard, Product: books.Monthly, Proration: books.BillNow}
		s.ActNow(upgrade)
		upgrade.Purchase = heard
		late := s.ActNow(upgrade)

		s.Pass(expiry.Sub(s.Clock.Now()) + 2*day)
		wantPlan("heard", "solo")
		s.want()
		s.deliver(late)
		wantPlan("heard", "team")
		for _, p := range s.Subject("heard").Purchases {
			apptest.Want(t, "an end that is still to come", p.EndsAt.After(s.Clock.Now()), false)
		}
		wantPlan("unheard", "solo")

		s.Pass(day)
		wantPlan("unheard", "free")
		apptest.Want(t, "whose has ended", s.want(ended)[0].Data.Subject, "unheard")
		s.Pass(day)
		s.want()
	})
}

func (s shop) subscribedTo(subject string, p books.Product) string {
	id, events := s.Sell(books.One(subject, p, 1))
	s.deliver(events)
	return id
}
