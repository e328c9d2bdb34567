package push_test

import (
	"fmt"
	"maps"
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func withTrial(length time.Duration) apptest.Option {
	return func(w *apptest.World) {
		team := w.Config.Plans["team"]
		team.Trial = &config.Trial{Length: length}
		w.Config.Plans = maps.Clone(w.Config.Plans)
		w.Config.Plans["team"] = team
	}
}

func (s shop) startTrial(subject string) (grant string) {
	s.T.Helper()
	answer := s.Admin(http.MethodPost, "/v1/subjects/"+subject+"/trials", `{"plan":"team"}`)
	apptest.Want(s.T, "starting a trial", answer.Status, http.StatusCreated)
	return s.Subject(subject).Grants[0].ID
}

func TestAProvidersTrialEndsInThreeDays(t *testing.T) {
	atEach(t, func(t *testing.T, s shop) {
		id := s.subscribed("acme", 14*day)
		end := s.Subject("acme").Purchases[0].PeriodEnd
		s.do(books.Cancel, s.subscribed("globex", 14*day))
		s.want(cancelled)
		s.do(books.Renew, s.subscribed("initech", 14*day))

		s.Pass(end.Sub(s.Clock.Now()) - 3*day - time.Second)
		s.want()
		s.Pass(time.Hour)
		got := s.want(ending)[0].Data
		apptest.Want(t, "what it says", fmt.Sprint(got.Subject, got.Plan, got.EndsAt), fmt.Sprint("acme", "team", end))

		s.do(books.Cancel, id)
		s.do(books.Uncancel, id)
		s.want(cancelled)
	})
}

func TestATrialWithNoProviderEndsInThreeDays(t *testing.T) {
	atPolar(t, func(t *testing.T, s shop) {
		move := func(grant string, days time.Duration) {
			body := fmt.Sprintf(`{"until":%q,"reason":"asked"}`, apptest.Start.Add(days*day).Format(time.RFC3339))
			apptest.Want(t, "moving an end", s.Admin(http.MethodPatch, "/v1/grants/"+grant, body).Status, http.StatusOK)
		}
		acme := s.startTrial("acme")
		move(s.startTrial("extended"), 20)
		apptest.Want(t, "revoking", s.Admin(http.MethodPost, "/v1/grants/"+s.startTrial("revoked")+"/revoke", `{}`).Status, http.StatusOK)
		s.startTrial("bought")
		s.subscribed("bought", 0)
		apptest.WantText(t, s.acmeExplained(), "trial.ending of "+acme+", to mail: planned for")
		apptest.Want(t, "planned for a buyer", len(s.explanation("bought").Notices), 0)

		s.Pass(11 * day)
		got := s.want(ending)[0].Data
		apptest.Want(t, "what it says", fmt.Sprint(got.Subject, got.Plan, got.EndsAt), fmt.Sprint("acme", "team", apptest.Start.Add(14*day)))
		// Another grant has the trial looked at again.
		s.Admin(http.MethodPost, "/v1/grants", `{"subject":"acme","plan":"solo","reason":"a gift"}`)
		s.Pass(0)
		s.want()

		move(acme, 30)
		s.Pass(6 * day)
		apptest.Want(t, "whose", s.want(ending)[0].Data.Subject, "extended")
		s.Pass(10 * day)
		apptest.Want(t, "whose", s.want(ending)[0].Data.Subject, "acme")
	}, withTrial(14*day))
}

func TestAShortTrialIsEndingAtOnce(t *testing.T) {
	atPolar(t, func(_ *testing.T, s shop) {
		s.startTrial("acme")
		s.subscribed("globex", 2*day)
		s.want(ending, ending)
	}, withTrial(2*day))
}

func TestNoticesFollowMovedTime(t *testing.T) {
	atPolar(t, func(t *testing.T, s shop) {
		s.startTrial("acme")
		_, err := s.App.DB.MoveTime(t.Context(), 12*day, func([]store.Revision) error { return nil })
		s.Must(err)
		s.Pass(0)
		apptest.Want(t, "its time", s.want(ending)[0].Timestamp, apptest.Start.Add(11*day))
	}, withTrial(14*day))
}
