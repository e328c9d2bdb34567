package storetest

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// EachPooler runs a test in each mode of PgBouncer, in parallel with other tests.
func EachPooler(t *testing.T, test func(t *testing.T, mode string)) {
	t.Parallel()
	for _, mode := range []string{"session", "transaction"} {
		t.Run(mode, func(t *testing.T) { t.Parallel(); test(t, mode) })
	}
}

// OwnRole returns the URL of a new schema and a new role, whose search_path it is.
// The role is given the further settings, such as "work_mem = '1MB'".
func OwnRole(t testing.TB, settings ...string) string {
	t.Helper()
	u, server := parseURL(t, Postgres(t)), PostgresURL(t)
	name := u.Query().Get("search_path")
	Exec(t, server, fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%[1]s'; GRANT ALL ON SCHEMA %[1]s TO %[1]s", name))
	t.Cleanup(func() { Exec(t, server, fmt.Sprintf("DROP OWNED BY %s CASCADE; DROP ROLE %[1]s", name)) })
	for _, setting := range append(settings, "search_path = "+name) {
		Exec(t, server, "ALTER ROLE "+name+" SET "+setting)
	}
	u.User = url.UserPassword(name, name)
	return u.String()
}

func poolerProgram() (string, error) {
	if program, err := exec.LookPath("pgbouncer"); err == nil {
		return program, nil
	}
	// Debian puts it where only root's PATH looks.
	return exec.LookPath("/usr/sbin/pgbouncer")
}

// HasPooler reports whether PgBouncer is installed, as in CI it must be.
func HasPooler() bool {
	_, err := poolerProgram()
	return err == nil || os.Getenv("CI") == "true"
}

// Pooled starts PgBouncer before a database, and returns the URL through it. All but
// the mode and the further settings is its default. Without PgBouncer, the test skips.
func Pooled(t testing.TB, database, mode string, settings ...string) string {
	t.Helper()
	if !HasPooler() {
		t.Skip("install pgbouncer to run this test")
	}
	program, err := poolerProgram()
	free := listen(t)
	port := free.Addr().(*net.TCPAddr).Port
	u, folder := parseURL(t, database), t.TempDir()
	password, _ := u.User.Password()
	if os.Getuid() == 0 {
		// It refuses to run as root.
		settings = append(settings, "user = nobody")
	}
	users, config := filepath.Join(folder, "users"), filepath.Join(folder, "pgbouncer.ini")
	err = cmp.Or(err, free.Close(),
		os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", u.User.Username(), password), 0o600),
		os.WriteFile(config, fmt.Appendf(nil, "[databases]\n* = host=%s port=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\n"+
			"unix_socket_dir =\nauth_type = trust\nauth_file = %s\npool_mode = %s\n%s\n",
			u.Hostname(), cmp.Or(u.Port(), "5432"), port, users, mode, strings.Join(settings, "\n")), 0o600))
	pooler := exec.Command(program, config)
	log, errLog := pooler.StderrPipe()
	if err := cmp.Or(err, errLog, pooler.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = pooler.Process.Kill(), pooler.Wait() })
	var said string
	for lines := bufio.NewScanner(log); !strings.Contains(said, "process up"); said += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("PgBouncer did not start:\n%s", said)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	u.Host = free.Addr().String()
	query := u.Query()
	query.Set("sslmode", "disable")
	u.RawQuery = query.Encode()
	return u.String()
}
