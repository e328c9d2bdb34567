package bench

import (
	"cmp"
	"slices"
	"time"
)

const (
	// backlogRate sizes the outbound row's rounds: so many deliveries for each second of a turn.
	backlogRate = 2000
	// drainLimit leaves the next server a round's deliveries while their signatures hold.
	drainLimit = 4 * time.Minute
)

// outbound compares a Paidup that reads and pushes with one that does neither.
func (r *run) outbound(e engine) {
	o := r.startOutside()
	on, off := r.startPaidup("token and push", e.empty(r), o.settings()), r.startPaidup("neither", e.empty(r), "")
	var acknowledged series
	purchases := 0
	all := r.interleave("Deliveries until drained, "+e.name, func(duration time.Duration) turn {
		deliveries := newDeliveries(int(duration.Seconds()*backlogRate) + 1)
		o.learn(deliveries)
		purchases += len(effectsOf(deliveries).seats)
		take := r.deliver(deliveries, many, drainLimit)
		return func(s *server) (timing, func() error) {
			t, check := take(s)
			if s == off {
				return t, check
			}
			acknowledged.samples = append(acknowledged.samples, sample{timing: t})
			t.elapsed += r.drain(s)
			return t, func() error { return cmp.Or(check(), o.check(deliveries)) }
		}
	}, on, off)
	acknowledged.samples = acknowledged.samples[1:] // the round that warms
	r.judge("× neither, until drained", all[0].over(all[1]), target{})
	r.judge("× neither, until the last 200", acknowledged.over(all[1]), target{})
	r.judge("provider reads for each purchase", spread{float64(o.calls()) / float64(purchases)}, target{})
}

// burst counts the provider reads that one purchase's ten events, within a second, cost.
func (r *run) burst(e engine) {
	o := r.startOutside()
	paidup := r.startPaidup("Paidup", e.empty(r), o.settings())
	var counts []float64
	for range r.Rounds {
		p := newPurchase()
		deliveries := []delivery{p.next(created), p.next(paid)}
		for range 8 {
			deliveries = append(deliveries, p.next(updated))
		}
		o.learn(deliveries)
		before := o.calls()
		l := sending(deliveries, 2, patience)
		l.pace = 100 * time.Millisecond
		r.apply(l, paidup)
		r.drain(paidup)
		r.must(cmp.Or(paidup.check(deliveries), o.check(deliveries)))
		counts = append(counts, float64(o.calls()-before))
	}
	r.printf("\nOne purchase's burst of ten events, %s", e.name)
	r.judge("provider reads, in the worst round", spread{slices.Max(counts)}, atMost(2))
}

// drain waits until every event is finished and every push is sent, and returns how long that took.
func (r *run) drain(s *server) time.Duration {
	start := time.Now()
	r.await("the work to drain", drainLimit, func() bool {
		var busy bool
		r.must(s.db.QueryRow(`SELECT EXISTS (SELECT 1 FROM events WHERE processed_at IS NULL) OR EXISTS (SELECT 1 FROM pushes)`).Scan(&busy))
		return !busy
	})
	return time.Since(start)
}
