package mail

import (
	"crypto/sha256"
	"encoding/hex"
	"mime"
	netmail "net/mail"
	"strings"
	"unicode"
)

// These keep a header within SMTP's line of 998 bytes.
const (
	maxAddressBytes = 254
	maxNameRunes    = 100
	maxSubjectRunes = 240
)

// header is the part of a Message that both senders check and make safe.
type header struct {
	from, to *netmail.Address
	replyTo  *netmail.Address // nil where there is none
	subject  string
}

func (m Message) header() (header, error) {
	h := header{subject: headerText(m.Subject, maxSubjectRunes)}
	var ok bool
	if m.Key == "" {
		return header{}, failf(Refused, "the message has no key, so it could not be told from a repeat; give it one")
	}
	h.from, ok = parseAddress(m.From)
	if !ok {
		return header{}, failf(Refused, "the sender is not a mail address; correct mail.from")
	}
	h.replyTo, ok = parseAddress(m.ReplyTo)
	if !ok && m.ReplyTo != "" {
		return header{}, failf(Refused, "the address for replies is not a mail address; correct mail.reply_to")
	}
	h.to, ok = parseAddress(strings.TrimSpace(m.ToAddress))
	if !ok || h.to.Name != "" {
		return header{}, failf(Refused, "the recipient's address is not one mail address; correct it at the billing provider")
	}
	h.to.Name = headerText(m.ToName, maxNameRunes)
	return h, nil
}

// recipient is the value of the To header. It encodes a name itself, since net/mail
// leaves a backslash bare in a name that is not ASCII, which no parser accepts.
func (h header) recipient() string {
	address := bracketed(h.to)
	switch encoded := mime.BEncoding.Encode("utf-8", h.to.Name); {
	case h.to.Name == "":
		return address[1 : len(address)-1] // Resend documents "a@b" and "Name <a@b>", but not "<a@b>".
	case encoded != h.to.Name:
		return encoded + " " + address
	}
	return h.to.String()
}

func bracketed(a *netmail.Address) string { return (&netmail.Address{Address: a.Address}).String() }

// parseAddress drops the parser's error, which quotes the address.
func parseAddress(s string) (*netmail.Address, bool) {
	a, err := netmail.ParseAddress(s)
	if err != nil || len(a.Address) > maxAddressBytes || strings.ContainsAny(s, "\r\n") {
		return nil, false
	}
	return a, true
}

// headerText makes one line of any text. It splits "=?", since a mail reader
// would decode what follows, and that could hold line breaks again.
func headerText(s string, maxRunes int) string {
	words := strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := []rune(strings.ReplaceAll(strings.Join(words, " "), "=?", "= ?"))
	if len(line) > maxRunes {
		line = append(line[:maxRunes-1], '…')
	}
	return string(line)
}

func digest(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:16])
}
