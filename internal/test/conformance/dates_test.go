package conformance

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestACopyDatedFarAheadFreezesNothing(t *testing.T) {
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		var alerts []string
		var seats int64
		for n := range 4 {
			subject, wholly, reversed := fmt.Sprint("org-", n), n%2 == 1, n >= 2
			id := s.Bought(subject, books.Monthly, 5)
			var events []books.Event
			for _, e := range s.Act(books.Cancel, id) {
				events = append(events, fakes.Misdate(s.Account.Name, e, wholly))
			}
			s.Act(books.Uncancel, id)
			s.Clock.Advance(time.Second)
			later, after := alter(s, id)
			events, seats = append(events, later...), after
			if reversed {
				slices.Reverse(events)
			}
			s.Hear(events...)
			s.WantSeats(subject, seats)
			alerts = append(alerts, "future_date")
		}
		if slices.Contains(s.Account.Setup().NeedsReads, books.Cancel) {
			// Its events hold no copy, so there is no date to doubt.
			s.WantAlerts()
		} else {
			open := s.WantAlerts(alerts...)
			apptest.Want(t, "the alert's subject", open[0].Subject, "org-0")
			apptest.WantText(t, open[0].Message, "2999")
			apptest.WantText(t, s.Admin(http.MethodGet, "/v1/subjects/org-0/explanation", "").Body, "2999")
		}

		// A replay dates it as the delivery did.
		s.Pass(40 * day)
		s.Admin(http.MethodPost, "/v1/events/replay", "{}")
		s.WantSeats("org-1", seats)
	})
}

// endFields names where each provider says when a subscription ended.
var endFields = map[string]string{
	"polar": "data.ended_at", "stripe": "data.object.ended_at", "paddle": "data.canceled_at", "lemonsqueezy": "data.attributes.ends_at",
}

func TestAStatedEndCountsUnderAnUnknownStatus(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Clock.Advance(time.Minute)
		var end any = s.Clock.Now().Add(time.Hour)
		if s.Account.Name == "stripe" {
			end = s.Clock.Now().Add(time.Hour).Unix()
		}
		for _, e := range s.ActNow(books.Action{Verb: books.ChangeSeats, Purchase: id, Quantity: 9}) {
			e.Body = bytes.ReplaceAll(e.Body, []byte(`"status":"active"`), []byte(`"status":"hibernating"`))
			s.Send(e.With(books.Fields{endFields[s.Account.Name]: end}))
		}
		s.WantSeats("acme", 5)
		s.Pass(time.Hour)
		s.WantSeats("acme", 0)
		apptest.WantText(t, s.WantAlerts("unknown_status")[0].Message, "hibernating", "end")

		s.Send(s.ActNow(books.Action{Verb: books.ChangeSeats, Purchase: id, Quantity: 7})...)
		s.WantSeats("acme", 7)
		s.WantAlerts()
	})
}

var withGrace = apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(7 * day) })

// pastDueForAMonth has a renewal fail, and waits for the end of the period that it began.
func pastDueForAMonth(s apptest.Shop, subject string) string {
	id, _ := s.Sold(subject, books.Monthly, 5)
	s.Act(books.Decline, id)
	s.Send(s.Tick(31 * day)...)
	s.Settle()
	s.WantSeats(subject, 5)
	s.Pass(31 * day)
	s.WantSeats(subject, 0)
	return id
}

func TestANewPeriodIsNoRecovery(t *testing.T) {
	eachWebShop(t, func(_ *testing.T, s apptest.Shop) {
		if !slices.Contains(s.Account.Setup().Verbs, books.FailAgain) {
			return
		}
		s.Send(s.Act(books.FailAgain, pastDueForAMonth(s, "acme"))...)
		s.WantSeats("acme", 0)
		s.WantAlerts("payment_unchecked")

		s = s.Restart(apptest.WithToken)
		s.Reconcile("")
		s.Settle()
		s.WantSeats("acme", 0)
		s.WantAlerts()
	}, withGrace)
}

func TestWhoeverPaidBetweenTwoFailuresGetsGraceAgain(t *testing.T) {
	// Each way loses the event that shows the subscription recovered.
	for name, tell := range map[string]func(s apptest.Shop, recovery, failure []books.Event){
		"told of the payment first": func(s apptest.Shop, recovery, failure []books.Event) {
			s.Send(recovery[0])
			s.Send(failure...)
		},
		"told of the payment last": func(s apptest.Shop, recovery, failure []books.Event) {
			s.Send(failure...)
			s.Send(recovery[0])
		},
		"found by a read": func(s apptest.Shop, _, failure []books.Event) {
			s.Send(failure...)
			s.Restart(apptest.WithToken).Settle()
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachWebShop(t, func(_ *testing.T, s apptest.Shop) {
				if s.Account.Name == "polar" && name != "found by a read" {
					// Its first event of a recovery is the subscription's own.
					return
				}
				id, _ := s.Sold("acme", books.Monthly, 5)
				s.Act(books.Decline, id)
				s.Send(s.Tick(30 * day)...)
				s.Pass(10 * day)
				recovery := s.Act(books.Recover, id)
				s.Act(books.Decline, id)
				tell(s, recovery, s.Tick(21*day))
				s.Pass(6 * day)
				s.WantSeats("acme", 5)
				s.WantAlerts()
				s.Pass(day + time.Hour)
				s.WantSeats("acme", 0)
			}, withGrace)
		})
	}
}

func TestAReadUnderAClockThatWasAheadHoldsNoLaterEventBack(t *testing.T) {
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		if !s.Account.Setup().Unversioned {
			return
		}
		bought := map[string]string{"acme": s.Bought("acme", books.Monthly, 4)}
		if !s.Account.Setup().IsStore() {
			bought["earlier"] = s.Bought("earlier", books.Monthly, 4)
		}
		s.Pass(365 * day)
		// The first release, which had no stores, did not mark the copies that it dated.
		storetest.Exec(t, s.Config.Database, `UPDATE history SET data = replace(data, '"dated_by_read"', '"unused"')
			WHERE object_id IN (SELECT id FROM objects WHERE subject = 'earlier')`)
		s.Clock.Advance(-365 * day)
		s.Pass(time.Hour)
		for subject, id := range bought {
			s.Hear(s.Act(books.Cancel, id)...)
			apptest.Want(t, "next for "+subject, s.Subject(subject).Next.What, "access_ends")
		}
		s.WantAlerts()
	}, apptest.WithToken)
}

func TestAClockThatIsBehindSpoilsNoStoredVersion(t *testing.T) {
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		id := s.Bought("acme", books.Monthly, 4)
		s.Pass(day)
		s.Hear(s.Act(books.Cancel, id)...)
		s.Pass(-365 * day)
		s.Pass(365 * day)
		apptest.Want(t, "next", s.Subject("acme").Next.What, "access_ends")
		s.WantAlerts()
	})
}
