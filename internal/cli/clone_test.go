package cli_test

import (
	"net"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// refusingServer returns an address that hangs up on everybody.
func refusingServer(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestCloneMovesToTheDatabaseThatAVariableNames(t *testing.T) {
	t.Setenv("CLONE_TARGET", storetest.Postgres(t))
	s := newSite(t)
	s.run("test-webhook", "--subject", "org_42").want(0)
	before := s.run("entitlements", "org_42", "--json").want(0, "team").stdout

	s.run("clone", "--to", "env:CLONE_TARGET").want(0, "TABLE ROWS", "events 1", "subjects 1")
	s.run("clone", "--to", "env:CLONE_TARGET").want(1, "already holds data")
	cloned := s.run("clone", "--json", "--to", storetest.Postgres(t)).want(0).stdout
	if rows := decode[struct{ Rows map[string]int }](t, cloned).Rows; rows["events"] != 1 {
		t.Errorf("the counts are %v", rows)
	}

	s.useDatabase("env:CLONE_TARGET")
	if after := s.run("entitlements", "org_42", "--json").want(0).stdout; after != before {
		t.Errorf("on PostgreSQL: %s, want %s", after, before)
	}
}

func TestCloneNeverQuotesAPassword(t *testing.T) {
	t.Parallel()
	s, host := newSite(t), refusingServer(t)
	for _, tt := range []struct {
		to     string
		code   int
		phrase string
	}{
		{"postgres://paidup:hunter2@" + host + "/paidup", 1, "open the target"},
		{"postgres://" + host + "/paidup?password=hunter2", 1, "open the target"},
		{"postgres://paidup:hunter2%zz@" + host + "/paidup", 1, "percent-encode"},
		{"postgres://paidup:a@hunter2@" + host + "/paidup", 2, "percent-encoded"},
		{"postgres://" + host + "/hunter2@" + host + "/paidup", 2, "percent-encoded"},
		{"mysql://paidup:hunter2@" + host + "/paidup", 2, "not a PostgreSQL URL"},
		{"password=hunter2", 2, "not a PostgreSQL URL"},
		{"env:postgres://paidup:hunter2@" + host, 2, "empty or not set"},
		{"", 2, "not a PostgreSQL URL"},
	} {
		if r := s.run("clone", "--to", tt.to).want(tt.code, tt.phrase); strings.Contains(r.stdout+r.stderr, "hunter2") {
			t.Errorf("%s: %s%s", tt.to, r.stdout, r.stderr)
		}
	}
}

func TestAMisplacedURLIsNotQuoted(t *testing.T) {
	t.Parallel()
	for _, stray := range []string{"postgres://paidup:hunter2@db/paidup", "postgres://db?password=hunter2", "hunter2@db/paidup"} {
		if r := run(t, "clone", stray).want(2, "unexpected argument"); strings.Contains(r.stderr, "hunter2") {
			t.Errorf("%s: %s", stray, r.stderr)
		}
	}
}
