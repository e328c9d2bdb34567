package conformance

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

const year = 365 * day

func onPlan(name string, change func(*config.Plan)) apptest.Option {
	return func(w *apptest.World) {
		p := w.Config.Plans[name]
		change(&p)
		w.Config.Plans[name] = p
	}
}

var (
	teamTrial = onPlan("team", func(p *config.Plan) { p.Trial = &config.Trial{Length: 14 * day, Quantity: 5} })
	oneGroup  = func(w *apptest.World) {
		for _, name := range []string{"solo", "team"} {
			onPlan(name, func(p *config.Plan) { p.Group = "tier" })(w)
		}
	}
)

func startTrial(s apptest.Shop, subject, plan string) apptest.Answer {
	return s.Do(s.Request(apptest.AppKey, http.MethodPost, "/v1/subjects/"+subject+"/trials", `{"plan":"`+plan+`"}`))
}

func explained(s apptest.Shop) string {
	return strings.Join(apptest.Get[explain.Explanation](s.World, "/v1/subjects/acme/explanation").Lines(), "\n")
}

func TestATrialGivesWayToAPurchaseInItsGroup(t *testing.T) {
	summed := func(w *apptest.World) { w.Config.Features["seats"] = config.Feature{Type: "limit", Combine: "sum"} }
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		apptest.Want(t, "the start", startTrial(s, "acme", "team").Status, http.StatusCreated)
		s.WantSeats("acme", 5)
		id := s.Bought("acme", books.Monthly, 2)
		s.WantSeats("acme", s.Seats(2))
		apptest.WantText(t, explained(s), "A trial of plan team × 5 began", "has since bought in its group")
		apptest.Want(t, "a repeat", startTrial(s, "acme", "team").Field("code"), "trial_used")

		// Nor does the trial come back when the purchase ends, though it does if that was another's.
		s.Hear(s.Act(books.Cancel, id)...)
		s.Assign(id, "globex")
		s.WantSeats("acme", 5)
		s.Hear(s.Tick(40 * day)...)
		apptest.Want(t, "after a purchase that has ended", startTrial(s, "globex", "team").Field("code"), "trial_used")
	}, teamTrial, summed)
}

func TestAnOldPurchaseThatIsFoundEndsATrial(t *testing.T) {
	eachShop(t, func(_ *testing.T, s apptest.Shop) {
		id, _ := s.Sell(books.One("acme", books.Solo, 1))
		s.Act(books.Cancel, id)
		ended := s.Tick(40 * day)
		startTrial(s, "acme", "team")
		s.WantSeats("acme", 5)
		s.Hear(ended...)
		s.WantSeats("acme", 0)
	}, teamTrial, oneGroup)
}

func TestATrialLeavesAnotherGroupsPlanAlone(t *testing.T) {
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		s.Bought("acme", books.Solo, 1)
		apptest.Want(t, "the start", startTrial(s, "acme", "team").Status, http.StatusCreated)
		apptest.Want(t, "plans", fmt.Sprint(s.Entitlements("acme").Plans), "[solo team]")
		s.Pass(14 * day)
		apptest.Want(t, "plans", fmt.Sprint(s.Entitlements("acme").Plans), "[solo]")
		s.WantAlerts()
	}, teamTrial)
}

func TestAPaymentThatNeverCameUsesUpNoTrial(t *testing.T) {
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		sale := books.One("acme", books.Lifetime, 1)
		sale.Delayed = true
		id, err := s.Account.Sell(sale)
		if err != nil {
			return
		}
		if s.Account.Setup().IsStore() {
			// It sends nothing until the payment has come.
			s.Submit("acme", s.Proof(id))
		}
		s.Flush()
		s.Settle()
		apptest.Want(t, "purchases", len(s.Subject("acme").Purchases), 1)
		apptest.Want(t, "the start", startTrial(s, "acme", "team").Status, http.StatusCreated)
		s.WantSeats("acme", 5)
	}, teamTrial, apptest.WithToken)
}

