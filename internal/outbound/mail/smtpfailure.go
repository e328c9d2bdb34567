package mail

import (
	"context"
	"errors"
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"
)

// step is a part of an SMTP transaction.
type step int

const (
	stepSender    step = iota // MAIL FROM
	stepRecipient             // RCPT TO
	stepContent               // DATA, and the content up to its closing dot
	stepEnd                   // the closing dot, after which the server may deliver
)

// reply is an SMTP reply without its words, which often repeat the recipient.
type reply struct {
	code     int
	enhanced string // RFC 3463, such as "5.1.1"
}

var enhancedCode = regexp.MustCompile(`^[245]\.\d{1,3}\.\d{1,3}\b`)

// refusal returns the 4xx or 5xx reply that err is, if it is one.
func refusal(err error) (reply, bool) {
	e, ok := errors.AsType[*textproto.Error](err)
	if !ok || e.Code < 400 || e.Code > 599 {
		return reply{}, false
	}
	return reply{code: e.Code, enhanced: enhancedCode.FindString(e.Msg)}, true
}

func (r reply) String() string { return strings.TrimSpace(strconv.Itoa(r.code) + " " + r.enhanced) }

func connectFailure(ctx context.Context, err error) *Error {
	r, refused := refusal(err)
	// go-mail has no error values for a missing extension or a failed login.
	text := err.Error()
	switch cause := unreached(err); {
	case cause != "":
		return failf(Down, "cannot reach the SMTP server of mail.smtp_url: %s", cause)
	case refused && strings.HasPrefix(text, "SMTP AUTH failed"):
		return failf(Down, "the SMTP server refused the login (%s); check the user name and password in mail.smtp_url", r)
	case refused:
		return failf(Down, "the SMTP server turned the connection away (%s); see its log or its status page", r)
	case strings.HasPrefix(text, "STARTTLS mode"):
		return failf(Down, "the SMTP server does not offer STARTTLS; in mail.smtp_url, use smtps:// and its port, or add ?tls=none on a network that you trust")
	case errors.Is(err, smtp.ErrUnencrypted):
		return failf(Down, "the SMTP server does not offer STARTTLS, so the password was not sent; in mail.smtp_url, use smtps:// and its port, or ?tls=none on a network that you trust")
	case strings.HasPrefix(text, "server does not support SMTP AUTH"), errors.Is(err, gomail.ErrNoSupportedAuthDiscovered):
		return failf(Down, "the SMTP server offers no login that Paidup can use; in mail.smtp_url, turn TLS on, or remove the user name and password")
	}
	return failf(Down, "cannot start a session with the SMTP server: %s; check mail.smtp_url, where port 465 usually needs smtps:// and port 587 smtp://", broken(ctx, err))
}

func (at step) failure(ctx context.Context, err error) *Error {
	r, refused := refusal(err)
	switch {
	case !refused && at == stepEnd:
		return failf(Unknown, "the message went out to the SMTP server, but %s; see in the server's log whether it was delivered", broken(ctx, err))
	case !refused:
		outcome := Later
		if at == stepSender {
			outcome = Down
		}
		return failf(outcome, "the message did not reach the SMTP server: %s; if this lasts, check the server and the network", broken(ctx, err))
	// Many servers hold these two complaints back until the recipient is named.
	// They are about us, and must not cost each buyer in turn a receipt.
	case r.code == 530:
		return failf(Down, "the SMTP server wants a login or TLS first (%s); add it to mail.smtp_url", r)
	case at == stepSender, slices.Contains([]string{"5.1.7", "5.1.8"}, r.enhanced):
		return failf(Down, "the SMTP server refused the sender (%s); check that the login in mail.smtp_url may send as mail.from", r)
	case r.code < 500:
		return failf(Later, "the SMTP server deferred the message (%s); if this lasts, see the server's log", r)
	case at == stepRecipient:
		return failf(Refused, "the SMTP server refused the recipient (%s); check the buyer's address at the billing provider, and that the server relays for this login", r)
	}
	return failf(Refused, "the SMTP server refused the message (%s); see the server's log for its reason", r)
}
