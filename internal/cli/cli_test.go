package cli_test

import (
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWrongUsageExitsTwoWithTheRemedy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	run(t).want(2, "Usage: paidup <command>")
	for want, args := range map[string][]string{
		`did you mean "serve"`:          {"serv"},
		`"paidup entitlements --help"`:  {"entitlements"},
		`"paidup events list --help"`:   {"events", "list", "--colour"},
		`must be one of "text","json"`:  {"serve", "--log-format", "xml"},
		"state must be unfinished":      {"events", "list", "--state", "stuck"},
		"limit must be from 1 to 500":   {"events", "list", "--limit", "501"},
		"pass next_cursor unchanged":    {"events", "list", "--cursor", "x"},
		"1 to 255 bytes of UTF-8":       {"entitlements", "caf\xe9"},
		`unexpected argument \x1b[2Jhi`: {"version", "\x1b[2Jhi"},
	} {
		if r := s.run(args...).want(2, want); r.stdout != "" {
			t.Errorf("%q printed %q", args, r.stdout)
		}
	}
}

func TestConfigComesFromFlagThenVariableThenFolder(t *testing.T) {
	site := func(projects string) string { return newSite(t, "projects = 3", "projects = "+projects).path }
	inFolder, inVariable, inFlag := site("11"), site("22"), site("33")
	t.Setenv("PAIDUP_CONFIG", "")
	t.Chdir(t.TempDir())
	run(t, "entitlements", "a").want(1, "paidup.toml: file does not exist", "--config")
	t.Chdir(filepath.Dir(inFolder))
	run(t, "entitlements", "a").want(0, "projects 11")
	t.Setenv("PAIDUP_CONFIG", inVariable)
	run(t, "entitlements", "a").want(0, "projects 22")
	run(t, "entitlements", "a", "--config", inFlag).want(0, "projects 33")
}

func TestReadingCommandsNeedNoSecrets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("test-webhook", "--subject", "org_42", "--quantity", "7").want(0)
	s.edit(adminKey, "env:PAIDUP_UNSET_KEY", webhookSecret, "env:PAIDUP_UNSET_SECRET")

	s.run("entitlements", "org_42").want(0, "Plans team", "pro on", "projects unlimited", "seats 7")
	s.run("entitlements", "other").want(0, "Plans free", "Version 0 (never seen, or its last change could not be recorded)", "pro off", "projects 3", "seats 0")
	s.run("events", "list").want(0, "polar order.paid processed")
	s.run("events", "show", "ev_1").want(0, "State processed", `"external_id": "org_42"`)
	s.run("test-webhook", "--subject", "org_42").want(1, `"PAIDUP_UNSET_SECRET" is not set`)
}

func TestJSONHasTheShapesOfHTTP(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, subject := range []string{"a/b", "c"} {
		s.run("test-webhook", "--subject", subject).want(0)
	}
	for path, command := range map[string]string{
		"/v1/subjects/a%2Fb/entitlements": "entitlements a/b",
		"/v1/events?limit=1":              "events list --limit 1",
		"/v1/events?state=failed":         "events list --state failed",
		"/v1/events/ev_1":                 "events show ev_1",
	} {
		want := decode[any](t, s.do(http.MethodGet, path, http.Header{"Authorization": {"Bearer " + adminKey}}, ""))
		got := decode[any](t, s.run(append(strings.Fields(command), "--json")...).want(0).stdout)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s differs from GET %s:\n%s", command, path, diff)
		}
	}
}

func TestServeThatCannotListenPublishesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.edit("projects = 3", "projects = 4")
	s.run("serve").want(1, "paidup.toml:1: listen:", "choose another address")
	s.run("entitlements", "a").want(0, "projects 3")
}

func TestACommandSaysWhenItHasBegunANewDatabase(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.edit("[keys.admin]", "database = 'mistyped.db'\n[keys.admin]")
	for i, want := range []bool{true, false} {
		if got := s.run("alerts").want(0).stderr; strings.Contains(got, "the database is new") != want {
			t.Errorf("run %d said %q", i+1, got)
		}
	}
}

func TestVersionNeedsNoConfig(t *testing.T) {
	t.Parallel()
	run(t, "version").want(0, "paidup ", runtime.Version())
	if got := decode[struct{ Version string }](t, run(t, "version", "--json").want(0).stdout); got.Version == "" {
		t.Error("the version is empty")
	}
}
