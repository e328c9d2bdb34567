package mail

import (
	"context"
	"crypto/x509"
	"net"
)

// Reroute makes an SMTP sender trust roots and connect through dial, so that a
// test can name any host and still reach only its own server.
func Reroute(sender Sender, roots *x509.CertPool, dial func(ctx context.Context, network, address string) (net.Conn, error)) {
	s := sender.(*smtpSender)
	s.tls.RootCAs, s.dial = roots, dial
}
