package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// addOn is what the full catalog sells as one. It has seats at every provider, and a
// change of plan takes a subscription into the group and out of it.
var addOn = books.Yearly

// configureCatalog makes the full catalog out of the plain one, if the climate says so.
func (r *run) configureCatalog(cfg *config.Config) {
	if !r.Full {
		return
	}
	solo, team := cfg.Plans["solo"], cfg.Plans["team"]
	solo.Group, solo.Trial = "tier", &config.Trial{Length: trialLength}
	team.Group, team.Trial, team.Lasts = "tier", &config.Trial{Length: trialLength, Quantity: trialSeats}, r.Lasts
	if r.SeatsLast != 0 {
		team.FeaturesLast = map[string]time.Duration{"seats": r.SeatsLast}
	}
	extra := config.Plan{
		AddOn: true, Features: map[string]config.Value{"projects": config.Limit(10), "seats": config.Quantity()}, Products: map[string]config.Offers{},
	}
	for _, a := range r.accounts {
		delete(team.Products[a.Provider], "yearly")
		extra.Products[a.Provider] = config.Offers{"yearly": {a.Products[addOn.Key]}}
	}
	cfg.Plans["solo"], cfg.Plans["team"], cfg.Plans["extra"] = solo, team, extra
}

func (r *run) planOf(product string) string {
	switch {
	case product == unplanned.Key:
		return ""
	case product == books.Solo.Key:
		return "solo"
	case product == addOn.Key && r.Full:
		return "extra"
	case product == books.Lifetime.Key && r.Packs:
		return "pack"
	}
	return "team"
}

// seatsTerm is how long a one-time purchase gives its seats, or zero for good.
func (c climate) seatsTerm() time.Duration { return cmp.Or(c.SeatsLast, c.Lasts) }

// A holding is a purchase that was paid for, as a judge sees it. The zero one is none.
type holding struct {
	plan     string
	quantity int
	// gives is false once it has ended or was taken back.
	gives bool
	// paidAt and name are set for a one-time purchase. The name orders those of one second.
	paidAt time.Time
	name   string
	// since is when it began or was paid, as finely as its provider says.
	since time.Time
	// ends leaves out the term of a one-time purchase, which depends on the others.
	ends ending
}

func (r *run) holdingOf(p purchase, product string, quantity int, since time.Time) holding {
	h := holding{plan: r.planOf(product), quantity: quantity, gives: true, since: since}
	if h.plan == "" {
		return holding{}
	}
	if p.OneTime {
		h.paidAt, h.name = since.Truncate(time.Second), p.name()
	}
	return h
}

func boughtInGroup(held []holding) bool {
	return slices.ContainsFunc(held, func(h holding) bool { return h.plan == "solo" || h.plan == "team" })
}

// giving returns those of some purchases that give anything, with the subject's trial if that does.
func (r *run) giving(subject string, held []holding) []holding {
	if t := r.trials[subject]; r.clock.Now().Before(t.EndsAt) {
		r.countIf(boughtInGroup(held), "trials cut short by a purchase")
		if boughtInGroup(held) {
			t.cutShort = true
			r.trials[subject] = t
		} else {
			held = append(slices.Clip(held), holding{
				plan: t.Plan, quantity: trialSeats, gives: true, since: t.EndsAt.Add(-trialLength), ends: ending{t.EndsAt, t.EndsAt},
			})
		}
	}
	held = slices.DeleteFunc(slices.Clone(held), func(h holding) bool { return !h.gives })
	slices.SortFunc(held, func(a, b holding) int { return cmp.Or(a.paidAt.Compare(b.paidAt), cmp.Compare(a.name, b.name)) })
	return held
}

// accessBy is docs/guides/plans.md: what a subject has now by some purchases, and by its trial.
func (r *run) accessBy(subject string, held []holding) access {
	a, added, endless := nothingHeld, 0, false
	var planEnd, seatsEnd time.Time
	for _, h := range r.giving(subject, held) {
		endless = endless || h.plan != "solo" && h.paidAt.IsZero()
		switch h.plan {
		case "extra":
			added += h.quantity
		case "pack":
			a.Pack = r.inTerm(h, r.PackLasts, new(time.Time)) || a.Pack
		case "solo":
			a.Solo, a.Projects = true, max(a.Projects, r.operator.inForce.solo)
			if r.Licensed {
				a.Seats = max(a.Seats, soloDevices)
			}
		default:
			if r.inTerm(h, r.Lasts, &planEnd) {
				a.Team, a.Projects = true, max(a.Projects, r.operator.inForce.team)
			}
			if r.inTerm(h, r.seatsTerm(), &seatsEnd) {
				a.Seats = max(a.Seats, h.quantity)
			}
		}
	}
	a.Pro, a.Extra = a.Solo || a.Team, added > 0
	a.Free, a.Projects, a.Seats = !a.Pro, min(a.Projects+10*added, unlimited), a.Seats+added
	if !endless {
		a.SeatsUntil = seatsEnd.UTC()
	}
	r.countIf(a.Pro && a.Extra, "add-ons on top of a plan")
	return a
}

// inTerm lays a purchase's term after the end of the last, moves that end, and reports
// whether the term runs now. What has no term always runs.
func (r *run) inTerm(h holding, length time.Duration, end *time.Time) bool {
	if length == 0 || h.paidAt.IsZero() {
		return true
	}
	waits := r.clock.Now().Before(*end)
	*end = latest(*end, h.paidAt).Add(length)
	over := !r.clock.Now().Before(*end)
	r.countIf(waits, "terms that wait for another")
	r.countIf(over, "terms that are over")
	return !waits && !over
}
