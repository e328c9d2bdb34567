package simulation

import (
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// stayPastDue has a monthly subscription fail its renewal, unless it has, and the next one too.
func (r *mixedRun) stayPastDue() bool {
	i := slices.IndexFunc(r.purchases, func(p *purchase) bool {
		return r.can(p.at, books.FailAgain) && p.now().inForce && !p.oneTime && p.now().product != books.Yearly.Key && p.now().stopsAt.IsZero()
	})
	if i < 0 || r.Grace == 0 {
		return false
	}
	p := r.purchases[i]
	if p.now().pastDueAt.IsZero() {
		// It is refused where the card is declined already.
		_ = p.at.Do(books.Action{Verb: books.Decline, Purchase: p.id})
		r.pass(31 * day)
	}
	r.pass(31 * day)
	r.nextSecond()
	return r.did(p.at.Do(books.Action{Verb: books.FailAgain, Purchase: p.id}), "%s: %s", books.FailAgain, p.id)
}

// graceOver reports whether Paidup may, and must, hold the grace of one of a purchase's
// states to be over. Most providers do not date a failure, so it may begin as late as
// Paidup heard of it.
func (r *mixedRun) graceOver(p *purchase, i int) (may, must bool) {
	began, now := p.states[i].pastDueAt, r.clock.Now()
	if r.Grace == 0 || began.IsZero() {
		return false, false
	}
	// Some versions are whole seconds.
	may = !now.Before(began.Truncate(time.Second).Add(r.Grace))
	for j, s := range p.states[:i+1] {
		if s.pastDueAt.Equal(began) {
			must = must || !s.heardAt.IsZero() && !now.Before(s.heardAt.Add(r.Grace))
		} else if !s.pastDueAt.IsZero() && p.states[j+1].pastDueAt.IsZero() && p.states[j+1].heardAt.IsZero() {
			// An earlier spell's end is untold. A read finds its payment, unless a refund hides that.
			may = may || !r.Token || p.paymentRefunded
		}
	}
	return may, must
}
