//go:build unix

// Package e2e tests the built binary from outside, as an operator would run it.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	// The test cache sees imports, and not what TestMain builds.
	_ "github.com/paidup-dev/paidup/internal/cli"
)

const (
	stampedVersion = "v0.0.0-e2e"
	// patience bounds every wait. Only a failing test uses it up.
	patience = 2 * time.Minute
)

// binary is the path of the program under test.
var binary string

func TestMain(m *testing.M) {
	// These tests mostly wait for real time, so more run at once than there may be cores.
	// The command line is parsed later, and wins.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	folder, err := os.MkdirTemp("", "paidup-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	binary = filepath.Join(folder, "paidup")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary,
		"-ldflags", "-w -X github.com/paidup-dev/paidup/internal/cli.version="+stampedVersion, "../../../cmd/paidup")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *transcript) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// process is a run of the binary. It is killed when its test ends.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
}

// start runs the binary in a folder, with env as its whole environment besides
// what a PostgreSQL client may need.
func start(t testing.TB, folder string, env []string, args ...string) *process {
	t.Helper()
	return startProgram(t, binary, folder, env, args...)
}

func startProgram(t testing.TB, program, folder string, env []string, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.CommandContext(t.Context(), program, args...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = folder, &p.stdout, &p.stderr
	p.cmd.Env = append([]string{"TMPDIR=" + folder}, env...)
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "PG") {
			p.cmd.Env = append(p.cmd.Env, variable)
		}
	}
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // The exit code says the same.
		close(p.exited)
	}()
	t.Cleanup(func() { <-p.exited })
	return p
}

func (p *process) String() string {
	return fmt.Sprintf("%q\nstdout:\n%s\nstderr:\n%s", p.cmd.Args[1:], &p.stdout, &p.stderr)
}

func (p *process) signal(s os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(s); err != nil {
		p.t.Fatalf("%v: %s", err, p)
	}
}

// kill ends the process as a crash would.
func (p *process) kill() {
	p.t.Helper()
	p.signal(os.Kill)
	p.wantExit(-1)
}

// wantExit waits for the end, and returns stdout. A process that a signal
// killed has the code -1.
func (p *process) wantExit(code int) string {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("still running: %s", p)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("exit %d, want %d: %s", got, code, p)
	}
	return p.stdout.String()
}

// until waits for a condition that the running process should bring about.
func (p *process) until(what string, holds func() bool) {
	p.t.Helper()
	poll, deadline := time.Tick(10*time.Millisecond), time.After(patience)
	for !holds() {
		select {
		case <-poll:
			continue
		case <-p.exited:
		case <-deadline:
		}
		if !holds() {
			p.t.Fatalf("waited in vain for %s: %s", what, p)
		}
	}
}

// await waits for a pattern in stdout or stderr, and returns its last group.
func (p *process) await(pattern string) string {
	p.t.Helper()
	var match []string
	re := regexp.MustCompile(pattern)
	p.until(pattern, func() bool {
		match = re.FindStringSubmatch(p.stdout.String() + p.stderr.String())
		return match != nil
	})
	return match[len(match)-1]
}
