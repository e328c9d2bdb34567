package e2e

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/web/guard"
)

// A stall is what a client sends before it goes silent, and how many such clients are too many.
type stall struct {
	name, sends string
	clients     int
}

func stalls() []stall {
	return []stall{
		{"silent", "", guard.MaxStrangers + 200},
		{"idle", head("GET", "/healthz", "", 0), guard.MaxStrangers + 200},
		{"half a header", "GET / HTTP/1.1\r\nCookie: " + strings.Repeat("a", 15<<10) + "\r\n" + tinyHeaders(1000), guard.MaxStrangers + 200},
		{"a long header and no body", head("POST", "/webhooks/polar", "Cookie: "+strings.Repeat("a", 15<<10)+"\r\n", 32<<10), guard.MaxStrangers + 200},
		{"most of a delivery", head("POST", "/webhooks/polar", "", 1<<20) + strings.Repeat("a", 1<<20-1), 300},
		{"most of a call, with a key", head("POST", "/v1/entitlements/batch", withKey, 100) + "{", 600},
	}
}

func TestSlowAndSilentClientsStarveNobody(t *testing.T) {
	t.Parallel()
	for _, tt := range stalls() {
		t.Run(tt.name, func(t *testing.T) {
			s, polar := serveCapped(t, storetest.SQLite(t)), newPolar(t)
			for range tt.clients {
				s.send(tt.sends)
			}
			// The client has no connection yet, and the delivery is larger than most.
			event := subscriptionEvent(t, polar, "org_42")
			event.Body = append(event.Body, bytes.Repeat([]byte(" "), 200<<10)...)
			s.deliver(polar, []books.Event{event})
			if seats := s.seats("org_42"); seats != 5 {
				t.Errorf("org_42 has %d seats, want 5", seats)
			}
			wantText(t, answerOn(s.send(head("GET", "/healthz", "", 0))), "200 OK")
			s.wantSmall()
			s.wantShortLog()
		})
	}
}

func (s *server) wantShortLog() {
	s.t.Helper()
	if lines := strings.Count(s.stderr.String(), "level=WARN"); lines > 100 {
		s.t.Errorf("%d warnings: %s", lines, s)
	}
}

// crowd is requests that are all sent at once.
type crowd struct {
	sync.WaitGroup
	answered, overloaded atomic.Int64
}

// crowd expects each request to get the usual status, or 503 with Retry-After.
func (s *server) crowd(size, usual int, request func(i int) *http.Request) *crowd {
	c := &crowd{}
	for i := range size {
		r := request(i)
		c.Go(func() {
			response, err := s.client.Do(r)
			if err != nil {
				// A client that is still sending may miss the refusal, and see only the close.
				if r.ContentLength <= guard.UsualBodyBytes {
					s.t.Error(err)
				}
				return
			}
			defer response.Body.Close()
			switch body, _ := io.ReadAll(response.Body); {
			case response.StatusCode == usual:
				c.answered.Add(1)
			case response.StatusCode != http.StatusServiceUnavailable || response.Header.Get("Retry-After") == "":
				s.t.Errorf("%s %s", response.Status, body)
			case bytes.Contains(body, []byte(`"overloaded"`)):
				c.overloaded.Add(1)
			}
		})
	}
	return c
}

