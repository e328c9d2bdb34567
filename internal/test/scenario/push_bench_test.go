package scenario

import (
	"context"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// pushingBench is a bench whose workers run, and push to a handler.
func pushingBench(b *testing.B, database string, target http.HandlerFunc) *bench {
	server := httptest.NewServer(target)
	b.Cleanup(server.Close)
	s := newBench(b, database, map[string]config.Push{"target": {URL: server.URL, Secrets: []string{pushSecret}}})
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- s.app.Run(ctx) }()
	b.Cleanup(func() {
		stop()
		if err := <-stopped; err != nil {
			b.Error(err)
		}
	})
	return s
}

// BenchmarkPushLatency times a push's arrival from its delivery's answer: while
// the worker is still warm from the last, and after it has gone idle.
func BenchmarkPushLatency(b *testing.B) {
	for _, db := range benchDatabases {
		for name, pause := range map[string]time.Duration{"warm": 20 * time.Millisecond, "idle": 3 * time.Second} {
			b.Run(db.name+"/"+name, func(b *testing.B) {
				arrived := make(chan time.Time, 1)
				s := pushingBench(b, db.kind(b), func(http.ResponseWriter, *http.Request) { arrived <- time.Now() })
				var latencies []time.Duration
				for b.Loop() {
					time.Sleep(pause)
					s.deliverMore(b, 1, 1)
					answered := time.Now()
					latencies = append(latencies, (<-arrived).Sub(answered))
				}
				slices.Sort(latencies)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(latencies[len(latencies)/2].Seconds()*1000, "median-ms")
				b.ReportMetric(latencies[len(latencies)-1].Seconds()*1000, "max-ms")
			})
		}
	}
}

// BenchmarkIntakeBehindADeadTarget compares, in alternating rounds on one
// database of 100,000 subjects, intake with all of them queued for a dead target
// and with none.
func BenchmarkIntakeBehindADeadTarget(b *testing.B) {
	const subjects, round = 100_000, 2000
	for _, db := range benchDatabases {
		b.Run(db.name, func(b *testing.B) {
			database := db.kind(b)
			s := pushingBench(b, database, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
			s.deliverMore(b, 64, subjects)
			var took [2]time.Duration
			var heap [2]runtime.MemStats
			for b.Loop() {
				storetest.Exec(b, database, `DELETE FROM pushes`)
				for backlog := range took {
					if backlog == 1 {
						if _, err := s.app.Pushes.Again(b.Context(), push.Request{All: true}, "benchmark"); err != nil {
							b.Fatal(err)
						}
					}
					began := time.Now()
					s.deliverMore(b, 64, round)
					took[backlog] += time.Since(began)
					runtime.GC()
					runtime.ReadMemStats(&heap[backlog])
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took[0].Seconds()/took[1].Seconds(), "rate-ratio")
			b.ReportMetric(float64(heap[0].HeapAlloc)/1e6, "heap-MB-without")
			b.ReportMetric(float64(heap[1].HeapAlloc)/1e6, "heap-MB-with")
		})
	}
}
