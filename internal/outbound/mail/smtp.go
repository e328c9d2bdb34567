package mail

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"
)

const (
	// connectTimeout leaves time for the message, since running out of it there
	// makes the outcome unknown.
	connectTimeout = sendTimeout / 2
	quitTimeout    = time.Second
)

type smtpSender struct {
	smtpServer
	tls  *tls.Config
	dial gomail.DialContextFunc
}

// NewSMTP returns a Sender for a URL such as smtps://user:password@host, which
// uses TLS from the start, or smtp://user:password@host:587, which needs STARTTLS
// unless the host is loopback or the query is tls=optional or tls=none. It opens
// no connection. The error is worded to follow the setting's name, and never
// quotes the URL.
func NewSMTP(url string) (Sender, error) {
	server, err := parseSMTPURL(url)
	if err != nil {
		return nil, err
	}
	return &smtpSender{
		smtpServer: server,
		tls:        &tls.Config{ServerName: server.host, MinVersion: tls.VersionTLS12},
		dial:       new(net.Dialer).DialContext,
	}, nil
}

func (*smtpSender) Remembers() time.Duration { return 0 }

func (s *smtpSender) Send(ctx context.Context, m Message, begin func() error) error {
	h, err := m.header()
	if err != nil {
		return err
	}
	content, err := compose(m, h)
	if err != nil {
		return failf(Refused, "the message could not be encoded; check the mail templates")
	}

	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel() // This closes the connection.
	client, err := s.connect(ctx)
	if err != nil {
		return connectFailure(ctx, err)
	}
	defer quit(client)
	if err := begin(); err != nil {
		return err
	}
	if at, err := transmit(client, h, content); err != nil {
		return at.failure(ctx, err)
	}
	return nil
}

// connect greets the server, starts TLS and logs in. The connection closes when
// ctx ends, which is what bounds every later step.
func (s *smtpSender) connect(ctx context.Context) (*smtp.Client, error) {
	dial := func(dialCtx context.Context, network, _ string) (net.Conn, error) {
		conn, err := s.dial(dialCtx, network, net.JoinHostPort(s.host, s.port))
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		bounded := boundedConn{Conn: conn, answers: io.LimitReader(conn, maxAnswerBytes)}
		if s.implicitTLS {
			return tls.Client(bounded, s.tls), nil
		}
		return bounded, nil
	}
	options := []gomail.Option{
		gomail.WithDialContextFunc(dial), gomail.WithTimeout(connectTimeout),
		gomail.WithTLSConfig(s.tls), gomail.WithTLSPolicy(s.startTLS),
	}
	if s.implicitTLS {
		options = append(options, gomail.WithSSL())
	}
	if s.user != "" {
		login := gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin)
		if s.startTLS == gomail.NoTLS {
			login = gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlainNoEnc, gomail.SMTPAuthLoginNoEnc)
		}
		options = append(options, login, gomail.WithUsername(s.user), gomail.WithPassword(s.password))
	}
	dialer, err := gomail.NewClient(s.host, options...)
	if err != nil {
		return nil, err
	}
	client, err := dialer.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return nil, err
	}
	return client, client.UpdateDeadline(sendTimeout)
}

// boundedConn ends an endless answer, which net/textproto would keep in memory.
type boundedConn struct {
	net.Conn
	answers io.Reader
}

func (c boundedConn) Read(p []byte) (int, error) { return c.answers.Read(p) }

// transmit gives the commands itself, since the outcome depends on which of them
// failed and how.
func transmit(client *smtp.Client, h header, content []byte) (step, error) {
	if err := client.Mail(bracketed(h.from)); err != nil {
		return stepSender, err
	}
	if err := client.Rcpt(bracketed(h.to)); err != nil {
		return stepRecipient, err
	}
	w, err := client.Data()
	if err != nil {
		return stepContent, err
	}
	if _, err := w.Write(content); err != nil {
		return stepContent, err
	}
	return stepEnd, w.Close()
}

// quit is a courtesy: the outcome is settled by now, so its failure means nothing.
func quit(client *smtp.Client) {
	if client.UpdateDeadline(quitTimeout) == nil {
		_ = client.Quit()
	}
}

func compose(m Message, h header) ([]byte, error) {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	msg.FromMailAddress(h.from)
	// Each encoded word of the name gets a line of its own.
	msg.SetGenHeaderPreformatted("To", strings.ReplaceAll(h.recipient(), "?= ", "?=\r\n "))
	if h.replyTo != nil {
		msg.ReplyToMailAddress(h.replyTo)
	}
	msg.Subject(h.subject)
	domain := h.from.Address[strings.LastIndexByte(h.from.Address, '@'):]
	msg.SetMessageIDWithValue(digest(m.Key) + domain)
	if !m.Date.IsZero() {
		msg.SetDateWithValue(m.Date)
	}
	// RFC 3834: this keeps out-of-office replies away from the seller.
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	switch {
	case m.HTML == "":
		msg.SetBodyString(gomail.TypeTextPlain, m.Text)
	case m.Text == "":
		msg.SetBodyString(gomail.TypeTextHTML, m.HTML)
	default:
		msg.SetBodyString(gomail.TypeTextPlain, m.Text)
		msg.AddAlternativeString(gomail.TypeTextHTML, m.HTML)
	}
	var content bytes.Buffer
	_, err := msg.WriteTo(&content)
	return content.Bytes(), err
}
