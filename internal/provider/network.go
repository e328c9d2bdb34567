package provider

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
)

// NetworkCause says in an operator's words why an HTTP client got no answer. It quotes
// nothing, since the error's own text may hold the URL, or the other side's bytes.
func NetworkCause(err error) string {
	op, _ := errors.AsType[*net.OpError](err)
	_, unresolved := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return "the attempt was interrupted"
	case unresolved:
		return "its host name did not resolve"
	case untrusted:
		return "its TLS certificate is expired, for another name or not trusted"
	case notTLS || errors.Is(err, http.ErrSchemeMismatch):
		return "it does not speak TLS on that port"
	case op != nil && op.Op == "proxyconnect":
		return "no connection could be made to the proxy"
	case os.IsTimeout(err) || errors.Is(err, context.DeadlineExceeded):
		return "no answer came in time"
	case op != nil && op.Op == "dial":
		return "the connection was refused, or there is no route to the host"
	case op != nil && op.Op == "remote error":
		return "it refused the TLS handshake"
	case op != nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return "the connection broke"
	}
	return "the connection ended without a valid HTTP answer"
}
