package simulation

import (
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// A holding is what a purchase truly gives at one time. The zero one gives nothing.
type holding struct {
	inForce  bool
	product  string
	quantity int
	stopsAt  time.Time
	// pastDueAt and the end of the unpaid period are set while it is past due.
	pastDueAt, unpaidUntil time.Time
}

func (h holding) addTo(a access, now time.Time) access {
	if h.inForce && (h.stopsAt.IsZero() || now.Before(h.stopsAt)) {
		return a.with(h.product, h.quantity)
	}
	return a
}

// A state is a holding, and the letters that tell of the change to it.
type state struct {
	holding
	letters []*letter
	// untold marks a change that its letters, if it has any, do not settle.
	untold bool
	// heardAt is when the witness first found its letters finished.
	heardAt time.Time
}

// A purchase is the mixed witness's record of one. This witness reads no provider's
// words, so it holds Paidup to less: a state that the purchase has really been in,
// and none from before one whose letters Paidup has finished.
type purchase struct {
	at          *account
	id, subject string
	oneTime     bool
	// states begins with the nothing before the sale, and known is the place of the
	// earliest that Paidup may still believe.
	states []state
	known  int
	// last is the verb just done to it, until its state is noted.
	last books.Verb
	// refundFailed is set once a refund has failed, whose old events may still come.
	refundFailed bool
	// paymentRefunded is set once a subscription's payment was.
	paymentRefunded bool
	// minted marks one that only its checkout's reference gives a subject.
	minted bool
}

func (p *purchase) now() holding { return p.states[len(p.states)-1].holding }

// A payment is money taken, and due marks one that Paidup surely heard of in time for a receipt.
type payment struct {
	key     string
	at      time.Time
	letters []*letter
	due     bool
}

// noteTruth records what has changed at an account, with the letters that it sent.
func (r *mixedRun) noteTruth(a *account, letters []*letter) {
	for _, truth := range a.Purchases() {
		i := slices.IndexFunc(r.purchases, func(p *purchase) bool { return p.at == a && p.id == truth.ID && p.oneTime == truth.OneTime })
		if i < 0 {
			i = len(r.purchases)
			r.purchases = append(r.purchases, &purchase{at: a, id: truth.ID, subject: truth.Subject, oneTime: truth.OneTime, states: []state{{}}})
		}
		p, item := r.purchases[i], truth.Items[0]
		h := holding{inForce: truth.InForce, product: item.Key, quantity: int(item.Quantity), stopsAt: truth.StopsAt.UTC()}
		if !truth.PastDueAt.IsZero() {
			h.pastDueAt, h.unpaidUntil = truth.PastDueAt.UTC(), truth.PeriodEnd.UTC()
		}
		p.paymentRefunded = p.paymentRefunded || p.last == books.RefundPayment
		// An order is the sum of its changes, those that leave its holding alone included.
		if h != p.now() || p.oneTime && p.last != "" {
			p.refundFailed = p.refundFailed || p.last == books.FailRefund
			untold := len(letters) == 0 || slices.Contains(a.setup.Unannounced, p.last) || p.last == books.FailRefund
			p.states = append(p.states, state{holding: h, letters: letters, untold: untold})
			r.tracef("      %s of %s is %s×%d, in force: %t, stops: %v", p.id, p.subject, h.product, h.quantity, h.inForce, h.stopsAt)
		}
		p.last = ""
	}
	for _, id := range a.Charged() {
		key := "receipt:" + id + ":" + a.setup.Provider
		if !slices.ContainsFunc(r.payments, func(p *payment) bool { return p.key == key }) {
			r.payments = append(r.payments, &payment{key: key, at: r.clock.Now(), letters: letters})
		}
	}
}

func (r *mixedRun) allFinished(letters []*letter) bool {
	return !slices.ContainsFunc(letters, func(l *letter) bool {
		l.finished = l.finished || l.applied && r.stored(l).finished()
		return !l.finished
	})
}

// learn moves known up to what Paidup has finished. A subscription's letters tell
// all of it, while an order's tell only what changed.
func (r *mixedRun) learn(p *purchase) {
	for i := p.known + 1; i < len(p.states); i++ {
		if s := p.states[i]; !s.untold && r.allFinished(s.letters) {
			p.known, p.states[i].heardAt = i, r.clock.Now()
		} else if p.oneTime {
			return
		}
	}
}

func (r *mixedRun) witnessEvent(*letter) { r.unchecked = slices.Clone(r.subjects) }

func (r *mixedRun) witnessAnswer(string, []byte, shownCopy) { r.unchecked = slices.Clone(r.subjects) }

func (r *mixedRun) allowed(subject string) []access {
	for _, p := range r.payments {
		p.due = p.due || len(p.letters) > 0 && r.clock.Now().Sub(p.at) < day && r.allFinished(p.letters)
	}
	answers, providers := []access{nothingHeld}, map[*account]bool{}
	for _, p := range r.purchases {
		if p.subject != subject {
			continue
		}
		r.learn(p)
		var next []access
		for _, a := range answers {
			for i := p.known; i < len(p.states); i++ {
				may, must := r.graceOver(p, i)
				if may {
					next = append(next, a)
				}
				if !must {
					next = append(next, p.states[i].addTo(a, r.clock.Now()))
				}
			}
			// Only the sale's own letters need carry the reference.
			if p.refundFailed || p.minted && len(p.states) > 1 && !r.allFinished(p.states[1].letters) {
				next = append(next, a)
			}
		}
		answers = distinct(next)
		if p.now().inForce {
			providers[p.at] = true
		}
	}
	r.countIf(len(providers) > 1, "answers checked for a subject with two providers")
	return answers
}

func (r *mixedRun) oracle(subject string) access {
	a := nothingHeld
	for _, p := range r.purchases {
		pastDueAt := p.now().pastDueAt
		if p.subject == subject && (r.Grace == 0 || pastDueAt.IsZero() || r.clock.Now().Before(pastDueAt.Add(r.Grace))) {
			a = p.now().addTo(a, r.clock.Now())
		}
	}
	return a
}

func (r *mixedRun) checkSettled(time.Time) { r.observeAll(Settled) }

func (r *mixedRun) checkReceipts() {
	sent := map[string]int{}
	for _, m := range r.outside.resend.Sent() {
		sent[m.ID]++
	}
	for _, p := range r.payments {
		if n := sent[p.key]; n > 1 || n == 0 && p.due {
			r.failf(Mailed, "%s was sent %d times", p.key, n)
		}
		r.Counts["receipts"] += sent[p.key]
		delete(sent, p.key)
	}
	if len(sent) > 0 {
		r.failf(Mailed, "receipts were sent for what took no money: %v", sent)
	}
}
