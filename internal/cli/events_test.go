package cli_test

import (
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/webhook"
)

func (s *site) deliver(id, body string) {
	s.t.Helper()
	header, err := webhook.Sign(webhook.Polar(), webhook.Message{ID: id, Time: time.Now(), Body: []byte(body)}, webhookSecret)
	if err != nil {
		s.t.Fatal(err)
	}
	s.do(http.MethodPost, "/webhooks/polar", header, body)
}

func TestEventsAreFilteredAndPaged(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("test-webhook", "--subject", "org_42").want(0)
	s.deliver("unknown-type", `{"type":"benefit.created","data":{}}`)
	s.deliver("broken", `not JSON`)

	listed := func(flags ...string) (ids, stderr string) {
		r := s.run(append([]string{"events", "list"}, flags...)...).want(0)
		for line := range strings.Lines(r.stdout) {
			ids += strings.Fields(line)[0] + " "
		}
		return strings.TrimSpace(ids), r.stderr
	}
	for flags, want := range map[string]string{
		"":                   "ID ev_3 ev_2 ev_1",
		"--state unfinished": "ID ev_3",
		"--state ignored":    "ID ev_2",
		"--type order.paid":  "ID ev_1",
		"--connection other": "",
	} {
		if got, _ := listed(strings.Fields(flags)...); got != want {
			t.Errorf("events list %s = %q, want %q", flags, got, want)
		}
	}

	first, hint := listed("--limit", "2")
	_, more, _ := strings.Cut(hint, "add ")
	if second, hint := listed(strings.Fields(more)...); first != "ID ev_3 ev_2" || second != "ID ev_1" || hint != "" {
		t.Errorf("pages %q and %q, then %q", first, second, hint)
	}
	s.run("events", "show", "broken").want(0, "ID ev_3", "State failed", "Error ", "Payload not JSON")
	s.run("events", "show", "ev_9").want(1, `there is no event "ev_9"`)
}

func TestTextFromOutsideCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const name = "Zoë \u009b2J \u202e \x7f \U000e0001"
	s.deliver("json", `{"type":"odd\u202etype","data":{"name":"`+name+`"}}`)
	s.deliver("text", "\x1b]0;title\a\r\n\t\xff")
	s.run("test-webhook", "--subject", "a\u202eb").want(0)

	for _, command := range []string{"events list", "events show json", "events show text", "entitlements a\u202eb"} {
		for _, format := range []string{"", " --json"} {
			out := s.run(strings.Fields(command + format)...).want(0).stdout
			if !utf8.ValidString(out) || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
				t.Errorf("%q printed %q", command+format, out)
			}
		}
	}
	s.run("events", "show", "text").want(0, `\x1b]0;title\a\r\n\t\xff`)
	shown := s.run("events", "show", "json", "--json").want(0, "Zoë").stdout
	if got := decode[struct {
		Payload struct{ Data struct{ Name string } }
	}](t, shown).Payload.Data.Name; got != name {
		t.Errorf("escaping changed the value to %q", got)
	}
}
