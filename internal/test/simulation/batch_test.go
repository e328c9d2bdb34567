package simulation

import (
	"flag"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/test/storetest"
)

var (
	firstSeed = flag.Uint64("first", 1, "with -seeds, start at seed `S`")
	seeds     = flag.Uint64("seeds", 0, "run `N` seeds, in place of the quick batch")
	seed      = flag.Uint64("seed", 0, "run only seed `S`, and log its trace")
	until     = flag.String("until", "", "stop at the first failure whose line matches `REGEXP`")
)

// runAskedFor runs the seeds that the flags name, and reports false if they name none.
func runAskedFor(t *testing.T, fresh func(*testing.T) func() string) bool {
	switch {
	case *seed != 0:
		runSeeds(t, *seed, 1, fresh)
	case *seeds != 0:
		runSeeds(t, *firstSeed, *seeds, fresh)
	default:
		return false
	}
	return true
}

// A batch hands out seeds, and adds up their results.
type batch struct {
	sync.Mutex
	// test is the name that replays a seed.
	test      string
	next, end uint64
	totals    map[string]int
	failed    []uint64
}

// runSeeds runs seeds on every core, goes on past failures, and returns the totals.
func runSeeds(t *testing.T, first, count uint64, fresh func(*testing.T) func() string) map[string]int {
	b, began := &batch{test: t.Name(), next: first, end: first + count, totals: map[string]int{}}, time.Now()
	t.Run("seeds", func(t *testing.T) {
		for range runtime.GOMAXPROCS(0) {
			t.Run("core", func(t *testing.T) {
				t.Parallel()
				database := fresh(t)
				for s, ok := b.take(); ok; s, ok = b.take() {
					b.note(t, s, survive(t, s, database()))
				}
			})
		}
	})
	var table strings.Builder
	for _, what := range slices.Sorted(maps.Keys(b.totals)) {
		fmt.Fprintf(&table, "\n%9d  %s", b.totals[what], what)
	}
	slices.Sort(b.failed)
	t.Logf("counts:%s\nsummary: seeds %d to %d in %v: %d run, %d failed %v, %d deliveries, %d answers checked", &table, first, b.next-1,
		time.Since(began).Round(time.Second), b.next-first, len(b.failed), b.failed, b.totals["deliveries"], b.totals["answers checked"])
	return b.totals
}

// survive keeps one seed's panic from ending the batch.
func survive(t *testing.T, s uint64, database string) (result Result) {
	defer func() {
		if p := recover(); p != nil {
			result.Failure = &Failure{Check: Available, Detail: fmt.Sprintf("panic: %v\n%s", p, debug.Stack())}
		}
	}()
	return Live(t, s, database)
}

func (b *batch) take() (s uint64, ok bool) {
	b.Lock()
	defer b.Unlock()
	if b.next == b.end {
		return 0, false
	}
	b.next++
	return b.next - 1, true
}

// note prints the trace of the first failure only.
func (b *batch) note(t *testing.T, s uint64, result Result) {
	b.Lock()
	defer b.Unlock()
	for what, n := range result.Counts {
		b.totals[what] += n
	}
	if *seed != 0 || result.Failure != nil && len(b.failed) == 0 {
		t.Logf("trace of seed %d:\n%s", s, strings.Join(result.Trace, "\n"))
	}
	if result.Failure == nil {
		return
	}
	b.failed = append(b.failed, s)
	line := fmt.Sprintf("seed %d fails check %q: %s", s, result.Failure.Check, result.Failure.Detail)
	t.Errorf("%s\nreplay: go test ./internal/test/simulation -v -run %s -seed %d", line, b.test, s)
	if *until != "" && regexp.MustCompile(*until).MatchString(line) {
		b.end = b.next
	}
}

// freshSQLite returns a function that puts an empty database in place of the last.
func freshSQLite(t *testing.T) func() string {
	path := storetest.SQLite(t)
	return func() string {
		storetest.ResetSQLite(t, path)
		return path
	}
}
