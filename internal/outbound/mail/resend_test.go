package mail_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paidup-dev/paidup/internal/outbound/mail"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
)

func inProcess(transport http.RoundTripper) mail.Sender {
	return mail.NewResend(secret, "http://resend.test", transport)
}

func served(t *testing.T, handler http.Handler) mail.Sender {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return mail.NewResend(secret, s.URL+"/", s.Client().Transport)
}

func TestResendDropsRepeatsForAsLongAsItRemembers(t *testing.T) {
	now := receipt().Date
	fake := mailtest.NewResend(secret, func() time.Time { return now })
	sender, reworded := inProcess(fake), receipt()
	reworded.Subject = "Another subject"
	mustSend(t, sender, receipt())
	now = now.Add(sender.Remembers() - time.Second)
	mustSend(t, sender, receipt())
	mustSend(t, sender, reworded)
	wantSent(t, fake, 1)

	now = now.Add(time.Second)
	mustSend(t, sender, receipt())
	if sent := wantSent(t, fake, 2); sent[0].Raw != sent[1].Raw {
		t.Errorf("one message gave two bodies:\n%s\n%s", sent[0].Raw, sent[1].Raw)
	}
}

func TestResendKeyIsHashedOnlyWhereItDoesNotFit(t *testing.T) {
	fake := mailtest.NewResend(secret, time.Now)
	sender, long := served(t, fake), strings.Repeat("k", 256)
	for i, key := range []string{"receipt:polar:ord_1", long, long + "1", long + "2", "a b", "ü", "a\nb"} {
		m := receipt()
		m.Key = key
		mustSend(t, sender, m)
		mustSend(t, sender, m)
		if got := wantSent(t, fake, i+1)[i].ID; (got == key) != (i < 2) {
			t.Errorf("key %q was sent as %q", key, got)
		}
	}
}

func TestResendFailureThenRetrySendsOnce(t *testing.T) {
	for _, tt := range []struct {
		fault mailtest.ResendFault
		want  mail.Outcome
		wait  time.Duration
	}{
		{mailtest.FailBeforeSending, mail.Unknown, 0},
		{mailtest.FailAfterSending, mail.Unknown, 0},
		{mailtest.DropBeforeSending, mail.Unknown, 0},
		{mailtest.DropAfterSending, mail.Unknown, 0},
		{mailtest.KeyInFlight, mail.Later, 0},
		{mailtest.RateLimited, mail.Down, time.Second},
		{mailtest.QuotaExceeded, mail.Down, time.Hour},
		{mailtest.ResendFault{Status: 429, RetryAfter: 1000 * time.Hour}, mail.Down, 24 * time.Hour},
		{mailtest.ResendFault{Status: 422, Name: "monthly_quota_exceeded"}, mail.Down, time.Hour},
		{mailtest.ResendFault{Status: 401, Name: "validation_error"}, mail.Down, 0},
		{mailtest.ResendFault{Status: 422, Name: "invalid_from_address"}, mail.Down, 0},
		{mailtest.ResendFault{Status: 404}, mail.Down, 0},
		{mailtest.ResendFault{Status: 409, Name: "buyer@example.com"}, mail.Unknown, 0},
		{mailtest.ResendFault{Status: 400, Name: "invalid_idempotency_key"}, mail.Refused, 0},
	} {
		for _, overHTTP := range []bool{false, true} {
			fake := mailtest.NewResend(secret, time.Now)
			sender, first := inProcess(fake), receipt()
			if overHTTP {
				sender = served(t, fake)
			}
			// This leaves an idle connection, on which net/http would like to retry.
			first.Key = "first"
			mustSend(t, sender, first)

			fake.Fail(tt.fault)
			if got := wantFailure(t, sender.Send(t.Context(), receipt(), proceed), tt.want, ""); got.RetryAfter != tt.wait {
				t.Errorf("%+v: retry after %s, want %s", tt.fault, got.RetryAfter, tt.wait)
			}
			if sent := len(fake.Sent()) == 2; sent != tt.fault.AfterSending {
				t.Errorf("%+v: sent = %t", tt.fault, sent)
			}
			mustSend(t, sender, receipt())
			if wantSent(t, fake, 2); fake.Requests() != 3 {
				t.Errorf("%+v: %d requests for 3 sends", tt.fault, fake.Requests())
			}
		}
	}
}

func TestResendWrongKeyIsDown(t *testing.T) {
	sender := inProcess(mailtest.NewResend("another", time.Now))
	wantFailure(t, sender.Send(t.Context(), receipt(), proceed), mail.Down, "check mail.resend_api_key")
}

func TestResendThatCannotBeReachedIsDown(t *testing.T) {
	s := httptest.NewUnstartedServer(mailtest.NewResend(secret, time.Now))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	sender := mail.NewResend(secret, s.URL, nil)
	wantFailure(t, sender.Send(t.Context(), receipt(), proceed), mail.Down, "TLS certificate")
	s.Close()
	wantFailure(t, sender.Send(t.Context(), receipt(), proceed), mail.Down, "no connection could be made")
}

func TestResendRedirectIsNotFollowed(t *testing.T) {
	var requests atomic.Int32
	sender := served(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	}))
	if wantFailure(t, sender.Send(t.Context(), receipt(), proceed), mail.Down, "302"); requests.Load() != 1 {
		t.Errorf("%d requests, want 1", requests.Load())
	}
}

func TestResendEndlessAnswerIsNoSuccess(t *testing.T) {
	sender := served(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for _, err := io.WriteString(w, `{"id":"`); err == nil; {
			_, err = io.WriteString(w, strings.Repeat("x", 4096))
		}
	}))
	wantFailure(t, sender.Send(t.Context(), receipt(), proceed), mail.Unknown, "without a message id")
}

type silence struct{}

func (silence) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestResendCannotHoldASend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		wantFailure(t, inProcess(silence{}).Send(t.Context(), receipt(), proceed), mail.Unknown, "no answer came in time")
		if took := time.Since(start); took != 20*time.Second {
			t.Errorf("gave up after %s, want 20s", took)
		}
	})
}
