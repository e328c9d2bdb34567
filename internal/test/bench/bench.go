package bench

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// options are the command's flags, where each is described.
type options struct {
	Rounds    int
	Duration  time.Duration
	Soak      time.Duration
	Purchases int
	Events    int
	Subjects  int
	Large     int
	Keep      string
	PeerPool  int
	Profiles  string
}

// rows are in the order that they run.
var rows = []struct {
	name    string
	measure func(*run, engine)
}{
	{"deliveries", (*run).deliveries},
	{"stores", (*run).stores},
	{"growth", (*run).growth},
	{"large", (*run).large},
	{"burst", (*run).burst},
	{"outbound", (*run).outbound},
	{"memory", (*run).memory},
	{"inspect", (*run).inspect},
	{"billing", (*run).billing},
	{"usage", (*run).usage},
	{"licenses", (*run).licenses},
	{"reconcile", (*run).reconcile},
	{"upgrade", (*run).upgrade},
}

// engine is a kind of database.
type engine struct {
	name  string
	empty storetest.Kind
}

var engines = []engine{{"SQLite", storetest.SQLite}, {"PostgreSQL", storetest.Postgres}}

func (e engine) isPostgres() bool { return e.name == "PostgreSQL" }

// run is one run of the benchmark. What it starts lasts as long as its TB.
type run struct {
	testing.TB
	options
	out      io.Writer
	binaries string
}

func newRun(t testing.TB, opts options, out io.Writer) *run {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark reads CPU time and memory from Linux's /proc")
	}
	r := &run{TB: t, options: opts, out: out}
	r.build()
	return r
}

// within returns the same run, for a subtest.
func (r run) within(t testing.TB) *run {
	r.TB = t
	return &r
}

func (r *run) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *run) await(what string, limit time.Duration, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(limit); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited %s for %s", limit, what)
		}
	}
}

// writeFile returns the path of a new temporary file.
func (r *run) writeFile(name string, content []byte) string {
	path := filepath.Join(r.TempDir(), name)
	r.must(os.WriteFile(path, content, 0o600))
	return path
}
