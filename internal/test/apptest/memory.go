package apptest

import (
	"fmt"
	"os"
	"strings"
)

// Megabytes returns a line of a Linux process's status: VmRSS, or its peak VmHWM.
// It is 0 for a process that has ended, which has no such file or line.
func Megabytes(pid int, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, _ = fmt.Sscan(line, &kibibytes)
	return kibibytes * 1024 / 1e6
}
