package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// BenchmarkReconcile imports accounts of two sizes, in which each subscription has
// its own customer and one order. It takes minutes:
//
//	go test ./internal/test/e2e -run '^$' -bench Reconcile -benchtime 1x -timeout 1h
func BenchmarkReconcile(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkReconcile(b, storetest.SQLite) })
	b.Run("postgres", func(b *testing.B) { benchmarkReconcile(b, storetest.Postgres) })
}

func benchmarkReconcile(b *testing.B, newDatabase storetest.Kind) {
	var small time.Duration
	b.Run("10000", func(b *testing.B) { small = importAccount(b, newDatabase, 10_000) })
	b.Run("100000", func(b *testing.B) {
		if large := importAccount(b, newDatabase, 100_000); small > 0 {
			b.ReportMetric(float64(large)/float64(small), "times-10000")
		}
	})
}

// importAccount returns the mean time of "paidup reconcile" on a new database.
func importAccount(b *testing.B, newDatabase storetest.Kind, subscriptions int) time.Duration {
	polar := newAccount(b, subscriptions)
	var peak int64
	var cpu time.Duration
	for b.Loop() {
		b.StopTimer()
		site := newSite(b, newDatabase(b))
		site.connect(polar, noRateLimit)
		b.StartTimer()

		p := site.start("reconcile", "--json")
		peak = max(peak, peakMemory(p))
		if run := decode[ids.Page[reconcile.Run]](b, p.wantExit(0)).Items[0]; run.Changes != int64(subscriptions) {
			b.Fatalf("%d subjects got access, want %d", run.Changes, subscriptions)
		}
		cpu += p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
	}
	return reportRuns(b, cpu, peak)
}

// reportRuns reports on a benchmark that ran the binary, and returns its mean time.
func reportRuns(b *testing.B, cpu time.Duration, peak int64) time.Duration {
	mean := b.Elapsed() / time.Duration(b.N)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(mean.Seconds(), "s/op")
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
	return mean
}

// peakMemory follows a process to its end, and returns the most bytes that it had
// resident. Its rusage would not do: that starts from its parent's peak, and the
// parent holds the whole account.
func peakMemory(p *process) (bytes int64) {
	for poll := time.Tick(20 * time.Millisecond); ; {
		bytes = max(bytes, peakSoFar(p))
		select {
		case <-p.exited:
			return bytes
		case <-poll:
		}
	}
}

// peakSoFar returns 0 for a process that has ended, which has no such file or line.
func peakSoFar(p *process) (bytes int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, _ = fmt.Sscan(line, &kibibytes)
	return kibibytes << 10
}
