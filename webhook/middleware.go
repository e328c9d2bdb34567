package webhook

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"
)

// DefaultMaxBodyBytes is the largest body that [Verifier.Middleware] reads unless
// told otherwise. A body must be held in memory before it can be believed.
const DefaultMaxBodyBytes = 1 << 20

// The answers are RFC 9457 problems, and constants so that none can vary with
// its cause.
const (
	unverified = `{"title":"Unauthorized","status":401,"detail":"The webhook could not be verified.","code":"webhook_unverified"}` + "\n"
	tooLarge   = `{"title":"Content Too Large","status":413,"detail":"The body is over the size limit.","code":"body_too_large"}` + "\n"
	incomplete = `{"title":"Bad Request","status":400,"detail":"The body could not be read to its end.","code":"body_incomplete"}` + "\n"
)

// MiddlewareOptions adjusts [Verifier.Middleware]. The zero value is ready to use.
type MiddlewareOptions struct {
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
	// Logger gets a warning for each refusal, naming the step that failed. The
	// default is [slog.Default].
	Logger *slog.Logger
	// MaxBodyBytes is the largest body accepted. Zero or less means
	// [DefaultMaxBodyBytes].
	MaxBodyBytes int64
}

// Middleware returns a handler that passes only verified requests to next, with
// the same raw body ready to be read. It answers the others itself: 413 with the
// code body_too_large for a body over the limit, 400 with body_incomplete for one
// that breaks off, and [Refuse] for every failure to verify.
func (v *Verifier) Middleware(next http.Handler, opts MiddlewareOptions) http.Handler {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.MaxBodyBytes <= 0 {
		opts.MaxBodyBytes = DefaultMaxBodyBytes
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		warn := func(message string, attr slog.Attr) {
			cmp.Or(opts.Logger, slog.Default()).LogAttrs(r.Context(), slog.LevelWarn, message, attr)
		}
		// A request built for a client, as tests often do, may have no body at all.
		body, err := io.ReadAll(http.MaxBytesReader(w, cmp.Or[io.ReadCloser](r.Body, http.NoBody), opts.MaxBodyBytes))
		if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
			warn("webhook refused: body over the size limit; raise the limit if the sender is genuine", slog.Int64("limit_bytes", over.Limit))
			writeProblem(w, http.StatusRequestEntityTooLarge, tooLarge)
			return
		}
		if err != nil {
			// The error itself stays out: net/http quotes the bytes it could not parse.
			warn("webhook refused: body broke off; check the network and the server's read timeout", slog.Int("read_bytes", len(body)))
			writeProblem(w, http.StatusBadRequest, incomplete)
			return
		}
		if err := v.Verify(r.Header, body, opts.Now()); err != nil {
			warn("webhook refused: not verified", slog.Any("error", err))
			Refuse(w)
			return
		}
		verified := *r
		verified.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, &verified)
	})
}

// Refuse answers 401 with an RFC 9457 problem whose code is webhook_unverified.
// The answer is byte for byte the same every time, so that a forger learns
// nothing about which step failed.
func Refuse(w http.ResponseWriter) {
	writeProblem(w, http.StatusUnauthorized, unverified)
}

func writeProblem(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // A sender that has left cannot be told.
}
