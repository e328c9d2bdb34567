package config_test

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/webhook"
)

func pushSecret(bytes int) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", bytes)))
}

func TestPushesAndMailLoadWithAndWithoutSecrets(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "paidup.toml")
	write(t, filepath.Join(folder, "receipt.txt"), "\uFEFFPaid {{.Total}}\n")
	write(t, filepath.Join(folder, "receipt.html"), "<p>{{.Total}}</p>")
	write(t, path, polar+`receipts = true
[pushes]
licensing = { url = "env:TEST_URL", secrets = ["env:TEST_SECRET", "`+pushSecret(64)+`"] }
app = { url = "http://127.0.0.1:9000/paidup", secrets = "env:TEST_SECRET" }
[mail]
from = "Acme <billing@example.com>"
reply_to = "help@example.com"
resend_api_key = "env:TEST_SECRET"
resend_url = "http://127.0.0.1:9001/"
subject_line = "Order {{.PaymentID}}"
text_template = "receipt.txt"
html_template = "receipt.html"
`)
	want := config.Config{
		Pushes: map[string]config.Push{"app": {}, "licensing": {}},
		Mail: config.Mail{
			From: "Acme <billing@example.com>", ReplyTo: "help@example.com", ResendURL: "http://127.0.0.1:9001",
			SubjectLine: "Order {{.PaymentID}}", TextTemplate: "Paid {{.Total}}\n", HTMLTemplate: "<p>{{.Total}}</p>",
		},
	}
	check := func(c config.Config, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		c = mustCheck(t, c)
		if diff := cmp.Diff(want, config.Config{Pushes: c.Pushes, Mail: c.Mail}, sameSettings); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		if catalog := config.Catalog(c); !cmp.Equal(catalog.Targets, []string{"app", "licensing"}) || !catalog.Connections["polar"].Receipts {
			t.Errorf("catalog = %+v", catalog)
		}
	}
	check(config.LoadWithoutSecrets(path))

	t.Setenv("TEST_URL", "https://me:pw@example.com/in?token=t")
	t.Setenv("TEST_SECRET", pushSecret(24))
	want.Mail.ResendAPIKey = pushSecret(24)
	want.Pushes["app"] = config.Push{URL: "http://127.0.0.1:9000/paidup", Secrets: []string{pushSecret(24)}}
	want.Pushes["licensing"] = config.Push{URL: "https://me:pw@example.com/in?token=t", Secrets: []string{pushSecret(24), pushSecret(64)}}
	check(config.Load(path))
	if _, err := webhook.Sign(webhook.Standard(), webhook.Message{ID: "1", Time: time.Now()}, want.Pushes["licensing"].Secrets...); err != nil {
		t.Errorf("accepted secrets cannot sign: %v", err)
	}
}

func TestOneMistakeInPushesOrMailGivesOneMessage(t *testing.T) {
	const (
		target = "[pushes.a]\nurl = 'https://example.com'\n"
		from   = "[mail]\nfrom = 'a@example.com'\n"
		smtp   = from + "smtp_url = 'smtp://me:" + secret + "@example.com'\n"
	)
	signed := "[pushes.a]\nsecrets = '" + pushSecret(32) + "'\n"
	whole := signed + "url = 'https://example.com'\n"
	folder := t.TempDir()
	write(t, filepath.Join(folder, "blank"), " \n")
	write(t, filepath.Join(folder, "latin1"), "caf\xe9")
	for text, want := range map[string]string{
		signed:                             `1: pushes.a.url: is missing`,
		whole + "events = ['trial.ended']": `4: pushes.a.events: has "trial.ended", which Paidup does not send; choose from entitlements.changed, subscription.past_due`,
		whole + "events = []":              `4: pushes.a.events: is empty`,
		whole + "events = [1]":             `4: pushes.a.events: is not text`,
		signed + "url = 'ftp://me:" + secret + "@x'":                       `3: pushes.a.url: is not an http or https URL`,
		signed + "url = 'https://x:" + secret + "'":                        `3: pushes.a.url: is not an http or https URL`,
		signed + "url = 'env:TEST_UNSET'":                                  `3: pushes.a.url: environment variable "TEST_UNSET" is not set`,
		target:                                                             `1: pushes.a.secrets: is missing or empty; make one with: echo "whsec_$(openssl rand -base64 32)"`,
		target + "secrets = '" + pushSecret(23) + "'":                      `3: pushes.a.secrets: is not "whsec_" and the padded base64 of 24 to 64 bytes; make one`,
		target + "secrets = '" + pushSecret(65) + "'":                      `3: pushes.a.secrets: is not "whsec_"`,
		target + "secrets = '" + pushSecret(32)[6:] + "'":                  `3: pushes.a.secrets: is not "whsec_"`,
		target + "secrets = ['" + pushSecret(32) + "', '" + secret + "!']": `3: pushes.a.secrets: entry 2: is not "whsec_"`,
		polar + "receipts = true":                                          `5: connections.polar.receipts: needs a way to send mail; add [mail]`,
		"mail = true\n" + polar + "receipts = true":                        `1: mail: cannot be true or false`,
		from: `1: mail.smtp_url: is missing; set it, or resend_api_key`,
		from + "resend_api_key = 'env:TEST_UNSET'":                           `3: mail.resend_api_key: environment variable`,
		from + "resend_apikey = 'k'":                                         `3: mail.resend_apikey: unknown key`,
		from + "resend_api_key = 'k'\nresend_url = 'https://me:pw@x'":        `4: mail.resend_url: has a user name or password; remove it, and put the token in resend_api_key`,
		"[mail]\nresend_api_key = 'k'":                                       `1: mail.from: is missing`,
		strings.Replace(smtp, "a@example.com", "A, Inc. <a@example.com>", 1): `2: mail.from: is not one mail address`,
		smtp + "reply_to = 'help'":                                           `4: mail.reply_to: is not one mail address`,
		smtp + "resend_api_key = 'k'":                                        `4: mail.resend_api_key: is set together with smtp_url`,
		smtp + "resend_url = 'https://example.com'":                          `4: mail.resend_url: has no effect with smtp_url`,
		smtp + "html_template = '<p>{{.Total}}</p>'":                         `4: mail.html_template: is not a path`,
		smtp + "html_template = 'gone.html'":                                 `4: mail.html_template: cannot read`,
		smtp + "text_template = '" + filepath.Join(folder, "blank") + "'":    `is empty; write the template`,
		smtp + "text_template = '" + filepath.Join(folder, "latin1") + "'":   `is not UTF-8`,
	} {
		_, err := load(t, text)
		wantError(t, err, want)
		if err != nil && (strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "Zq7") || strings.Contains(err.Error(), "a2tr")) {
			t.Errorf("more than one message, or a secret, in: %v", err)
		}
	}
}
