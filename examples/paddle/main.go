// Command paddle is a shop that sells through Paddle, whose checkout opens on a
// page of the seller's own. That page is pay.html.
package main

import (
	"context"
	"errors"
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
	page := payPage{
		Script: "https://cdn.paddle.com/paddle/v2/paddle.js", Token: os.Getenv("PADDLE_CLIENT_TOKEN"),
		Sandbox: cfg.Connections["paddle"].Mode == "sandbox",
	}
	if err := page.check(); err != nil {
		return err
	}
	p, err := paidup.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer p.Close()

	server := &http.Server{Addr: cfg.Listen, Handler: routes(p, "http://localhost:8080", page), ReadTimeout: 10 * time.Second}
	stopped := make(chan error, 2)
	go func() { stopped <- server.ListenAndServe() }()
	go func() { stopped <- p.Run(ctx) }()
	log.Println("listening on", cfg.Listen)
	err = <-stopped

	// Requests in progress need the database, so the server stops before Close.
	grace, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return errors.Join(err, server.Shutdown(grace))
}
