package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// serveCapped starts a server that must stay under 200 MB. Well past that, the
// kernel refuses it memory, so that a failing test cannot take the machine along.
func serveCapped(t *testing.T, database string) *server { return newSite(t, database).serveCapped() }

func (s *site) serveCapped() *server {
	capped := s.serve()
	if err := unix.Prlimit(capped.cmd.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: 1 << 30, Max: 1 << 30}, nil); err != nil {
		s.t.Fatal(err)
	}
	return capped
}

func (s *server) wantSmall() {
	s.t.Helper()
	megabytes := apptest.Megabytes(s.cmd.Process.Pid, "VmHWM")
	s.t.Logf("peak memory: %.0f MB", megabytes)
	if megabytes == 0 || megabytes >= 200 {
		s.t.Errorf("the peak of memory is %.0f MB: %s", megabytes, s)
	}
}

// send opens a connection, and writes a text that need not be a whole request.
func (s *server) send(text string) net.Conn {
	s.t.Helper()
	conn, err := s.trySend(text)
	if err != nil {
		s.t.Fatal(err)
	}
	return conn
}

func (s *server) trySend(text string) (net.Conn, error) {
	conn, err := net.DialTimeout("tcp", s.address, patience)
	if err != nil {
		return nil, err
	}
	s.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	// The server may refuse before it has read everything.
	_, _ = io.WriteString(conn, text)
	return conn, nil
}

func answerOn(conn net.Conn) string {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(body)
}

const withKey = "Authorization: Bearer " + adminKey + "\r\n"

// head is the start of a request whose body has the given length.
func head(method, path, headers string, length int) string {
	return fmt.Sprintf("%s %s HTTP/1.1\r\nHost: paidup\r\nContent-Type: application/json\r\n%sContent-Length: %d\r\n\r\n", method, path, headers, length)
}

func tinyHeaders(count int) string {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, "%x:\n", i)
	}
	return lines.String()
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestPastEachLimitComesAClearRefusal(t *testing.T) {
	t.Parallel()
	s := serveCapped(t, storetest.SQLite(t))
	read := func(path string) string { return head("GET", path, withKey, 0) }
	call := func(path, body string) string { return head("POST", path, withKey, len(body)) + body }
	batch := func(n int) string {
		return call("/v1/entitlements/batch", `{"subjects":[`+strings.Repeat(`"a",`, n-1)+`"a"]}`)
	}
	signatures := fmt.Sprintf("Webhook-Id: a\r\nWebhook-Timestamp: %d\r\nWebhook-Signature: %s\r\n", time.Now().Unix(), strings.Repeat("v1,a ", 33))
	form := "key=" + strings.Repeat("a", 64<<10)
	signIn := strings.Replace(head("POST", "/console/sign-in", "", len(form)), "json", "x-www-form-urlencoded", 1)
	endless := "POST /webhooks/polar HTTP/1.1\r\nHost: paidup\r\nTransfer-Encoding: chunked\r\n\r\nffffffff\r\n" + strings.Repeat("a", 1<<20+1)

	for _, tt := range []struct{ name, request, status, says string }{
		{"a delivery that is said to be huge", head("POST", "/webhooks/polar", "", 1<<30), "413", "max_body_bytes"},
		{"a delivery with no end", endless, "413", "max_body_bytes"},
		{"a call that is said to be huge", head("POST", "/v1/grants", withKey, 1<<30), "413", "1048576 bytes"},
		{"a deep call", call("/v1/grants", nested(65)), "400", "body_too_deep"},
		{"a deep evaluation", call("/ofrep/v1/evaluate/flags", nested(65)), "400", "body_too_deep"},
		{"a call of tiny values", batch(200_000), "413", "2000 values"},
		{"a full batch", batch(500), "200", "free"},
		{"a long batch", batch(501), "422", "500"},
		{"a long form", signIn + form, "400", "too long"},
		{"a long header", head("GET", "/healthz", "Cookie: "+strings.Repeat("a", 24<<10)+"\r\n", 0), "431", "Too Large"},
		{"many headers", head("GET", "/healthz", tinyHeaders(101), 0), "431", "Too Large"},
		{"many signatures", head("POST", "/webhooks/polar", signatures, 0), "401", "webhook_unverified"},
		{"a long subject", read("/v1/subjects/" + strings.Repeat("a", 256) + "/entitlements"), "422", "255"},
		{"a long page", read("/v1/events?limit=501"), "422", "500"},
		{"a long wait", read("/v1/changes?wait=61"), "422", "60 seconds"},
		{"a long reason", call("/v1/subjects/a/erase", `{"reason":"`+strings.Repeat("a", 1001)+`"}`), "422", "1000 bytes"},
	} {
		if got := answerOn(s.send(tt.request)); !strings.HasPrefix(got, tt.status) || !strings.Contains(got, tt.says) {
			t.Errorf("%s: %.300s, want %s and %q", tt.name, got, tt.status, tt.says)
		}
	}
	s.await(`step=malformed_header .*more than 32 signatures`)

	// What is signed is never refused for its depth.
	deep := books.Event{ID: "deep", Body: []byte(nested(500_000))}
	s.deliver(newPolar(t), []books.Event{deep})
	kept := get[inbox.Event](s, "/v1/events/deep")
	if kept.State != "failed" || !strings.Contains(kept.Error, "64 levels") || kept.PayloadText != string(deep.Body) {
		t.Errorf("the deep delivery is %s, with %q and %d bytes", kept.State, kept.Error, len(kept.PayloadText))
	}
	s.wantSmall()
}
