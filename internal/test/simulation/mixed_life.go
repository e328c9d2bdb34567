package simulation

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// mixedActions are what buyers, banks and the seller do at any provider.
var mixedActions = []move[*mixedRun]{
	sells("subscribe", 3, books.Subscribe, books.Sale{}),
	sells("start a trial", 1, books.Subscribe, books.Sale{Trial: 7 * day}),
	sells("buy for life", 3, books.Buy, books.Sale{}),
	sells("buy by a delayed payment", 2, books.Buy, books.Sale{Delayed: true}),
	{name: "reach a period's end", weight: 5, do: (*mixedRun).reachPeriodEnd},
	{name: string(books.FailAgain), weight: 2, do: (*mixedRun).stayPastDue},
	{name: "sell through a checkout that a restore forgets", weight: 2, needsToken: true, do: (*mixedRun).sellAndRestore},

	does(books.ChangeSeats, 4), does(books.ChangePlan, 1), does(books.Decline, 3), does(books.Recover, 6), does(books.GiveUp, 3),
	does(books.Cancel, 2), does(books.Uncancel, 3), does(books.Revoke, 1), does(books.PauseNow, 2), does(books.PauseLater, 1),
	does(books.Resume, 4), does(books.RefundPayment, 1),

	does(books.Clear, 6), does(books.Bounce, 4), does(books.RefundHalf, 2), does(books.RefundRest, 2), does(books.FailRefund, 2),
	does(books.OpenDispute, 3), does(books.WinDispute, 2), does(books.LoseDispute, 5), does(books.ReverseDispute, 5),
}

var mixedFaults = []move[*mixedRun]{
	{name: "break the database", weight: 3, do: (*mixedRun).breakDatabase},
	{name: "restart", weight: 1, do: (*mixedRun).restart},
	{name: "date a copy far ahead", weight: 2, do: (*mixedRun).misdate},
	{name: "lag the API", weight: 2, needsToken: true, do: (*mixedRun).lagAPI},
	{name: "fail some API calls", weight: 2, needsToken: true, do: (*mixedRun).failSomeCalls},
	{name: "take the API down", weight: 2, needsToken: true, do: (*mixedRun).takeAPIDown},
	{name: "reconcile", weight: 2, needsToken: true, do: (*mixedRun).reconcile},
	{name: "calm down", weight: 2, needsToken: true, do: (*mixedRun).calm},
}

// can reports whether something can happen at an account, and Paidup can learn of it.
func (r *mixedRun) can(a *account, verb books.Verb) bool {
	untold := slices.Contains(a.setup.Unannounced, verb) || slices.Contains(a.setup.NeedsReads, verb)
	return slices.Contains(a.setup.Verbs, verb) && (r.Token || !untold)
}

// nextSecond keeps an action a second apart from the last, and from a renewal that fell due
// meanwhile. That is as fine as some providers' versions are.
func (r *mixedRun) nextSecond() {
	for moved, sent := false, 0; !moved || sent != r.post.sent; moved = true {
		sent = r.post.sent
		r.moveTo(r.clock.Now().Truncate(time.Second).Add(2 * time.Second))
	}
}

func sells(name string, weight int, verb books.Verb, sale books.Sale) move[*mixedRun] {
	return move[*mixedRun]{name: name, weight: weight, do: func(r *mixedRun) bool {
		a, sale := pick(r.run, r.accounts...), sale
		sale.Subject = pick(r.run, r.subjects...)
		if !r.can(a, verb) || r.holds(a, sale.Subject) {
			return false
		}
		item := books.Item{Product: books.Lifetime, Quantity: r.seats()}
		if verb == books.Subscribe {
			item.Product = pick(r.run, books.Monthly, books.Monthly, books.Monthly, books.Yearly, books.Solo)
		}
		if sale.Trial > 0 && a.setup.TrialsLackQuantity {
			item.Quantity = 1
		}
		sale.Items = []books.Item{item}
		r.nextSecond()
		id, err := a.Sell(sale)
		return r.did(err, "%s at %s: %s is %s's", name, a.setup.Provider, id, sale.Subject)
	}}
}

// holds keeps a subject to one purchase at each provider, so that few hide what happens to another.
func (r *mixedRun) holds(a *account, subject string) bool {
	return slices.ContainsFunc(r.purchases, func(p *purchase) bool { return p.at == a && p.subject == subject && p.now().inForce })
}

func does(verb books.Verb, weight int) move[*mixedRun] {
	return move[*mixedRun]{name: string(verb), weight: weight, do: func(r *mixedRun) bool {
		return slices.ContainsFunc(shuffled(r.run, r.purchases), func(p *purchase) bool {
			if !r.can(p.at, verb) || p.oneTime != slices.Contains(books.OrderVerbs, verb) {
				return false
			}
			r.nextSecond()
			err := p.at.Do(books.Action{Verb: verb, Purchase: p.id, Quantity: r.seats(), Product: pick(r.run, books.Monthly, books.Yearly, books.Solo)})
			if err == nil {
				p.last = verb
			}
			return r.did(err, "%s: %s", verb, p.id)
		})
	}}
}

func (r *mixedRun) seats() int64 { return 1 + r.random.Int64N(20) }

// did reports whether a provider accepted an action, and traces it if so.
func (r *mixedRun) did(err error, format string, args ...any) bool {
	if errors.Is(err, books.ErrRefused) {
		return false
	}
	r.must(err)
	r.tracef("PROVIDER "+format, args...)
	return true
}

// reachPeriodEnd waits for the first that is at most a month away.
func (r *mixedRun) reachPeriodEnd() bool {
	wait := 32 * day
	for _, a := range r.accounts {
		for _, p := range a.Purchases() {
			if left := p.PeriodEnd.Sub(r.clock.Now()); p.InForce && left > time.Minute {
				wait = min(wait, left)
			}
		}
	}
	if wait == 32*day {
		return false
	}
	end := r.clock.Now().Add(wait)
	r.pass(wait - time.Minute)
	r.moveTo(end)
	return true
}

func (r *mixedRun) lagAPI() bool {
	a, lag := pick(r.run, r.accounts...), r.within(settleAfter)
	// Where a read's version is the time that it began, the provider promises fresh answers.
	if a.setup.Unversioned {
		return false
	}
	r.tracef("FAULT the API of %s lags by %v", a.setup.Provider, lag)
	a.SetLag(lag)
	return true
}

// failing picks an account, and the status with which it will fail.
func (r *mixedRun) failing() *account {
	a := pick(r.run, r.accounts...)
	a.status = pick(r.run, http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusTooManyRequests, http.StatusUnauthorized)
	return a
}

func (r *mixedRun) failSomeCalls() bool {
	a := r.failing()
	a.failures = 1 + r.random.IntN(5)
	r.tracef("FAULT the next %d calls to %s get %d", a.failures, a.setup.Provider, a.status)
	return true
}

func (r *mixedRun) takeAPIDown() bool {
	a := r.failing()
	a.down = true
	r.tracef("FAULT all calls to %s get %d", a.setup.Provider, a.status)
	r.after(r.within(pick(r.run, 10*time.Minute, 3*time.Hour, 40*day)), func() {
		r.tracef("the API of %s is back", a.setup.Provider)
		a.down = false
	})
	return true
}
