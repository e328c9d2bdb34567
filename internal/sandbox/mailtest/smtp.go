package mailtest

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/url"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// SMTPOptions are optional: the zero value takes mail with no TLS and no login.
type SMTPOptions struct {
	// User and Password, if set, are required of every sender.
	User, Password string
	// TLS makes the server offer STARTTLS or, with ImplicitTLS, speak only TLS.
	TLS         *tls.Config
	ImplicitTLS bool
}

// SMTPFault is a way for one message to fail.
type SMTPFault int

const (
	// DeferRecipient answers RCPT with 450.
	DeferRecipient SMTPFault = iota + 1
	// DeferMessage answers the content with 451.
	DeferMessage
	// RefuseMessage answers the content with 554.
	RefuseMessage
	// DropBeforeData closes the connection at RCPT.
	DropBeforeData
	// DropAfterData keeps the message, and closes the connection without saying so.
	DropAfterData
	// DropAfterReply keeps the message, says so, and closes the connection before QUIT.
	DropAfterReply
)

// SMTP is a real SMTP server on loopback. While it is down it answers every
// greeting with 421, and keeps its port.
type SMTP struct {
	mailbox
	options  SMTPOptions
	server   *smtp.Server
	listener net.Listener
	faults   []SMTPFault
}

// NewSMTP starts a server on a free port. Close stops it.
func NewSMTP(options SMTPOptions) (*SMTP, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start an SMTP server: %w", err)
	}
	s := &SMTP{options: options, listener: listener}
	s.server = smtp.NewServer(smtp.BackendFunc(s.greet))
	s.server.Domain = "localhost"
	s.server.AllowInsecureAuth = true
	s.server.EnableSMTPUTF8 = true
	s.server.MaxLineLength = 1000 // RFC 5321's limit
	s.server.ErrorLog = log.New(io.Discard, "", 0)
	if options.ImplicitTLS {
		listener = tls.NewListener(listener, options.TLS)
	} else {
		s.server.TLSConfig = options.TLS
	}
	go func() { _ = s.server.Serve(listener) }() // It ends with Close.
	return s, nil
}

// Addr is the server's host and port.
func (s *SMTP) Addr() string { return s.listener.Addr().String() }

// URL is the value for smtp_url, with the login.
func (s *SMTP) URL() string {
	u := url.URL{Scheme: "smtp", Host: s.Addr()}
	if s.options.ImplicitTLS {
		u.Scheme = "smtps"
	}
	if s.options.User != "" {
		u.User = url.UserPassword(s.options.User, s.options.Password)
	}
	return u.String()
}

// Close stops the server and drops its connections.
func (s *SMTP) Close() {
	_ = s.server.Close()
	_ = s.listener.Close() // Serve may not have taken it yet.
}

// Fail makes the next messages fail, one for each fault.
func (s *SMTP) Fail(faults ...SMTPFault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, faults...)
}

func (s *SMTP) greet(conn *smtp.Conn) (smtp.Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil, reply(421, 3, 2, "service not available")
	}
	return &session{SMTP: s, conn: conn.Conn()}, nil
}

func reply(code, subject, detail int, text string) error {
	return &smtp.SMTPError{Code: code, EnhancedCode: smtp.EnhancedCode{code / 100, subject, detail}, Message: text}
}

type session struct {
	*SMTP
	conn      net.Conn
	loggedIn  bool
	recipient string
	fault     SMTPFault
}

func (s *session) AuthMechanisms() []string {
	if s.options.User == "" {
		return nil
	}
	return []string{sasl.Plain}
}

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		s.loggedIn = user == s.options.User && password == s.options.Password
		if !s.loggedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refuses(from) {
		return reply(553, 7, 1, "<"+from+">: sender address rejected")
	}
	return nil
}

// Rcpt asks for the login only here, as Postfix does.
func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.options.User != "" && !s.loggedIn:
		return reply(530, 7, 0, "authentication required")
	case s.refuses(to):
		return reply(550, 1, 1, "<"+to+">: no such user")
	}
	s.recipient, s.fault = to, shift(&s.faults)
	switch s.fault {
	case DeferRecipient:
		return reply(450, 2, 0, "<"+to+">: greylisted")
	case DropBeforeData:
		return s.conn.Close()
	}
	return nil
}

func (s *session) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	m, err := parse(raw)
	switch {
	case err != nil:
		return reply(554, 6, 0, "malformed message: "+err.Error())
	case m.ToAddress != s.recipient:
		return reply(554, 6, 0, "the To header does not name the recipient")
	case s.fault == DeferMessage:
		return reply(451, 3, 0, "cannot queue mail for <"+s.recipient+"> now")
	case s.fault == RefuseMessage:
		return reply(554, 7, 1, "mail for <"+s.recipient+"> looks like spam")
	}
	s.mu.Lock()
	s.sent = append(s.sent, m)
	s.mu.Unlock()
	if s.fault == DropAfterData {
		return s.conn.Close()
	}
	return nil
}

// Reset is called after the reply to the content.
func (s *session) Reset() {
	if s.fault == DropAfterReply {
		_ = s.conn.Close()
	}
}

func (*session) Logout() error { return nil }
