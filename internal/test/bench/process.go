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

// command returns a command that ends with the row, if not before.
func (r *run) command(env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), program, args...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), env...), dieWithParent()
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	return cmd
}

// launch starts a command, and returns a channel that is closed at its end.
func (r *run) launch(cmd *exec.Cmd) <-chan struct{} {
	r.must(cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The exit code says the same.
		close(exited)
	}()
	return exited
}

// start runs a server until the row ends, and waits until it listens.
func (r *run) start(env []string, program string, args ...string) process {
	// A file costs the benchmark nothing, where a pipe would have to be emptied.
	log, err := os.Create(filepath.Join(r.TempDir(), "log"))
	r.must(err)
	defer log.Close()
	cmd := r.command(env, program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	stdin, err := cmd.StdinPipe()
	r.must(err)
	exited := r.launch(cmd)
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
