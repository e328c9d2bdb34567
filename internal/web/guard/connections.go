package guard

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// MaxStrangers bounds the connections that have not yet shown a key or a signature.
	MaxStrangers = 1024
	// strangerGrace is how long each of them has at least. Without it, a burst of
	// honest connections would push out its own first ones unread.
	strangerGrace = 500 * time.Millisecond
	// maxEnding bounds those that were put out, and hold memory until their goroutines have
	// had a turn. On a busy processor, they would pile up.
	maxEnding = 128
	// MaxKnown bounds the other connections that are kept open between requests.
	MaxKnown = 1024
	// MaxHeaderLines is needed beside a limit on bytes: parsed, a tiny line takes
	// twenty times its size.
	MaxHeaderLines = 100
)

const tooManyLines = "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\n\r\n431 Request Header Fields Too Large"

// Connections bounds a server's connections and their header lines. It sets the
// server's hooks, and returns the listener to serve. Handlers must call [Trust].
func Connections(server *http.Server, inner net.Listener, log *slog.Logger) net.Listener {
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) }
	server.ConnState = func(c net.Conn, state http.ConnState) {
		if state == http.StateIdle {
			c.(*conn).lines.Store(0)
		}
	}
	next := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Context().Value(connKey{}).(*conn).lines.Store(pastHeader)
		if len(r.Header) > MaxHeaderLines {
			w.Header().Set("Connection", "close")
			http.Error(w, "431 Request Header Fields Too Large", http.StatusRequestHeaderFieldsTooLarge)
			return
		}
		next.ServeHTTP(w, r)
	})
	return &listener{Listener: inner, log: log, strangers: room{capacity: MaxStrangers}}
}

// Trust says that a request is authentic, so that its connection no longer makes
// way for strangers. Under any other server than that of [Connections] it does nothing.
func Trust(w http.ResponseWriter, r *http.Request) {
	c, ok := r.Context().Value(connKey{}).(*conn)
	if !ok || c.known.Swap(true) {
		return
	}
	c.from.strangers.leave(c.occupant)
	if c.from.known.Add(1) > MaxKnown {
		w.Header().Set("Connection", "close")
	}
}

// Prolong gives a trusted request until a deadline, in place of the server's own.
func Prolong(w http.ResponseWriter, deadline time.Time) {
	control := http.NewResponseController(w)
	// A server that has no deadlines has none to lift.
	_, _ = control.SetReadDeadline(deadline), control.SetWriteDeadline(deadline)
}

type listener struct {
	net.Listener
	log           *slog.Logger
	strangers     room
	known, ending atomic.Int64
}

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	// Meanwhile the others wait in the kernel's queue, where they cost us nothing.
	for l.strangers.fullOfNewcomers(strangerGrace) || l.ending.Load() >= maxEnding {
		time.Sleep(time.Millisecond)
	}
	c := &conn{Conn: inner, from: l}
	c.occupant = l.strangers.enter(1, func() {
		c.ending.Store(true)
		l.ending.Add(1)
		_ = inner.Close() // Its client may have closed it first.
		l.log.Warn("connection closed to make room", "step", "too_many_connections", "limit", MaxStrangers)
	})
	return c, nil
}

type connKey struct{}

// pastHeader is a conn's count of lines while a handler runs.
const pastHeader = -1

type conn struct {
	net.Conn
	from          *listener
	occupant      *occupant
	known, ending atomic.Bool
	lines         atomic.Int64
}

// Read counts lines without parsing: if the server wants more before it has called
// a handler, then all that it has read so far was header.
func (c *conn) Read(p []byte) (int, error) {
	lines := c.lines.Load()
	// The request line and the blank line are no headers.
	if lines > MaxHeaderLines+2 {
		_ = c.SetWriteDeadline(time.Now().Add(time.Second))
		_, _ = io.WriteString(c.Conn, tooManyLines) // A client that does not listen cannot be told.
		_ = c.CloseWrite()
		return 0, io.EOF
	}
	n, err := c.Conn.Read(p)
	if lines != pastHeader {
		c.lines.CompareAndSwap(lines, lines+int64(bytes.Count(p[:n], []byte{'\n'})))
	}
	return n, err
}

// CloseWrite lets net/http get a refusal through to a client that is still sending.
func (c *conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

func (c *conn) Close() error {
	c.from.strangers.leave(c.occupant)
	if c.ending.Swap(false) {
		c.from.ending.Add(-1)
	}
	if c.known.Swap(false) {
		c.from.known.Add(-1)
	}
	return c.Conn.Close()
}
