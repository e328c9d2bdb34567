// Command embed is a web application with Paidup inside it. It takes the
// provider's webhooks itself, and serves /reports to those who have paid.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/paidup-dev/paidup"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	cfg, err := paidup.LoadConfig("paidup.toml")
	if err != nil {
		return err
	}
	p, err := paidup.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer p.Close()

	server := &http.Server{Addr: cfg.Listen, Handler: routes(p), ReadTimeout: 10 * time.Second}
	stopped := make(chan error, 2)
	go func() { stopped <- server.ListenAndServe() }()
	// Run retries failed events and watches the clock, until ctx ends.
	go func() { stopped <- p.Run(ctx) }()
	log.Println("listening on", cfg.Listen)
	err = <-stopped

	// Requests in progress need the database, so the server stops before Close.
	grace, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return errors.Join(err, server.Shutdown(grace))
}

func routes(p *paidup.Paidup) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /webhooks/", p.Handler())
	mux.Handle("GET /reports", p.Require("reports", signedIn)(http.HandlerFunc(reports)))
	return mux
}

// signedIn stands in for your own authentication. Anyone can send this header:
// a real application takes the id from its session.
func signedIn(r *http.Request) string { return r.Header.Get("X-Org") }

func reports(w http.ResponseWriter, r *http.Request) {
	e, _ := paidup.FromContext(r.Context())
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintf(w, "Reports for %s\n", e.Subject)
}
