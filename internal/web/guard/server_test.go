package guard_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/web/guard"
)

const roomFor = 4

// serve starts a server that reads each body, and trusts the path /known. It says
// on reading when it has had a body's first byte.
func serve(t *testing.T) (address string, reading chan struct{}) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	reading = make(chan struct{}, 100)
	server := &http.Server{Handler: guard.Bodies(roomFor*guard.UsualBodyBytes, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/known" {
			guard.Trust(w, r)
		}
		if n, _ := r.Body.Read(make([]byte, 1)); n > 0 {
			reading <- struct{}{}
		}
		if _, err := io.Copy(io.Discard, r.Body); errors.Is(err, guard.ErrCrowdedOut) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))}
	bounded := guard.Connections(server, listener, slog.New(slog.DiscardHandler))
	go func() { _ = server.Serve(bounded) }()
	t.Cleanup(func() { server.Close() })
	return listener.Addr().String(), reading
}

type client struct {
	t       *testing.T
	conn    net.Conn
	answers *bufio.Reader
}

func dial(t *testing.T, address string) client {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return client{t: t, conn: conn, answers: bufio.NewReaderSize(conn, 256)}
}

func (c client) send(text string) client {
	// A connection that is closed shows when its answer is wanted.
	_, _ = io.WriteString(c.conn, text)
	return c
}

// want reads an answer, and reports whether the connection stays open.
func (c client) want(status int) (open bool) {
	c.t.Helper()
	answer, err := http.ReadResponse(c.answers, nil)
	if err != nil {
		c.t.Fatal(err)
	}
	defer answer.Body.Close()
	if answer.StatusCode != status {
		c.t.Fatalf("%s, want %d", answer.Status, status)
	}
	return !answer.Close
}

func get(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: test\r\n\r\n" }

func post(length int) string {
	return fmt.Sprintf("POST / HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n", length)
}

func TestTheOldestStrangerMakesWayAndAKnownClientNever(t *testing.T) {
	address, _ := serve(t)
	known := dial(t, address).send(get("/known"))
	known.want(http.StatusOK)
	oldest, next := dial(t, address), dial(t, address)
	for range guard.MaxStrangers - 2 {
		dial(t, address)
	}

	dial(t, address).send(get("/")).want(http.StatusOK)
	if _, err := oldest.answers.ReadByte(); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest stranger read %v, want the end", err)
	}
	next.send(get("/")).want(http.StatusOK)
	known.send(get("/")).want(http.StatusOK)
}

func TestAKnownClientPastTheLimitIsAnsweredButNotKept(t *testing.T) {
	address, _ := serve(t)
	for i := range guard.MaxKnown + 1 {
		if kept := dial(t, address).send(get("/known")).want(http.StatusOK); kept != (i < guard.MaxKnown) {
			t.Fatalf("connection %d kept: %t", i+1, kept)
		}
	}
}

func TestTheSlowestBodyMakesWay(t *testing.T) {
	address, reading := serve(t)
	var slow []client
	for range roomFor {
		slow = append(slow, dial(t, address).send(post(2)+"a"))
		<-reading
	}

	dial(t, address).send(post(2*guard.UsualBodyBytes) + strings.Repeat("a", 2*guard.UsualBodyBytes)).want(http.StatusOK)
	for _, c := range slow[:2] {
		if c.want(http.StatusServiceUnavailable) {
			t.Error("a connection with half a body in it stays open")
		}
	}
	for _, c := range slow[2:] {
		c.send("b").want(http.StatusOK)
	}
}

func TestHeaderLinesAreCountedForEachRequestAndNeverInABody(t *testing.T) {
	address, _ := serve(t)
	head := func(lines int) string {
		text := []byte("GET / HTTP/1.1\r\nHost: test\r\n")
		for i := range lines - 1 {
			text = fmt.Appendf(text, "Line-%d: %0100d\r\n", i, i)
		}
		return string(text)
	}
	c := dial(t, address)
	for range 2 {
		c.send(head(guard.MaxHeaderLines) + "\r\n").want(http.StatusOK)
		c.send(post(20_000) + strings.Repeat("\n", 20_000)).want(http.StatusOK)
	}
	// The refusal does not wait for the header's end.
	c.send(head(guard.MaxHeaderLines + 2)).want(http.StatusRequestHeaderFieldsTooLarge)
	dial(t, address).send(head(guard.MaxHeaderLines+2) + "\r\n").want(http.StatusRequestHeaderFieldsTooLarge)
}
