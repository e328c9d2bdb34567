package bench

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// cost is what a command took.
type cost struct {
	elapsed, cpu time.Duration
	megabytes    float64
}

// runPaidup runs a command to its end, with more settings for the connection to Polar,
// and decodes what it prints.
func (r *run) runPaidup(database, polar string, exitCode int, printed any, args ...string) (u cost) {
	const table = "[connections.polar]\n"
	settings := r.writeFile("paidup.toml", bytes.Replace([]byte(configuration), []byte(table), []byte(table+polar), 1))
	cmd := r.command([]string{"DATABASE_URL=" + database}, filepath.Join(r.binaries, "paidup"), append(args, "--json", "--config", settings)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	// Its rusage would not give the peak: that starts from this process's own, which is larger.
	for exited, poll := r.launch(cmd), time.Tick(20*time.Millisecond); u.elapsed == 0; {
		u.megabytes = max(u.megabytes, apptest.Megabytes(cmd.Process.Pid, "VmHWM"))
		select {
		case <-exited:
			u.elapsed = time.Since(start)
		case <-poll:
		}
	}
	if got := cmd.ProcessState.ExitCode(); got != exitCode {
		r.Fatalf("%s: exit %d, want %d\n%s", cmd, got, exitCode, &stderr)
	}
	if err := json.Unmarshal(stdout.Bytes(), printed); err != nil {
		r.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	u.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return u
}

// repeat runs a command once for each round, prints what it took, and returns its mean time.
func (r *run) repeat(title string, command func() cost) (seconds float64) {
	var cpu, peak float64
	for range r.Rounds {
		u := command()
		seconds += u.elapsed.Seconds() / float64(r.Rounds)
		cpu += u.cpu.Seconds() / float64(r.Rounds)
		peak = max(peak, u.megabytes)
	}
	r.printf("  %-28s %7.1f s   CPU %5.1f s   peak %4.0f MB", title, seconds, cpu, peak)
	return seconds
}
