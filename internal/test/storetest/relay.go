package storetest

import (
	"bytes"
	"context"
	"net"
	"net/url"
	"sync/atomic"
	"testing"
)

// Relay stands between Paidup and PostgreSQL. Once it is silenced, the connections
// made so far stay open at both ends and carry nothing, while new ones work. That is
// how a failover looks.
type Relay struct {
	// URL reaches the database through the relay.
	URL string

	// silent is shared by the connections made since the last silence.
	silent atomic.Pointer[atomic.Bool]
	cue    atomic.Pointer[string]
}

// NewRelay starts a relay to a database, which ends with the test.
func NewRelay(t testing.TB, database string) *Relay {
	t.Helper()
	u := parseURL(t, database)
	listener, server := listen(t), u.Host
	u.Host = listener.Addr().String()
	r := &Relay{URL: u.String()}
	r.silent.Store(new(atomic.Bool))
	context.AfterFunc(t.Context(), func() { listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				near.Close()
				continue
			}
			context.AfterFunc(t.Context(), func() { near.Close(); far.Close() })
			silent := r.silent.Load()
			go r.carry(far, near, silent)
			go r.carry(near, far, silent)
		}
	}()
	return r
}

// Silence silences the connections that are open.
func (r *Relay) Silence() { r.silent.Swap(new(atomic.Bool)).Store(true) }

// SilenceAt does so once, just before a text would pass.
func (r *Relay) SilenceAt(text string) { r.cue.Store(&text) }

// Waiting reports whether that text is yet to come.
func (r *Relay) Waiting() bool { return r.cue.Load() != nil }

func (r *Relay) carry(to, from net.Conn, silent *atomic.Bool) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if cue := r.cue.Load(); cue != nil && bytes.Contains(buffer[:n], []byte(*cue)) && r.cue.CompareAndSwap(cue, nil) {
			r.Silence()
		}
		if !silent.Load() {
			// A failure shows in the other direction's read.
			_, _ = to.Write(buffer[:n])
			if err != nil {
				to.Close()
			}
		}
		if err != nil {
			return
		}
	}
}

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func parseURL(t testing.TB, database string) *url.URL {
	t.Helper()
	u, err := url.Parse(database)
	if err != nil {
		t.Fatalf("%s is not a URL", PostgresVariable)
	}
	return u
}