func TestAGroupGuardsSellingAndNeverAccess(t *testing.T) {
	eachSeller(t, func(t *testing.T, s apptest.Shop) {
		s = s.Restart(oneGroup, teamTrial)
		startTrial(s, "trying", "team")
		apptest.Want(t, "a checkout during a trial", mint(s, "trying", "monthly").Status, http.StatusCreated)

		s.Sold("acme", books.Solo, 1)
		apptest.WantText(t, mint(s, "acme", "monthly").Body, "already_subscribed", "has plan solo", "PATCH /v1/subjects/{subject}/subscription")
		id, _ := s.Sold("acme", books.Monthly, 3)
		apptest.Want(t, "plans", fmt.Sprint(s.Entitlements("acme").Plans), "[solo team]")
		apptest.WantText(t, s.WantAlerts("paying_twice")[0].Message, "pays for group tier more than once")
		s.Send(s.Act(books.Cancel, id)...)
		s.WantAlerts()
	})
}

func TestAnAddOnAddsToThePlanAndThenStops(t *testing.T) {
	addOn := func(w *apptest.World) {
		name := w.Accounts[0].Name
		w.Config.Plans["more"] = config.Plan{
			AddOn: true, Features: map[string]config.Value{"projects": config.Limit(10)},
			Products: map[string]config.Offers{name: {"monthly": w.Config.Plans["team"].Products[name]["monthly"]}},
		}
		delete(w.Config.Plans["team"].Products[name], "monthly")
	}
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		holds := func(want string) {
			t.Helper()
			e := s.Entitlements("acme")
			apptest.Want(t, "plans and projects", fmt.Sprint(e.Plans, *e.Features["projects"].Limit), want)
		}
		more := s.Bought("acme", books.Monthly, 2)
		added := 10 * s.Seats(2)
		holds(fmt.Sprint("[free more] ", 3+added))
		apptest.WantText(t, explained(s), fmt.Sprintf("projects: %d. From the default plan, free. On top of that: %d from add-on more", 3+added, added))
		s.Bought("acme", books.Solo, 1)
		holds(fmt.Sprint("[more solo] ", 10+added))
		s.WantAlerts()
		s.Hear(s.Act(books.Cancel, more)...)
		s.Hear(s.Tick(40 * day)...)
		holds("[solo] 10")
	}, addOn, oneGroup)
}

func TestOnePersonPaysForTwoSubjects(t *testing.T) {
	eachSeller(t, func(t *testing.T, s apptest.Shop) {
		for _, subject := range []string{"acme", "globex"} {
			_, err := s.Account.Pay(mint(s, subject, "monthly").Field("id"), books.Buyer{Email: "kim@example.com"})
			s.Must(err)
		}
		s.Flush()
		s.Settle()
		for _, subject := range []string{"acme", "globex"} {
			s.WantSeats(subject, 5)
			apptest.Want(t, "purchases of "+subject, len(s.Subject(subject).Purchases), 1)
		}
		s.WantAlerts()
	})
}

func TestAFeatureThatLastsShowsItsEndUntilARefund(t *testing.T) {
	updates := func(w *apptest.World) {
		w.Config.Features["updates"] = config.Feature{Type: "switch"}
		onPlan("team", func(p *config.Plan) {
			p.Features["updates"], p.FeaturesLast = config.On(), map[string]time.Duration{"updates": year}
		})(w)
	}
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		holds := func(when string, pro, updates bool, until time.Time) {
			t.Helper()
			s.Settle()
			e := s.Entitlements("acme")
			apptest.Want(t, when, fmt.Sprint(e.Has("pro"), e.Features["pro"].Until, e.Has("updates"), e.Features["updates"].Until), fmt.Sprint(pro, time.Time{}, updates, until))
		}
		order := s.Bought("acme", books.Lifetime, 1)
		end := apptest.Start.Add(year)
		holds("at first", true, true, end)
		s.Pass(year + 30*day)
		holds("after 13 months", true, false, end)
		apptest.WantText(t, explained(s), "It gave updates only until 2 November 2027", "It lasted until 2 November 2027")

		subscription := s.Bought("acme", books.Monthly, 1)
		holds("beside a subscription", true, true, time.Time{})
		s.Hear(s.Act(books.Cancel, subscription)...)
		s.Hear(s.Tick(40 * day)...)
		holds("after it", true, false, end)
		s.Hear(s.Act(books.Refund, order)...)
		holds("after a refund", false, false, time.Time{})
	}, updates, apptest.WithToken)
}

