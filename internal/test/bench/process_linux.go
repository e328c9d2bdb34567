package bench

import "syscall"

// dieWithParent keeps a benchmark that is killed from leaving servers behind.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
