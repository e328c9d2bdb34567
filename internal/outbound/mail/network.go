package mail

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
)

// unreached names the cause of an error that comes before any connection is
// usable, with its remedy, or returns "". Like broken, it quotes nothing: an
// error's own text may hold a URL or the server's words.
func unreached(err error) string {
	op, _ := errors.AsType[*net.OpError](err)
	dialling := op != nil && (op.Op == "dial" || op.Op == "proxyconnect")
	switch {
	case dialling && errors.Is(err, context.Canceled):
		return "the attempt was cancelled; try again"
	case is[*net.DNSError](err):
		return "its host name did not resolve; check the name and this host's DNS"
	case is[*tls.CertificateVerificationError](err):
		return "its TLS certificate is expired, for another name or not trusted; check the host name, and this host's clock and root certificates"
	case is[tls.RecordHeaderError](err):
		return "it does not speak TLS on that port; check the scheme and the port"
	case dialling:
		return "no connection could be made; check the host and port, that it is running, and that no firewall is in the way"
	}
	return ""
}

// broken says how a conversation ended without an answer.
func broken(ctx context.Context, err error) string {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return "the attempt was cancelled"
	case ctx.Err() != nil || errors.Is(err, os.ErrDeadlineExceeded):
		return "no answer came in time"
	}
	return "the connection broke or the answer made no sense"
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
