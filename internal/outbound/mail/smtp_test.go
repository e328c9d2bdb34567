package mail_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http/httptest"
	"net/textproto"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paidup-dev/paidup/internal/outbound/mail"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
)

func startSMTP(t *testing.T, options mailtest.SMTPOptions) *mailtest.SMTP {
	t.Helper()
	s, err := mailtest.NewSMTP(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func newSMTP(t *testing.T, url string) mail.Sender {
	t.Helper()
	sender, err := mail.NewSMTP(url)
	if err != nil {
		t.Fatal(err)
	}
	return sender
}

// certificate borrows httptest's, which is for example.com and loopback.
func certificate() (*tls.Config, *x509.CertPool) {
	s := httptest.NewTLSServer(nil)
	defer s.Close()
	roots := x509.NewCertPool()
	roots.AddCert(s.Certificate())
	return &tls.Config{Certificates: s.TLS.Certificates}, roots
}

func TestSMTPRepeatsHaveOneMessageID(t *testing.T) {
	s := startSMTP(t, mailtest.SMTPOptions{})
	sender, other := newSMTP(t, s.URL()), receipt()
	other.Key += "0"
	for _, m := range []mail.Message{receipt(), receipt(), other} {
		mustSend(t, sender, m)
	}
	sent := wantSent(t, s, 3)
	if sent[0].ID != sent[1].ID || sent[0].ID == sent[2].ID || !strings.HasSuffix(sent[0].ID, "@acme.example>") {
		t.Errorf("ids: %s, %s, %s", sent[0].ID, sent[1].ID, sent[2].ID)
	}
	if !strings.Contains(sent[0].Raw, "Date: Fri, 05 Mar 2027 12:00:00 +0000\r\n") {
		t.Errorf("the date is not the message's:\n%s", sent[0].Raw)
	}
	if sender.Remembers() != 0 {
		t.Error("SMTP claims to drop repeats")
	}
}

func TestSMTPOutcomeMatchesWhatTheServerKept(t *testing.T) {
	for _, tt := range []struct {
		fault mailtest.SMTPFault
		want  mail.Outcome
		text  string
		sent  int
	}{
		{mailtest.DeferRecipient, mail.Later, "450 4.2.0", 0},
		{mailtest.DeferMessage, mail.Later, "451 4.3.0", 0},
		{mailtest.RefuseMessage, mail.Refused, "554 5.7.1", 0},
		{mailtest.DropBeforeData, mail.Later, "did not reach", 0},
		{mailtest.DropAfterData, mail.Unknown, "went out", 1},
	} {
		s := startSMTP(t, mailtest.SMTPOptions{})
		s.Fail(tt.fault)
		wantFailure(t, newSMTP(t, s.URL()).Send(t.Context(), receipt(), proceed), tt.want, tt.text)
		wantSent(t, s, tt.sent)
	}
}

func TestSMTPFailedQuitIsASuccess(t *testing.T) {
	s := startSMTP(t, mailtest.SMTPOptions{})
	s.Fail(mailtest.DropAfterReply)
	mustSend(t, newSMTP(t, s.URL()), receipt())
	wantSent(t, s, 1)
}

func TestSMTPMissingLoginRefusesNoBuyer(t *testing.T) {
	s := startSMTP(t, mailtest.SMTPOptions{User: "acme", Password: secret})
	wantFailure(t, newSMTP(t, "smtp://"+s.Addr()).Send(t.Context(), receipt(), proceed), mail.Down, "wants a login")
}

func TestSMTPURLDecidesEncryptionAndLogin(t *testing.T) {
	serverTLS, roots := certificate()
	plain := mailtest.SMTPOptions{User: "acme", Password: secret}
	startTLS, implicit := plain, plain
	startTLS.TLS, implicit.TLS, implicit.ImplicitTLS = serverTLS, serverTLS, true
	for _, tt := range []struct {
		url     string
		server  mailtest.SMTPOptions
		dialled string // for a success
		failure string
	}{
		{url: "smtps://LOGIN@example.com", server: implicit, dialled: "example.com:465"},
		{url: "smtp://LOGIN@example.com", server: startTLS, dialled: "example.com:587"},
		{url: "SMTP://LOGIN@example.com:2525/?tls=optional", server: startTLS, dialled: "example.com:2525"},
		{url: "smtp://example.com?tls=optional", dialled: "example.com:587"},
		{url: "smtp://LOGIN@example.com?tls=none", server: plain, dialled: "example.com:587"},
		{url: "smtp://LOGIN@localhost:25", server: plain, dialled: "localhost:25"},
		{url: "smtp://LOGIN@[::1]:25", server: plain, dialled: "[::1]:25"},
		{url: "smtp://example.com", failure: "does not offer STARTTLS"},
		{url: "smtp://localhost?tls=required", failure: "does not offer STARTTLS"},
		{url: "smtp://LOGIN@example.com?tls=optional", server: plain, failure: "the password was not sent"},
		{url: "smtps://LOGIN@other.example", server: implicit, failure: "TLS certificate"},
		{url: "smtp://LOGIN@other.example", server: startTLS, failure: "TLS certificate"},
		{url: "smtps://example.com", failure: "does not speak TLS"},
		{url: "smtp://LOGIN-wrong@example.com", server: startTLS, failure: "refused the login (535"},
		{url: "smtp://LOGIN@localhost", failure: "offers no login"},
	} {
		t.Run(tt.url, func(t *testing.T) {
			s := startSMTP(t, tt.server)
			sender := newSMTP(t, strings.Replace(tt.url, "LOGIN", url.UserPassword("acme", secret).String(), 1))
			var dialled string
			mail.Reroute(sender, roots, func(_ context.Context, network, address string) (net.Conn, error) {
				dialled = address
				return net.Dial(network, s.Addr())
			})
			if tt.failure != "" {
				wantFailure(t, sender.Send(t.Context(), receipt(), func() error { return errors.New("begun") }), mail.Down, tt.failure)
				return
			}
			mustSend(t, sender, receipt())
			if wantSent(t, s, 1); dialled != tt.dialled {
				t.Errorf("dialled %s, want %s", dialled, tt.dialled)
			}
		})
	}
}

func TestWrongSMTPURLIsExplainedAndNotQuoted(t *testing.T) {
	for raw, want := range map[string]string{
		"example.com:587":                      "is not an SMTP URL",
		"https://me:s3cr@example.com":          "is not an SMTP URL",
		"smtp://me:s3cr@":                      "is not an SMTP URL",
		"smtp://me:s3cr/t@example.com":         "percent-encode",
		"smtp://me:12#s3cr@example.com":        "percent-encode",
		"smtp://me:12?s3cr@example.com":        "percent-encode",
		"smtp://s3cr@example.com":              "half of a login",
		"smtp://me:s3cr@example.com:70000":     "port out of range",
		"smtp://me:s3cr@example.com?tls=off":   "use ?tls=required",
		"smtps://me:s3cr@example.com?tls=none": "always uses TLS",
	} {
		if _, err := mail.NewSMTP(raw); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr") {
			t.Errorf("%s: got %v, want an error with %q", raw, err, want)
		}
	}
}

// The server answers the first few turns and then misbehaves. Time is synctest's.
func TestSMTPServerCannotHoldASend(t *testing.T) {
	turns := []string{"220 hello", "250 hello", "250 sender", "250 recipient", "354 go on"}
	hang := func(c net.Conn) { _, _ = io.Copy(io.Discard, c) }
	answerForEver := func(c net.Conn) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(c, "250-"+strings.Repeat("x", 900)+"\r\n")
		}
	}
	for _, tt := range []struct {
		name  string
		turns int
		then  func(net.Conn)
		want  mail.Outcome
		after time.Duration
	}{
		{"silent greeting", 0, hang, mail.Down, 10 * time.Second},
		{"endless greeting", 0, answerForEver, mail.Down, 0},
		{"silent at the sender", 2, hang, mail.Down, 20 * time.Second},
		{"silent at the recipient", 3, hang, mail.Later, 20 * time.Second},
		{"silent after the content", 5, hang, mail.Unknown, 20 * time.Second},
		{"endless after the content", 5, answerForEver, mail.Unknown, 0},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, conn := net.Pipe()
				go func() {
					text := textproto.NewConn(conn)
					for _, turn := range turns[:tt.turns] {
						_ = text.PrintfLine("%s", turn)
						if strings.HasPrefix(turn, "354") {
							_, _ = text.ReadDotBytes()
						} else {
							_, _ = text.ReadLine()
						}
					}
					tt.then(conn)
				}()
				sender := newSMTP(t, "smtp://localhost")
				mail.Reroute(sender, nil, func(context.Context, string, string) (net.Conn, error) { return client, nil })
				start := time.Now()
				wantFailure(t, sender.Send(t.Context(), receipt(), proceed), tt.want, "")
				if took := time.Since(start); took < tt.after || took > tt.after+time.Second {
					t.Errorf("gave up after %s, want %s", took, tt.after)
				}
			})
		})
	}
}

func TestSMTPServerThatIsGoneIsDown(t *testing.T) {
	s := startSMTP(t, mailtest.SMTPOptions{User: "acme", Password: secret})
	s.Close()
	wantFailure(t, newSMTP(t, s.URL()).Send(t.Context(), receipt(), proceed), mail.Down, "no connection could be made")
}
