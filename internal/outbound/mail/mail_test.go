package mail_test

import (
	"context"
	"encoding/json"
	"errors"
	netmail "net/mail"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/paidup-dev/paidup/internal/outbound/mail"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
)

const secret = "s3cr/t@#"

func receipt() mail.Message {
	return mail.Message{
		Key: "receipt:polar:ord_1", Date: time.Date(2027, 3, 5, 12, 0, 0, 0, time.UTC),
		From: `"Acme, Inc." <billing@acme.example>`, ReplyTo: "help@acme.example",
		ToName: "Grace", ToAddress: "buyer@example.com", Subject: "Your receipt",
		Text: "Paid ¥500\n.\n" + strings.Repeat("long ", 400) + "line\n", HTML: "<p>Paid ¥500</p>\n",
	}
}

func proceed() error { return nil }

func mustSend(t *testing.T, s mail.Sender, m mail.Message) {
	t.Helper()
	if err := s.Send(t.Context(), m, proceed); err != nil {
		t.Fatal(err)
	}
}

// wantFailure also checks that the error gives nothing away.
func wantFailure(t *testing.T, err error, outcome mail.Outcome, text string) mail.Error {
	t.Helper()
	failure, ok := errors.AsType[*mail.Error](err)
	if !ok || failure.Outcome != outcome || !strings.Contains(failure.Message, text) {
		t.Fatalf("got %#v\nwant outcome %s with: %s", err, outcome, text)
	}
	for _, private := range []string{"s3cr", "buyer@", "Grace"} {
		if strings.Contains(err.Error(), private) {
			t.Errorf("%q is in: %v", private, err)
		}
	}
	return *failure
}

type server interface {
	Sent() []mailtest.Mail
	SetDown(bool)
	Refuse(string)
}

func wantSent(t *testing.T, s server, count int) []mailtest.Mail {
	t.Helper()
	sent := s.Sent()
	if len(sent) != count {
		t.Fatalf("%d messages were sent, want %d", len(sent), count)
	}
	return sent
}

func eachSender(t *testing.T, test func(*testing.T, mail.Sender, server)) {
	t.Run("SMTP", func(t *testing.T) {
		s := startSMTP(t, mailtest.SMTPOptions{User: "acme", Password: secret})
		test(t, newSMTP(t, s.URL()), s)
	})
	t.Run("Resend", func(t *testing.T) {
		fake := mailtest.NewResend(secret, time.Now)
		test(t, inProcess(fake), fake)
	})
}