func TestForgeriesNeitherStarveDeliveriesNorFillTheLog(t *testing.T) {
	t.Parallel()
	s, shop := serveCapped(t, storetest.SQLite(t)), newShop(t)
	signed := shop.polar.Request(t.Context(), s.webhookURL(), subscriptionEvent(t, shop.polar, "org_42")).Header
	const rounds, atOnce = 5, 200
	l := shop.load(nil, s)
	for range rounds {
		forged := s.crowd(atOnce, http.StatusUnauthorized, func(int) *http.Request { return s.request(http.MethodPost, "/webhooks/polar", signed, "{}") })
		guessed := s.crowd(atOnce, http.StatusUnauthorized, func(int) *http.Request { return s.request(http.MethodGet, "/v1/events", http.Header{}, "") })
		forged.Wait()
		guessed.Wait()
	}
	l.awaitAccepted(s, senders)
	wantAnswers(s, l.stop(), http.StatusOK)

	s.do(s.request(http.MethodPost, "/webhooks/polar", http.Header{}, "{}"), http.StatusUnauthorized)
	s.await("step=missing_header")
	s.wantSmall()
	s.client.CloseIdleConnections()
	s.signal(syscall.SIGTERM)
	s.wantExit(0)
	s.wantShortLog()
	for _, step := range []string{"no_match", "unauthorized"} {
		accounted := 0
		for _, line := range regexp.MustCompile(`step=`+step+`(?: left_out=(\d+))?`).FindAllStringSubmatch(s.stderr.String(), -1) {
			leftOut, _ := strconv.Atoi(line[1])
			accounted += max(leftOut, 1)
		}
		if accounted != rounds*atOnce {
			t.Errorf("the log accounts for %d refusals at %s, want %d", accounted, step, rounds*atOnce)
		}
	}
}

func TestOverloadGives503AndLeavesTheOtherKindsAlone(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		name              string
		count, size, fits int
	}{
		{"many deliveries", 700, 5 << 10, 512},
		{"large deliveries", 200, 1 << 20, 1},
	} {
		t.Run(tt.name, func(t *testing.T) {
			database := storetest.SQLite(t)
			s, polar := serveCapped(t, database), newPolar(t)
			s.deliver(polar, []books.Event{subscriptionEvent(t, polar, "org_42")})

			// While this holds the database's write lock, no delivery can finish.
			lock, err := storetest.Connect(t, database).BeginTx(t.Context(), nil)
			if err == nil {
				_, err = lock.ExecContext(t.Context(), "UPDATE events SET attempts = attempts")
			}
			if err != nil {
				t.Fatal(err)
			}
			body := append([]byte(`{"type":"benefit.created"}`), bytes.Repeat([]byte(" "), tt.size-30)...)
			deliveries := s.crowd(tt.count, http.StatusOK, func(i int) *http.Request {
				return polar.Request(t.Context(), s.webhookURL(), books.Event{ID: strconv.Itoa(i), Body: body})
			})
			s.until("overload", func() bool { return deliveries.overloaded.Load() > 0 })
			if seats := s.seats("org_42"); seats != 5 {
				t.Errorf("org_42 has %d seats, want 5", seats)
			}
			get[any](s, "/healthz")
			get[any](s, "/v1/events?limit=1")

			_ = lock.Rollback()
			deliveries.Wait()
			if refused := int(deliveries.overloaded.Load()); refused > tt.count-tt.fits {
				t.Errorf("%d of %d were refused, but %d fit", refused, tt.count, tt.fits)
			}
			s.deliver(polar, []books.Event{subscriptionEvent(t, polar, "org_43")})
			s.wantSmall()
			s.wantShortLog()
		})
	}
}

func TestLongPollsHaveABoundOfTheirOwn(t *testing.T) {
	t.Parallel()
	s, polar := serveCapped(t, storetest.SQLite(t)), newPolar(t)
	polls := s.crowd(300, http.StatusOK, func(int) *http.Request { return s.asAdmin("/v1/changes?wait=60") })
	s.until("all but 256 polls to be refused", func() bool { return polls.overloaded.Load() == 300-256 })

	reads := s.crowd(256, http.StatusOK, func(int) *http.Request { return s.asAdmin("/v1/subjects/org_42/entitlements") })
	reads.Wait()
	s.deliver(polar, []books.Event{subscriptionEvent(t, polar, "org_42")})
	polls.Wait()
	if reads.answered.Load() != 256 || polls.answered.Load() != 256 {
		t.Errorf("%d reads and %d polls were answered, want 256 of each", reads.answered.Load(), polls.answered.Load())
	}
	s.wantSmall()
}
