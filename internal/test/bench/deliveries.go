package bench

import (
	"time"

	"github.com/paidup-dev/paidup/internal/test/releasetest"
)

// fastestIntake sizes a round's supply of deliveries, in deliveries a second. A
// faster server only ends its turn early.
const fastestIntake = 8000

// deliveries compares intake on an empty database with that of the floor, the first
// release and the peer.
func (r *run) deliveries(e engine) {
	servers := []*server{r.startPaidup("Paidup", e.empty(r), ""), r.startFloor("floor", e.empty(r))}
	if program := r.buildCommit(releasetest.First); program != "" {
		servers = append(servers, r.startRelease(program, "first release", e.empty(r), configuration))
	}
	compare := func(title string, connections int, targets map[string]target) series {
		all := r.interleave("Deliveries, "+e.name+", "+title, r.intake(connections), servers...)
		for _, other := range all[1:] {
			r.judge("× the "+other.name, all[0].over(other), targets[other.name])
		}
		return all[0]
	}
	if e.isPostgres() {
		servers = append(servers, r.startPeer())
		compare("64 connections", many, map[string]target{"peer": atLeast(3)})
		return
	}
	paidup := compare("64 connections", many, map[string]target{"first release": atLeast(1.5)})
	r.judge("p99, ms", spread{paidup.p99()}, under(100))
	compare("1 connection", 1, map[string]target{"first release": atLeast(1.2)})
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
