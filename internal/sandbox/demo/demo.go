// Package demo runs the real server against a fake Polar and App Store, and tells what
// happens, after a made-up month that gives the database a past. Every result
// that it prints is an answer from that server, and one that contradicts the
// story ends it with an error.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
)

// AnyPort is a free port on loopback.
const AnyPort = "127.0.0.1:0"

// Options say how the demo runs.
type Options struct {
	// Listen is the server's address, on loopback.
	Listen string
	// Exit ends the demo with its story, where otherwise it goes on serving.
	Exit bool
	// Stdout gets the story, and Stderr the server's log.
	Stdout, Stderr io.Writer
}

// Run tells the story and serves until ctx ends. It leaves no file behind.
func Run(ctx context.Context, opts Options) (err error) {
	listener, err := listen(opts.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	folder, err := os.MkdirTemp("", "paidup-demo-")
	if err != nil {
		return fmt.Errorf("make a folder for the demo's database: %w; set TMPDIR to one that this user can write", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()

	s := &story{
		out: opts.Stdout, client: &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{}},
		api:        api{url: "http://" + listener.Addr().String(), key: "demo_" + strings.ToLower(rand.Text())},
		configPath: filepath.Join(folder, "paidup.toml"), clock: &clock{},
	}
	// The fake's own time never steps back, so it must begin before the earliest customer.
	s.clock.advance(time.Now().UTC().Add(-2 * monthDays * day))
	s.polar, s.store = newPolar(s.webhookURL(), s.clock.Now), newStore(s.clock.Now)
	var others http.Handler
	if s.outside, others, err = newOutside(s.polar, s.store, s.clock.Now); err != nil {
		return err
	}
	othersListener, err := listen(AnyPort)
	if err != nil {
		return err
	}
	othersServer := &http.Server{Handler: others, ReadHeaderTimeout: 5 * time.Second}
	defer othersServer.Close()
	// Should it fail, the server's log shows the reads that fail with it.
	go func() { _ = othersServer.Serve(othersListener) }()

	// Routine lines would break up the story, so they start after it.
	var level slog.LevelVar
	level.Set(slog.LevelError)
	log := slog.New(slog.NewTextHandler(opts.Stderr, &slog.HandlerOptions{Level: &level}))
	a, err := s.open(ctx, listener.Addr(), othersListener.Addr(), log)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return a.Serve(ctx, listener) })
	group.Go(func() error {
		defer s.client.CloseIdleConnections()
		if err := s.tell(ctx, steps); err != nil || opts.Exit {
			stop()
			return err
		}
		// The forgery's alert belongs in the console. In the log it would read as a fault of the demo.
		a.Overseer.Counter.Flush(ctx)
		if err := (alert.Logger{DB: a.DB, Log: log}).Step(ctx); err != nil {
			return fmt.Errorf("open the story's alerts: %w", err)
		}
		level.Set(slog.LevelInfo)
		token, err := a.Sessions.Link(ctx, operator)
		if err != nil {
			return fmt.Errorf("make the link to the console: %w", err)
		}
		s.suggest(program(folder), token)
		return nil
	})
	return errors.Join(group.Wait(), a.Close())
}

// listen keeps the demo, whose secrets are no secret, to this machine.
func listen(address string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil || host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, fault.New(fault.Invalid, "invalid_listen", "the demo listens on loopback only; write --listen like 127.0.0.1:8080")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; leave out --listen to get a free port", err)
	}
	return listener, nil
}
