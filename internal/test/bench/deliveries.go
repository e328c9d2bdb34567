package bench

import "time"

// fastestIntake sizes a round's supply of deliveries, in deliveries a second. A
// faster server only ends its turn early.
const fastestIntake = 8000

// deliveries compares intake on an empty database with the floor's and the peer's.
func (r *run) deliveries(e engine) {
	paidup, floor := r.startPaidup("Paidup", e.empty(r), ""), r.startFloor("floor", e.empty(r))
	if e.isPostgres() {
		all := r.interleave("Deliveries, PostgreSQL, 64 connections", r.intake(many), paidup, floor, r.startPeer())
		r.judge("× the peer", all[0].over(all[2]), atLeast(3))
		r.judge("× the floor", all[0].over(all[1]), target{})
		return
	}
	all := r.interleave("Deliveries, SQLite, 64 connections", r.intake(many), paidup, floor)
	r.judge("× the floor", all[0].over(all[1]), atLeast(1.2))
	r.judge("p99, ms", spread{all[0].p99()}, under(100))

	all = r.interleave("Deliveries, SQLite, 1 connection", r.intake(1), paidup, floor)
	r.judge("× the floor", all[0].over(all[1]), atLeast(0.5))
}

// intake makes rounds in which every server is offered the same new deliveries.
func (r *run) intake(connections int) func(time.Duration) turn {
	return func(duration time.Duration) turn {
		return r.deliver(newDeliveries(int(duration.Seconds()*fastestIntake)+1), connections, duration)
	}
}

func (r *run) deliver(deliveries []delivery, connections int, duration time.Duration) turn {
	l := sending(deliveries, connections, duration)
	return func(s *server) (timing, func() error) {
		t := r.apply(l, s)
		return t, func() error { return s.check(deliveries[:len(t.latencies)]) }
	}
}

func sending(deliveries []delivery, connections int, duration time.Duration) load {
	return load{connections: connections, requests: len(deliveries), duration: duration, request: func(i int) []byte { return deliveries[i].request }}
}
