package bench

import (
	"bytes"
	"fmt"
	"sync"
	"time"
)

const (
	// fastestReads sizes a round's supply of reads, as fastestIntake does of deliveries.
	fastestReads = 100_000
	// readPace is that of the reads beside an intake: 500 a second leave it nearly all of the machine.
	readPace = 2 * time.Millisecond
)

// large measures reads and intake on a large database, and on one a tenth its size.
func (r *run) large(e engine) {
	full, tenth := newStock(r.Purchases), newStock(r.Purchases/10)
	empty := r.startFloor("empty handler", e.empty(r))
	large, small := r.startStocked("Paidup", e, full), r.startStocked("Paidup, a tenth", e, tenth)
	setting := fmt.Sprintf(", %s, %d purchases", e.name, full.purchases())

	all := r.interleave("Reads"+setting, func(duration time.Duration) turn {
		n := int(duration.Seconds()*fastestReads) + 1
		loads := map[*server]load{large: reads(n, duration, full.randomSubject), small: reads(n, duration, tenth.randomSubject)}
		unchecked := loads[large]
		unchecked.inspect = nil
		loads[empty] = unchecked
		return func(s *server) (timing, func() error) { return r.apply(loads[s], s), nil }
	}, large, small, empty)
	share := atLeast(0.4)
	if e.isPostgres() {
		share = atLeast(0.2)
	}
	r.judge("× the empty handler", all[0].over(all[2]), share)
	r.judge("× the rate at a tenth of the data", all[0].over(all[1]), atLeast(0.8))

	all = r.interleave("Deliveries"+setting, r.intake(many), large, small)
	r.judge("× the rate at a tenth of the data", all[0].over(all[1]), atLeast(0.8))

	var beside series
	r.interleave("Deliveries beside reads"+setting, func(duration time.Duration) turn {
		return r.besideReads(r.intake(many)(duration), duration, full.randomSubject, &beside)
	}, large)
	beside.samples = beside.samples[1:] // the round that warms
	r.judge("p99 of the reads, ms", spread{beside.p99()}, under(50))
}

// reads asks for the entitlements of subjects that Paidup must know.
func reads(n int, duration time.Duration, subject func() string) load {
	requests := make([][]byte, n)
	for i := range requests {
		requests[i] = entitlementsRequest(subject())
	}
	return load{
		connections: many, requests: n, duration: duration,
		request: func(i int) []byte { return requests[i] },
		// Decoding every answer would take the server's CPU. An unknown subject's version is 0.
		inspect: func(_ int, body []byte) error {
			if _, version, _ := bytes.Cut(body, []byte(`"version":`)); len(version) == 0 || version[0] == '0' {
				return fmt.Errorf("a stored subject is unknown: %s", body)
			}
			return nil
		},
	}
}

// besideReads adds paced reads to a turn, and appends what they saw to a series.
func (r *run) besideReads(take turn, duration time.Duration, subject func() string, seen *series) turn {
	paced := reads(int(duration/readPace)+1, duration, subject)
	paced.pace = readPace
	return func(s *server) (timing, func() error) {
		var (
			reading sync.WaitGroup
			read    timing
			err     error
		)
		reading.Go(func() { read, err = paced.run(s.address) })
		t, check := take(s)
		reading.Wait()
		r.must(err)
		seen.samples = append(seen.samples, sample{timing: read})
		return t, check
	}
}
