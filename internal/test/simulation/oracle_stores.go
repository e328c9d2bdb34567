package simulation

import (
	"bytes"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// Both stores keep their log for thirty days. A wrong clock can take five of them from Apple's.
const voidsKept, historyKept = 29 * day, 24 * day

func (p purchase) payment() books.Payment {
	payment, _ := books.ByID(p.at.State().Payments, p.ID)
	return payment
}

// truthInStore returns what a store's purchase gives. The stores' clocks have stopped, so an end
// counts only where the store has announced it.
func (r *run) truthInStore(p purchase) holding {
	quantity, stopsAt := p.Items[0].Quantity, p.StopsAt
	if p.OneTime {
		payment := p.payment()
		if payment.Status != books.Paid {
			return holding{}
		}
		// Each refund may have lost a cent to rounding.
		quantity = max(1, quantity-(payment.Refunded()+int64(len(payment.Refunds)))*quantity/payment.Total)
	}
	switch s := p.at.Subscription(p.ID); {
	case s.Scheduled == books.PauseLater:
		stopsAt = time.Time{}
	case s.Status == books.PastDue && (p.at.play == nil || s.Scheduled == books.Cancel):
		stopsAt = s.GraceUntil
	}
	h := r.holdingOf(p, p.Items[0].Key, int(quantity), p.at.soldAt[p.ID])
	h.gives = h.gives && p.InForce && (stopsAt.IsZero() || r.clock.Now().Before(stopsAt))
	return h
}

// withEarlierTokens adds what a subscription was before each change of plan, as far as Paidup was
// told. That gives nothing, but it was a purchase, and so may have ended a trial.
func (r *run) withEarlierTokens(sets [][]holding, p purchase) [][]holding {
	parts := p.parts()
	for _, part := range parts[:len(parts)-1] {
		var was []holding
		for _, h := range r.mayBe(part) {
			was = append(was, holding{plan: h.plan})
		}
		sets = withEach(sets, distinct(was))
	}
	return sets
}

// withinReach reports whether Paidup can learn all of a purchase with no help from the app. No store lists its purchases.
func (r *run) withinReach(p purchase) bool {
	parts := p.parts()
	o, changed := p.at.object(parts[len(parts)-1].ID), p.at.changes[p.ID].at
	is := func(statuses ...string) bool {
		return o.believes(func(b belief) bool { return slices.Contains(statuses, b.status) }) == yes
	}
	switch {
	case p.at.play == nil && r.clock.Now().Sub(changed) < historyKept:
		return o.owner == yes || r.storeTokens[p.at.passed[p.ID]] == yes
	case o.owner != yes:
		return false
	case p.at.play != nil && is(paid, partlyRefunded) && !r.hasOldVoid(p):
		return true
	}
	return !o.delivered.Before(changed) || is("active", inGrace, onHold, "paused", pending)
}

// hasOldVoid reports whether an order has one that Google no longer lists.
func (r *run) hasOldVoid(p purchase) bool {
	payment := p.payment()
	return slices.ContainsFunc(slices.Concat(payment.Refunds, payment.Disputes), func(a books.Adjustment) bool {
		return r.clock.Now().Sub(a.Created) > voidsKept
	})
}

// beyondRepair reports whether Google has stopped showing what Paidup has missed: a void after thirty days,
// or a token sixty days after its end. The oracle then goes by what Paidup was told.
func (r *run) beyondRepair(p purchase) bool {
	switch o := p.at.object(p.ID); {
	case p.at.play == nil:
		return false
	case p.OneTime:
		return !p.InForce && r.hasOldVoid(p) && o.refundsCover(belief{}, o.first.amount) != yes
	}
	return slices.ContainsFunc(p.parts(), func(part purchase) bool { return p.at.object(part.ID).closed })
}

// restorePurchases has the app submit what only it can tell of.
func (r *run) restorePurchases() {
	// A token names only the one before it, so each takes a read of its own.
	readOn := func() {
		for _, p := range r.purchases() {
			for range p.parts()[1:] {
				r.pass(3 * time.Second)
			}
		}
		r.pass(settleAfter + time.Second)
	}
	readOn()
	for _, p := range r.purchases() {
		if !p.at.IsStore() {
			continue
		}
		if r.withinReach(p) {
			r.Counts["purchases within reach at "+p.at.Provider]++
			continue
		}
		r.Counts["purchases that only the app could tell of"]++
		proof, err := p.at.Proof(p.ID)
		r.must(err)
		r.submit(p, p.buyer, proof)
	}
	readOn()
}

// checkSecrets looks for Google's purchase tokens in the log, the answers to submissions and an export.
func (r *run) checkSecrets() {
	for _, a := range r.accounts {
		if a.play == nil || r.Failure != nil {
			continue
		}
		var export bytes.Buffer
		r.must(archive.Export(r.t.Context(), r.paidup.config.Database, app.Masker(), &export))
		for _, secret := range a.secrets() {
			r.Counts["secrets looked for"]++
			if bytes.Contains(r.paidup.log.Bytes(), []byte(secret)) {
				r.failf(Secret, "the log or an answer holds %s", secret)
			}
			if bytes.Contains(export.Bytes(), []byte(secret)) {
				r.failf(Secret, "the export holds %s", secret)
			}
		}
	}
}
