package bench

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// process is a server that the benchmark started.
type process struct {
	pid     int
	address string
	stdin   io.Writer
}

var listening = regexp.MustCompile(`listening address=(127\.0\.0\.1:\d+)\s`)

// start runs a server until the row ends, and waits until it listens.
func (r *run) start(env []string, program string, args ...string) process {
	// A file costs the benchmark nothing, where a pipe would have to be emptied.
	log, err := os.Create(filepath.Join(r.TempDir(), "log"))
	r.must(err)
	defer log.Close()
	cmd := exec.CommandContext(r.Context(), program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), log, log
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	cmd.SysProcAttr = dieWithParent()
	stdin, err := cmd.StdinPipe()
	r.must(err)
	r.must(cmd.Start())

	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It ends by a signal, which is always an error.
		close(exited)
	}()
	logged := func() []byte {
		text, err := os.ReadFile(log.Name())
		r.must(err)
		return text
	}
	r.Cleanup(func() {
		if <-exited; r.Failed() {
			text := logged()
			r.Logf("the log of %s ends:\n%s", filepath.Base(program), text[max(0, len(text)-1000):])
		}
	})

	var match [][]byte
	r.await(program+" to listen", patience, func() bool {
		select {
		case <-exited:
			r.Fatalf("%s ended at its start", program)
		default:
		}
		match = listening.FindSubmatch(logged())
		return match != nil
	})
	return process{pid: cmd.Process.Pid, address: string(match[1]), stdin: stdin}
}

// cpuTime returns what a process has used, in user and kernel mode. It is zero
// unless this machine has that process, under a name with that beginning.
func cpuTime(pid int, name string) time.Duration {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if !bytes.Contains(stat, []byte("("+name)) {
		return 0
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	user, _ := strconv.Atoi(fields[11])
	kernel, _ := strconv.Atoi(fields[12])
	const tick = 10 * time.Millisecond
	return time.Duration(user+kernel) * tick
}

// megabytes returns a line of a process's status: VmRSS, or its peak VmHWM.
func (r *run) megabytes(p process, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	r.must(err)
	_, line, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, err = fmt.Sscan(line, &kibibytes)
	r.must(err)
	return kibibytes * 1024 / 1e6
}