func TestPurchasesOfAPlanThatLastsRunEndToEnd(t *testing.T) {
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		until := func() time.Duration {
			s.Settle()
			return s.Entitlements("acme").Features["pro"].Until.Sub(apptest.Start)
		}
		first, early := s.Sell(books.One("acme", books.Lifetime, s.Seats(3)))
		s.Clock.Advance(10 * day)
		// The second arrives first.
		s.Bought("acme", books.Lifetime, 8)
		apptest.Want(t, "with the second alone", until(), year+10*day)
		s.Hear(early...)
		apptest.Want(t, "with both", until(), 2*year)
		s.WantSeats("acme", s.Seats(3))
		apptest.Want(t, "the next end", s.Subject("acme").Next.At, apptest.Start.Add(2*year))
		apptest.WantText(t, explained(s), "a later purchase goes on from there", "its time begins when an earlier purchase's runs out",
			"pro from on until 12 November 2027 at 09:00 UTC to on until 1 November 2028 at 09:00 UTC")
		s.WantAlerts()

		s.Pass(year)
		s.WantSeats("acme", s.Seats(8))
		s.Hear(s.Act(books.Refund, first)...)
		apptest.Want(t, "after the first's refund", until(), year+10*day)
		s.WantSeats("acme", 0)
		apptest.Want(t, "why", s.Subject("acme").Purchases[0].Reason, "term_over")
	}, onPlan("team", func(p *config.Plan) { p.Lasts = year }), apptest.WithToken)
}

func TestASubjectHasOneTrialInAGroup(t *testing.T) {
	soloTrial := onPlan("solo", func(p *config.Plan) { p.Trial = &config.Trial{Length: day} })
	apptest.OnBoth(t, fakes.All[0], func(t *testing.T, s apptest.Shop) {
		var statuses, ends sync.Map
		var all sync.WaitGroup
		for i := range 20 {
			all.Go(func() {
				a := startTrial(s, "acme", "team")
				_, again := statuses.LoadOrStore(a.Status, i)
				ends.Store(a.Field("ends_at"), true)
				if a.Status != http.StatusOK && (a.Status != http.StatusCreated || again) {
					t.Errorf("got %d %s", a.Status, a.Body)
				}
			})
		}
		all.Wait()
		for end := range ends.Range {
			apptest.Want(t, "the end", end, "2026-11-16T09:00:00Z")
		}
		trials := s.Subject("acme").Grants
		apptest.Want(t, "trials", len(trials), 1)
		apptest.Want(t, "another of the group", startTrial(s, "acme", "solo").Field("code"), "trial_used")
		s.Pass(14 * day)
		s.WantSeats("acme", 0)
		for plan, code := range map[string]string{"team": "trial_used", "solo": "trial_used", "free": "no_trial", "taem": "invalid_request"} {
			apptest.Want(t, plan, startTrial(s, "acme", plan).Field("code"), code)
		}

		over := s.Clock.Now()
		s.Pass(time.Hour)
		move := func(until string) apptest.Answer {
			return s.Admin(http.MethodPatch, "/v1/grants/"+trials[0].ID, `{"reason":"needs a week","until":`+until+`}`)
		}
		apptest.WantText(t, move(`null`).Body, "a trial needs an end")
		apptest.WantText(t, move(`"2026-11-01T00:00:00Z"`).Body, "that end has passed")
		apptest.Want(t, "moved", move(`"2026-11-23T00:00:00Z"`).Field("state"), "active")
		s.WantSeats("acme", 5)
		apptest.Want(t, "a repeat", startTrial(s, "acme", "team").Field("ends_at"), "2026-11-23T00:00:00Z")
		apptest.WantText(t, explained(s), "The application, as", "moved the end of grant gr_1, of plan team × 5, to 23 November 2026")
		then := apptest.Get[explain.Explanation](s.World, "/v1/subjects/acme/explanation?at="+over.Add(time.Minute).Format(time.RFC3339))
		apptest.Want(t, "plans before the move", fmt.Sprint(then.Plans), "[free]")
		s.Admin(http.MethodPost, "/v1/grants/"+trials[0].ID+"/revoke", "")
		apptest.Want(t, "once revoked", move(`"2026-12-23T00:00:00Z"`).Field("code"), "grant_revoked")
	}, teamTrial, soloTrial, oneGroup)
}