func TestMessageArrivesAsWritten(t *testing.T) {
	for name, edit := range map[string]func(*mail.Message){
		"both bodies": func(*mail.Message) {},
		"text only":   func(m *mail.Message) { m.HTML = "" },
		"HTML only":   func(m *mail.Message) { m.Text = "" },
		"odd address": func(m *mail.Message) { m.ToAddress = "zoë+o'neil@bücher.example" },
		"no name":     func(m *mail.Message) { m.ToName = "" },
	} {
		t.Run(name, func(t *testing.T) {
			eachSender(t, func(t *testing.T, sender mail.Sender, s server) {
				m := receipt()
				edit(&m)
				mustSend(t, sender, m)
				want := mailtest.Mail{
					From:    netmail.Address{Name: "Acme, Inc.", Address: "billing@acme.example"},
					ReplyTo: netmail.Address{Address: m.ReplyTo},
					ToName:  m.ToName, ToAddress: m.ToAddress, Subject: m.Subject, Text: m.Text, HTML: m.HTML,
				}
				if diff := cmp.Diff(want, wantSent(t, s, 1)[0], cmpopts.IgnoreFields(want, "ID", "Raw")); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		})
	}
}

func TestNamesAndSubjectsStayText(t *testing.T) {
	eachSender(t, func(t *testing.T, sender mail.Sender, s server) {
		for i, tt := range []struct{ text, want string }{
			{"Ann\r\nBcc: other@example.com", "Ann Bcc: other@example.com"},
			{"a\n\nb\x00c\u2028d\u0085e", "a b c d e"},
			{text: `Smith, "Ann" <other@example.com>; (x) \`},
			{text: `<b>Zoë</b>, "山田" 🎉`},
			{text: `Zoë \ Müller`},
			{text: "100%s %d ?= x"},
			{text: strings.Repeat("山", 100)},
			{"=?utf-8?q?a=0D=0Ab?=", "= ?utf-8?q?a=0D=0Ab?="},
			{"caf\xe9", "caf\uFFFD"},
		} {
			if tt.want == "" {
				tt.want = tt.text
			}
			m := receipt()
			m.Key, m.ToName, m.Subject = tt.text, tt.text, tt.text
			if err := sender.Send(t.Context(), m, proceed); err != nil {
				t.Fatalf("%q: %v", tt.text, err)
			}
			got := wantSent(t, s, i+1)[i]
			if got.ToName != tt.want || got.Subject != tt.want || got.ToAddress != m.ToAddress || strings.Contains(got.Raw, "\nBcc") {
				t.Errorf("%q arrived for %q <%s> with the subject %q", tt.text, got.ToName, got.ToAddress, got.Subject)
			}
		}
	})
}

func TestOverlongNameAndSubjectAreShortened(t *testing.T) {
	eachSender(t, func(t *testing.T, sender mail.Sender, s server) {
		m := receipt()
		m.ToName, m.Subject = strings.Repeat("n", 5000), strings.Repeat("s", 5000)
		mustSend(t, sender, m)
		if got := wantSent(t, s, 1)[0]; got.ToName != m.ToName[:99]+"…" || got.Subject != m.Subject[:239]+"…" {
			t.Errorf("name %q, subject %q", got.ToName, got.Subject)
		}
	})
}

func TestMalformedMessageIsRefusedBeforeItBegins(t *testing.T) {
	eachSender(t, func(t *testing.T, sender mail.Sender, s server) {
		refuse := func(m mail.Message, text string) {
			t.Helper()
			wantFailure(t, sender.Send(t.Context(), m, func() error { return errors.New("begun") }), mail.Refused, text)
		}
		for _, address := range []string{
			"", "buyer", "buyer@", "buyer@example.com, other@example.com", "Grace <buyer@example.com>",
			"buyer@example.com\r\nRCPT TO:<other@example.com>", strings.Repeat("a", 250) + "buyer@example.com",
		} {
			m := receipt()
			m.ToAddress = address
			refuse(m, "recipient's address")
		}
		for text, edit := range map[string]func(*mail.Message){
			"mail.from":     func(m *mail.Message) { m.From = "Acme" },
			"mail.reply_to": func(m *mail.Message) { m.ReplyTo = "help" },
			"no key":        func(m *mail.Message) { m.Key = "" },
		} {
			m := receipt()
			edit(&m)
			refuse(m, text)
		}
		wantSent(t, s, 0)
	})
}

func TestNothingIsSentUntilBeginSucceeds(t *testing.T) {
	eachSender(t, func(t *testing.T, sender mail.Sender, s server) {
		taken := errors.New("another replica has it")
		if err := sender.Send(t.Context(), receipt(), func() error { return taken }); err != taken { //nolint:errorlint // It must not be wrapped.
			t.Errorf("got %v, want begin's own error", err)
		}
		calls := 0
		err := sender.Send(t.Context(), receipt(), func() error {
			calls++
			wantSent(t, s, 0)
			return nil
		})
		if err != nil || calls != 1 {
			t.Errorf("begin was called %d times, and Send gave %v", calls, err)
		}
		wantSent(t, s, 1)
	})
}

func TestCancelledSendDoesNotBegin(t *testing.T) {
	eachSender(t, func(t *testing.T, sender mail.Sender, s server) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		wantFailure(t, sender.Send(ctx, receipt(), func() error { return errors.New("begun") }), mail.Down, "cancelled")
		wantSent(t, s, 0)
	})
}

func TestMessagePassesOnceAnOutageEnds(t *testing.T) {
	eachSender(t, func(t *testing.T, sender mail.Sender, s server) {
		s.SetDown(true)
		wantFailure(t, sender.Send(t.Context(), receipt(), proceed), mail.Down, "")
		s.SetDown(false)
		mustSend(t, sender, receipt())
		wantSent(t, s, 1)
	})
}

func TestRefusedRecipientIsFinalAndRefusedSenderIsNot(t *testing.T) {
	eachSender(t, func(t *testing.T, sender mail.Sender, s server) {
		s.Refuse("buyer@example.com")
		wantFailure(t, sender.Send(t.Context(), receipt(), proceed), mail.Refused, "check the buyer's address")
		s.Refuse("billing@acme.example")
		wantFailure(t, sender.Send(t.Context(), receipt(), proceed), mail.Down, "mail.from")
		wantSent(t, s, 0)
	})
}

func TestStoredMessagesStayReadable(t *testing.T) {
	const stored = `{"key":"k","date":"2027-03-05T12:00:00Z","from":"f","reply_to":"r","to_name":"n","to_address":"a","subject":"s","text":"t","html":"h"}`
	want := mail.Message{Key: "k", Date: receipt().Date, From: "f", ReplyTo: "r", ToName: "n", ToAddress: "a", Subject: "s", Text: "t", HTML: "h"}
	var got mail.Message
	if err := json.Unmarshal([]byte(stored), &got); err != nil || !cmp.Equal(want, got) {
		t.Errorf("got %+v, %v", got, err)
	}
}
