package app

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paidup-dev/paidup/internal/web/guard"
)

// shutdownTimeout is longer than any request may take to answer.
const shutdownTimeout = 15 * time.Second

// Serve answers HTTP on a listener and does the background work. When ctx ends
// it stops accepting, finishes the requests and steps in progress, and returns nil.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	group, ctx := errgroup.WithContext(ctx)
	server := &http.Server{
		Handler:           a.handler(ctx.Done()),
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       15 * time.Second,
		WriteTimeout:      30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    16 << 10,
		ErrorLog:          log.New(serverErrors{a.refusals.Logger}, "", 0),
	}
	listener = guard.Connections(server, listener, a.refusals.Logger)
	group.Go(func() error { return a.Run(ctx) })
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		if server.Shutdown(grace) != nil {
			// What is cut off here was not acknowledged, so its sender will try again.
			return server.Close()
		}
		return nil
	})
	return group.Wait()
}

// serverErrors gives all of net/http's own lines one message, and so one ration.
type serverErrors struct{ log *slog.Logger }

func (e serverErrors) Write(line []byte) (int, error) {
	e.log.Warn("HTTP server error", "error", strings.TrimSpace(string(line)))
	return len(line), nil
}
