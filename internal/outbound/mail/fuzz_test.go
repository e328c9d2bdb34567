package mail_test

import (
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/paidup-dev/paidup/internal/outbound/mail"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
)

func FuzzABuyersNameStaysInItsHeader(f *testing.F) {
	for _, seed := range []string{"a\r\nBcc: b@example.com", `Zoë "\ <b@example.com>, `, "=?utf-8?q?a=0D=0A?=", "=??\xff", strings.Repeat("é", 300)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		fake, m := mailtest.NewResend(secret, time.Now), receipt()
		m.ToName, m.Subject = name, "For "+name
		mustSend(t, inProcess(fake), m)
		if got := wantSent(t, fake, 1)[0]; got.ToAddress != m.ToAddress || strings.ContainsFunc(got.ToName+got.Subject, unicode.IsControl) {
			t.Errorf("sent to %q <%s> about %q", got.ToName, got.ToAddress, got.Subject)
		}
	})
}

// NewSMTP opens no connection.
func FuzzARefusedSMTPURLIsNeverQuoted(f *testing.F) {
	for _, seed := range []string{"@localhost", "/#@localhost", "%zz@localhost:0", "?tls=none@localhost", ""} {
		f.Add("smtp://user:", seed)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		if _, err := mail.NewSMTP(before + "s3cr3t" + after); err != nil && strings.Contains(err.Error(), "s3cr3t") {
			t.Error(err)
		}
	})
}
