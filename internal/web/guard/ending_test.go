package guard

import (
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// crowdListener has a client waiting, so many times.
type crowdListener struct {
	net.Listener
	waiting int
}

func (l *crowdListener) Accept() (net.Conn, error) {
	if l.waiting--; l.waiting < 0 {
		return nil, net.ErrClosed
	}
	server, _ := net.Pipe()
	return server, nil
}

func TestNoConnectionIsTakenWhileManyThatWerePutOutHaveYetToEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const clients = 2 * MaxStrangers
		l := Connections(&http.Server{ReadHeaderTimeout: time.Second}, &crowdListener{waiting: clients}, slog.New(slog.DiscardHandler))
		taken, count := make(chan net.Conn, clients), atomic.Int64{}
		go func() {
			defer close(taken)
			for c, err := l.Accept(); err == nil; c, err = l.Accept() {
				count.Add(1)
				taken <- c
			}
		}()
		// The clock is the bubble's.
		time.Sleep(4 * strangerGrace)
		if got := count.Load(); got != MaxStrangers+maxEnding {
			t.Errorf("%d connections were taken while none ended, want %d", got, MaxStrangers+maxEnding)
		}
		for c := range taken {
			c.Close()
		}
		if count.Load() != clients {
			t.Errorf("%d of %d were taken in the end", count.Load(), clients)
		}
	})
}
