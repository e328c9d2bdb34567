package mail

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	gomail "github.com/wneessen/go-mail"
)

// smtpServer is what an SMTP URL says.
type smtpServer struct {
	host, port     string
	user, password string
	implicitTLS    bool
	startTLS       gomail.TLSPolicy
}

// parseSMTPURL never quotes the URL, which may hold a password.
func parseSMTPURL(raw string) (smtpServer, error) {
	const encode = "percent-encode any special characters in the user name and password"
	u, err := url.Parse(raw)
	if err != nil {
		return smtpServer{}, errors.New("is not a valid URL; check the port, and " + encode)
	}
	if u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" {
		return smtpServer{}, errors.New(`is not an SMTP URL; write it like "smtps://user:password@smtp.example.com", or with smtp:// for STARTTLS`)
	}
	if strings.Trim(u.Path, "/") != "" || u.Fragment != "" {
		return smtpServer{}, errors.New("has a path or fragment; remove it, or " + encode)
	}

	s := smtpServer{host: u.Hostname(), port: cmp.Or(u.Port(), "587"), user: u.User.Username(), implicitTLS: u.Scheme == "smtps"}
	s.password, _ = u.User.Password()
	if (s.user == "") != (s.password == "") {
		return smtpServer{}, errors.New(`has only half of a login; write "user:password@" before the host, or neither`)
	}
	if s.implicitTLS {
		s.port = cmp.Or(u.Port(), "465")
	}
	if port, err := strconv.ParseUint(s.port, 10, 16); err != nil || port == 0 {
		return smtpServer{}, errors.New("has a port out of range; use 1 to 65535")
	}

	switch query := strings.ToLower(u.RawQuery); {
	case s.implicitTLS && query != "":
		return smtpServer{}, errors.New("has a query, but smtps:// always uses TLS and takes none; remove it, or " + encode)
	case query == "tls=none", query == "" && isLoopback(s.host) && !s.implicitTLS:
		s.startTLS = gomail.NoTLS
	case query == "tls=optional":
		s.startTLS = gomail.TLSOpportunistic
	case query == "tls=required", query == "":
		s.startTLS = gomail.TLSMandatory
	default:
		return smtpServer{}, errors.New("has an unknown query; use ?tls=required, ?tls=optional or ?tls=none, or " + encode)
	}
	return s, nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
