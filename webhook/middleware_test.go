package webhook_test

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/paidup-dev/paidup/webhook"
)

// serve sends one request through the middleware to a handler that echoes the body.
func serve(t *testing.T, v vector, opts webhook.MiddlewareOptions, header http.Header, body io.Reader) (answer *httptest.ResponseRecorder, log string) {
	t.Helper()
	var logged bytes.Buffer
	opts.Logger = slog.New(slog.NewJSONHandler(&logged, nil))
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(w, r.Body); err != nil {
			t.Error(err)
		}
	})
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", body)
	r.Header = header
	answer = httptest.NewRecorder()
	verifier(t, v.scheme, v.secret).Middleware(echo, opts).ServeHTTP(answer, r)
	return answer, logged.String()
}

func wantProblem(t *testing.T, answer *httptest.ResponseRecorder, status int, code string) {
	t.Helper()
	var problem struct {
		Status int
		Code   string
	}
	err := json.Unmarshal(answer.Body.Bytes(), &problem)
	if err != nil || answer.Code != status || problem.Status != status || problem.Code != code ||
		answer.Header().Get("Content-Type") != "application/problem+json" {
		t.Errorf("got %d %v %.200s, want the problem %d %s", answer.Code, answer.Header(), answer.Body, status, code)
	}
}

func TestEveryFailureGetsTheSameAnswerAndOnlyTheLogSaysWhy(t *testing.T) {
	refusal := httptest.NewRecorder()
	webhook.Refuse(refusal)
	for _, v := range []vector{polarOld, stripe} {
		for _, a := range v.attempts() {
			t.Run(v.name+"/"+a.name, func(t *testing.T) {
				opts := webhook.MiddlewareOptions{Now: func() time.Time { return v.now().Add(a.clock) }}
				answer, log := serve(t, v, opts, a.header, strings.NewReader(a.body))
				if a.want == nil {
					if answer.Code != http.StatusOK || answer.Body.String() != a.body || log != "" {
						t.Errorf("got %d %s, log %q; want the body passed on in silence", answer.Code, answer.Body, log)
					}
					return
				}
				wantProblem(t, answer, http.StatusUnauthorized, "webhook_unverified")
				if answer.Body.String() != refusal.Body.String() || !strings.Contains(log, a.want.Error()) {
					t.Errorf("answer %s, log %s; want the one refusal, and %q logged", answer.Body, log, a.want)
				}
				for _, private := range []string{v.secret, v.signature[7:20], polarID, "order.paid", "evt_1", "99999999999"} {
					if strings.Contains(log, private) {
						t.Errorf("the log holds %q: %s", private, log)
					}
				}
			})
		}
	}
}

func TestOnlyBodiesOverTheLimitAreRefusedForSize(t *testing.T) {
	for _, tt := range []struct {
		limit int64
		size  int
		fits  bool
	}{
		{0, 0, true}, {0, 22_000, true}, {0, 200_000, true},
		{0, webhook.DefaultMaxBodyBytes, true}, {0, webhook.DefaultMaxBodyBytes + 1, false},
		{100, 100, true}, {100, 101, false},
	} {
		body := bytes.Repeat([]byte{0xff}, tt.size)
		header, err := webhook.Sign(webhook.Polar(), webhook.Message{ID: polarID, Time: time.Now(), Body: body}, oldSecret)
		if err != nil {
			t.Fatal(err)
		}
		answer, log := serve(t, polarOld, webhook.MiddlewareOptions{MaxBodyBytes: tt.limit}, header, bytes.NewReader(body))
		if tt.fits {
			if answer.Code != http.StatusOK || !bytes.Equal(answer.Body.Bytes(), body) {
				t.Errorf("%d bytes: got %d with %d bytes", tt.size, answer.Code, answer.Body.Len())
			}
			continue
		}
		wantProblem(t, answer, http.StatusRequestEntityTooLarge, "body_too_large")
		if !strings.Contains(log, "size limit") || strings.Contains(log, "signature") {
			t.Errorf("%d bytes: logged %s", tt.size, log)
		}
	}
}

func TestABodyThatBreaksOffIsNotTakenForAForgery(t *testing.T) {
	body := io.MultiReader(strings.NewReader(polarBody), iotest.ErrReader(io.ErrUnexpectedEOF))
	answer, _ := serve(t, polarOld, webhook.MiddlewareOptions{Now: polarOld.now}, polarOld.header(), body)
	wantProblem(t, answer, http.StatusBadRequest, "body_incomplete")
}
