package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// memory follows one process from its start through a long run of intake and reads.
func (r *run) memory(e engine) {
	paidup := r.startPaidup("Paidup", e.empty(r), "")
	time.Sleep(r.Soak / 20)
	idle := apptest.Megabytes(paidup.pid, "VmRSS")

	// The reads need subjects from the first turn on.
	first := newDeliveries(3 * many)
	r.measure(paidup, "", r.deliver(first, many, patience))
	subject := func() string { return first[rand.IntN(len(first))].purchase.subject }

	const quarters = 4
	var resident []float64
	intake := series{name: paidup.name}
	for end := time.Now().Add(r.Soak); time.Now().Before(end) || len(resident) < quarters; {
		take := r.besideReads(r.intake(many)(r.Duration), r.Duration, subject, &series{})
		intake.samples = append(intake.samples, r.measure(paidup, "", func(s *server) (timing, func() error) {
			t, check := take(s)
			resident = append(resident, apptest.Megabytes(s.pid, "VmRSS"))
			return t, check
		}))
	}
	var trend [quarters]float64
	for q := range trend {
		trend[q] = spread(slices.Sorted(slices.Values(resident[len(resident)*q/quarters : len(resident)*(q+1)/quarters]))).median()
	}

	r.printSeries(fmt.Sprintf("Memory, %s, %s of deliveries beside reads", e.name, r.Soak), []series{intake})
	r.printf("  resident in each quarter: %.1f MB", trend)
	r.judge("idle, MB", spread{idle}, under(50))
	r.judge("peak under load, MB", spread{apptest.Megabytes(paidup.pid, "VmHWM")}, under(200))
	// Caches and pools fill in the first quarter.
	r.judge("last quarter × the second", spread{trend[3] / trend[1]}, atMost(1.1))
}
