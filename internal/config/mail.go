package config

import (
	"fmt"
	"net/mail"
	"strings"
	"unicode/utf8"
)

// template reads the file that a key names.
func (t *table) template(key string) string {
	const want = "the path of a template file"
	path, ok := typed[string](t, key, want+", in quotes")
	switch {
	case !ok:
		return ""
	case strings.TrimSpace(path) == "" || strings.Contains(path, "{{"):
		t.fail(key, "is not a path; put the template in a file, and give "+want)
		return ""
	case !isOneLine(path):
		t.fail(key, "has a control character; "+backslashRemedy)
		return ""
	}
	path = inFolder(t.folder, path)
	switch text, err := readText(path); {
	case err != nil:
		t.fail(key, fmt.Sprintf("cannot read %q: %v; give %s that this user can read", path, err, want))
	case !utf8.Valid(text):
		t.fail(key, fmt.Sprintf("%q is not UTF-8; save it as UTF-8", path))
	case strings.TrimSpace(string(text)) == "":
		t.fail(key, fmt.Sprintf("%q is empty; write the template in it, or leave the key out", path))
	default:
		return string(text)
	}
	return ""
}

// mail leaves the SMTP URL and the templates to the packages that parse them.
func (r *report) mail(at keyPath, m Mail) Mail {
	if m == (Mail{}) {
		return m
	}
	m.From = r.address(at.with("from"), m.From)
	if m.From == "" {
		r.addf(at.with("from"), "is missing; name the sender, like %s", addressExample)
	}
	m.ReplyTo = r.address(at.with("reply_to"), m.ReplyTo)
	m.ResendURL = r.apiURL(at.with("resend_url"), strings.TrimSpace(m.ResendURL), "resend_api_key")
	if r.origin.withoutSecrets {
		return m
	}
	switch {
	case m.SMTPURL != "" && m.ResendAPIKey != "":
		r.addf(at.with("resend_api_key"), "is set together with smtp_url; keep one of them")
	case m.SMTPURL != "" && m.ResendURL != "":
		r.addf(at.with("resend_url"), "has no effect with smtp_url; remove it")
	case m.SMTPURL == "" && m.ResendAPIKey == "" && !r.isUnread(at.with("resend_api_key")):
		r.addf(at.with("smtp_url"), "is missing; set it, or resend_api_key")
	}
	m.SMTPURL = r.optionalSecret(at.with("smtp_url"), m.SMTPURL)
	m.ResendAPIKey = r.optionalSecret(at.with("resend_api_key"), m.ResendAPIKey)
	return m
}

const addressExample = `"Acme <billing@example.com>"`

func (r *report) address(at keyPath, address string) string {
	address = strings.TrimSpace(address)
	if _, err := mail.ParseAddress(address); address != "" && err != nil {
		r.addf(at, "is not one mail address; write it like %s, with double quotes around a name that has a comma", addressExample)
	}
	return address
}

const needsMail = "needs a way to send mail; add [mail] with from, and smtp_url or resend_api_key"

func (r *report) receiptsHaveMail(c Config) {
	if c.Mail != (Mail{}) || r.isUnread(keyPath{"mail"}) {
		return
	}
	for _, name := range sortedKeys(c.Connections) {
		if c.Connections[name].Receipts {
			r.addf(keyPath{"connections", name, "receipts"}, needsMail)
		}
	}
}
