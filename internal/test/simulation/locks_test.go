package simulation

import (
	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// keepLocksInProcess has SQLite lock each file once against other processes, and keep
// its other locks in memory, where the system has such a mode. That spares every
// query two system calls. The tests in e2e share files between processes.
func keepLocksInProcess() {
	tls := libc.NewTLS()
	defer tls.Close()
	if name, err := libc.CString("unix-excl"); err == nil {
		if vfs := sqlite3.Xsqlite3_vfs_find(tls, name); vfs != 0 {
			sqlite3.Xsqlite3_vfs_register(tls, vfs, 1)
		}
	}
}
