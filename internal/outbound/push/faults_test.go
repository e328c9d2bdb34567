package push_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func (s shop) explanation(subject string) explain.Explanation {
	return apptest.Get[explain.Explanation](s.World, "/v1/subjects/"+subject+"/explanation")
}

func (s shop) acmeExplained() string {
	return strings.Join(s.explanation("acme").Lines(), "\n")
}

func (s shop) backlog() push.NoticeBacklog {
	return *apptest.Get[ids.Page[push.Target]](s.World, "/v1/pushes").Items[0].Notices
}

func (s shop) wait(minutes int) {
	for range minutes {
		s.Pass(time.Minute)
	}
}

func TestARetryKeepsItsIdAndItsSequence(t *testing.T) {
	atPolar(t, func(t *testing.T, s shop) {
		s.refusing.Store(true)
		s.do(books.FailRenewal, s.subscribed("acme", 0))
		s.wait(2)
		apptest.WantText(t, s.WantAlerts("notices_failing")[0].Message, "mail", "500")
		failure := s.backlog().Failures[0]
		apptest.Want(t, "the failure", failure.Subject+" "+string(failure.Type), "acme "+pastDue)
		apptest.WantText(t, s.acmeExplained(), "times, since the target answered 500")
		apptest.WantText(t, s.Admin(http.MethodGet, "/metrics", "").Body, `paidup_queued_notices{target="mail"} 1`, `paidup_failing_notices{target="mail"} 1`)

		s.refusing.Store(false)
		s.Pass(15 * time.Minute)
		apptest.Want(t, "the retry", s.want(pastDue)[0], s.refused[0])
		apptest.WantText(t, s.acmeExplained(), "to mail: sent on")
		s.WantAlerts()
	})
}

// A target that fails may have acted first, and knows a repeat only by its id.
func TestAReminderThatFailedKeepsItsIdThroughACancellationThatIsUndone(t *testing.T) {
	atPolar(t, func(t *testing.T, s shop) {
		s.refusing.Store(true)
		id := s.subscribed("acme", 2*day)
		s.do(books.Cancel, id)
		s.do(books.Uncancel, id)
		s.refusing.Store(false)
		s.Pass(15 * time.Minute)
		apptest.Want(t, "the id", s.want(ending)[0].id, s.refused[0].id)
	})
}

func TestNobodyIsDunnedAfterPaying(t *testing.T) {
	atPolar(t, func(t *testing.T, s shop) {
		s.refusing.Store(true)
		paid, again := s.subscribed("acme", 0), s.subscribed("globex", 0)
		s.do(books.FailRenewal, paid)
		s.do(books.Recover, paid)
		for range 3 {
			s.do(books.FailRenewal, again)
			s.do(books.Recover, again)
		}
		apptest.Want(t, "the backlog", s.backlog().Queued, 2)
		s.refusing.Store(false)
		s.Pass(15 * time.Minute)
		s.want(recovered, recovered)
		apptest.WantText(t, s.acmeExplained(), "dropped, since it was no longer true")
		s.WantAlerts()
	})
}

func TestADeadTargetsNoticesAreGivenUpAfterAWeek(t *testing.T) {
	atPolar(t, func(t *testing.T, s shop) {
		s.refusing.Store(true)
		s.do(books.Revoke, s.subscribed("acme", 0))
		s.Pass(6 * day)
		apptest.Want(t, "the backlog", s.backlog().Queued, 1)
		s.Pass(day)
		apptest.Want(t, "the backlog after a week", s.backlog().Queued, 0)
		apptest.WantText(t, s.acmeExplained(), "still failing after a week")
	})
}

func TestFailingNoticesDelayNoPush(t *testing.T) {
	atPolar(t, func(t *testing.T, s shop) {
		s = s.restart(s.as("mail", pushed, pastDue))
		s.refusing.Store(true)
		for _, subject := range []string{"a", "b", "c"} {
			s.do(books.FailRenewal, s.subscribed(subject, 0))
			s.want(pushed)
		}
		apptest.Want(t, "notices are paused", s.backlog().PausedUntil.IsZero(), false)
		s.Sold("acme", books.Monthly, 1)
		s.Pass(0)
		s.want(pushed)

		s = s.restart(s.as("mail"))
		s.WantAlerts()
		s.refusing.Store(false)
		s = s.restart(s.as("mail", pastDue))
		s.wait(20)
		s.want()
		answer := s.Admin(http.MethodPost, "/v1/pushes", `{"subject":"acme","target":"mail"}`)
		apptest.WantText(t, answer.Body, "only for notices")
	})
}

func TestAlertsAreNotices(t *testing.T) {
	atPolar(t, func(t *testing.T, s shop) {
		s = s.restart(s.as("mail", opened, closed))
		id := s.subscribed("", 0)
		got, open := s.want(opened)[0].Data, s.WantAlerts("no_subject")[0]
		apptest.Want(t, "what it says", got.Alert+got.Code+got.Purchase+got.Remedy, open.ID+open.Code+open.Purchase+open.Remedy)
		s.Assign(id, "acme")
		s.Pass(0)
		apptest.Want(t, "which closed", s.want(closed)[0].Data.Alert, open.ID)

		// This one opens before the target asks, and is first logged after.
		s = s.restart(s.as("mail", pastDue))
		s.Sold("", books.Monthly, 1)
		s.Clock.Advance(time.Minute)
		s = s.restart(s.as("mail", opened, closed))
		s.WantAlerts("no_subject")
		s.want()
	})
}

func TestDeadTargetsDoNotFeedOnTheirOwnAlerts(t *testing.T) {
	atPolar(t, func(t *testing.T, s shop) {
		s = s.restart(s.as("mail", opened, closed), s.as("other", opened, closed))
		s.refusing.Store(true)
		s.subscribed("", 0)
		s.wait(3)
		s.WantAlerts("no_subject", "notices_failing", "notices_failing")
		apptest.Want(t, "the backlog, with the other target's alert", s.backlog().Queued, 2)
		for range 2 {
			s.Pass(8 * day)
			s.wait(5)
		}
		s.WantAlerts("no_subject")
		apptest.Want(t, "the backlog in the end", s.backlog().Queued, 0)
	})
}
