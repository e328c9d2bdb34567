//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// beginDelivery returns once the server's handler is waiting for the body.
// finish sends it, and returns the status.
func beginDelivery(s *server, polar *polarfake.Fake, event books.Event) (finish func() int) {
	t := s.t
	t.Helper()
	conn, err := net.Dial("tcp", s.address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		t.Fatal(err)
	}
	answers := bufio.NewReader(conn)
	exchange := func(text string) int {
		if _, err := io.WriteString(conn, text); err != nil {
			t.Fatal(err)
		}
		response, err := http.ReadResponse(answers, nil)
		if err != nil {
			t.Fatalf("%v: %s", err, s)
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	var head strings.Builder
	fmt.Fprintf(&head, "POST /webhooks/polar HTTP/1.1\r\nHost: %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n", s.address, len(event.Body))
	if err := polar.Request(t.Context(), s.webhookURL(), event).Header.Write(&head); err != nil {
		t.Fatal(err)
	}
	if status := exchange(head.String() + "\r\n"); status != http.StatusContinue {
		t.Fatalf("the head was answered %d", status)
	}
	return func() int { return exchange(string(event.Body)) }
}

// subscriptionEvent returns one event that gives a subject five seats.
func subscriptionEvent(t testing.TB, polar *polarfake.Fake, subject string) books.Event {
	subscribe(t, polar, subject)
	for _, event := range polar.Take() {
		if event.Type == "subscription.created" {
			return event
		}
	}
	panic("no subscription.created")
}

func TestASignalFinishesTheRequestInFlight(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		for _, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
			site, polar := newSite(t, newDatabase(t)), newPolar(t)
			s := site.serve()
			finish := beginDelivery(s, polar, subscriptionEvent(t, polar, "org_42"))
			s.signal(signal)
			s.await("stopping")
			if status := finish(); status != http.StatusOK {
				t.Errorf("after %v the delivery was answered %d", signal, status)
			}
			s.wantExit(0)
			if log := s.stderr.String(); strings.Contains(log, "level=ERROR") || strings.Contains(log, "level=WARN") {
				t.Errorf("the stop was not clean: %s", s)
			}
			wantText(t, site.run("entitlements", "org_42"), "team")
		}
	})
}

func TestASecondSignalEndsItAtOnce(t *testing.T) {
	t.Parallel()
	polar := newPolar(t)
	s := newSite(t, storetest.SQLite(t)).serve()
	beginDelivery(s, polar, subscriptionEvent(t, polar, "org_42"))
	s.signal(syscall.SIGTERM)
	s.await("stopping")
	s.signal(os.Interrupt)
	s.wantExit(1)
	wantText(t, s.stderr.String(), "stopped at once")
}

func TestAWrongConfigStopsTheStart(t *testing.T) {
	t.Parallel()
	database := storetest.SQLite(t)
	site := newSite(t, database)
	site.edit(`"sandbox"`, `"prod"`, "seats = \"quantity\"", "saets = \"quantity\"")
	p := site.start("serve")
	p.wantExit(1)
	wantText(t, p.stderr.String(),
		`paidup.toml:10: connections.polar.mode: "prod" is not a mode; use "sandbox" or "live"`,
		`paidup.toml:21: plans.team.features.saets: is not one of the features; did you mean "seats"?`)
	if _, err := os.Stat(database); err == nil {
		t.Error("the database was created")
	}
}

func TestAConfigSavedOnWindowsWorks(t *testing.T) {
	t.Parallel()
	for _, saved := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		site := newSite(t, storetest.SQLite(t))
		text, err := saved.NewEncoder().String(strings.ReplaceAll(site.config, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		site.save(text)
		wantText(t, site.run("test-webhook", "--subject", "org_42", "--url", site.serve().url()), "processed")
	}
}

func TestAStartThatWouldTakeAccessAwayNeedsTheFlag(t *testing.T) {
	t.Parallel()
	site := newSite(t, storetest.SQLite(t))
	site.run("test-webhook", "--subject", "org_42", "--url", site.serve().url())
	site.edit(teamForLife, "mistyped")

	refused := site.start("serve")
	refused.wantExit(1)
	wantText(t, refused.stderr.String(), `subject "org_42" has plan team`, "--accept-access-loss")
	wantText(t, site.run("entitlements", "org_42"), "team")

	site.serve("--accept-access-loss")
	wantText(t, site.run("entitlements", "org_42"), "free")
}

func TestSecretsNeverReachTheLog(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		database := newDatabase(t)
		site, polar := newSite(t, database), newPolar(t)
		site.connect(polar.API)
		polar.API.FailAll(http.StatusUnauthorized)
		s := site.serve("--log-format", "json", "--log-level", "debug")

		const wrongKey = "a-key-with-a-typing-mistake"
		event := subscriptionEvent(t, polar, "org_42")
		signed := polar.Request(t.Context(), s.webhookURL(), event)
		s.do(signed, http.StatusOK)
		s.do(s.request(http.MethodPost, "/webhooks/polar", signed.Header, `{"private":"words"}`), http.StatusUnauthorized)
		s.do(s.request(http.MethodGet, "/v1/events", http.Header{"Authorization": {"Bearer " + wrongKey}}, ""), http.StatusUnauthorized)
		get[any](s, "/v1/events")
		s.await("provider read failed")
		s.signal(syscall.SIGTERM)
		log := s.wantExit(0) + s.stderr.String()

		wantText(t, log, `"path":"/webhooks/polar"`, "delivery received", "delivery refused")
		for line := range strings.Lines(log) {
			decode[struct{ Msg string }](t, line)
		}
		secrets := []string{
			adminKey, wrongKey, apiToken, strings.TrimPrefix(webhookSecret, "whsec_"), "private",
			strings.TrimPrefix(signed.Header.Get("Webhook-Signature"), "v1,"),
		}
		if u, err := url.Parse(database); err == nil && u.User != nil {
			secrets = append(secrets, u.User.String()+"@")
		}
		for _, secret := range secrets {
			if strings.Contains(log, secret) {
				t.Errorf("the log has %q:\n%s", secret, log)
			}
		}
	})
}

func TestADatabaseThatFailsIsReportedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	p := newSite(t, "postgres://paidup:the-password@"+listener.Addr().String()+"/paidup").start("serve")
	p.wantExit(1)
	if log := p.stderr.String(); !strings.Contains(log, listener.Addr().String()) || strings.Contains(log, "the-password") {
		t.Errorf("want the address and not the password: %s", p)
	}
}
