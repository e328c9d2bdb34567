package paiduptest_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/paiduptest"
)

// A team buys 50 seats and cancels, and loses them when its month is over.
func Example() {
	ctx := context.Background()
	folder := must(os.MkdirTemp("", "example")) // In a test, t.TempDir().
	defer os.RemoveAll(folder)

	polar, cfg, err := paiduptest.Start(catalog(folder), "polar")
	check(err)
	defer polar.Close()
	p := must(paidup.Open(ctx, cfg, paidup.WithLogger(slog.New(slog.DiscardHandler))))
	defer p.Close()
	polar.DeliverTo(p.Handler())
	show := func(when string) { fmt.Println(when, must(p.Entitlements(ctx, "org_42")).Allows("seats", 50)) }

	checkout := must(p.Checkout(ctx, paidup.CheckoutRequest{Subject: "org_42", Plan: "team", Quantity: new(int64(50))}))
	order := must(polar.Pay(checkout.ID))
	show("paid:")

	check(polar.Cancel(order.SubscriptionID))
	show("cancelled:")

	check(polar.Advance(31 * 24 * time.Hour))
	show("a month on:")
	// Output:
	// paid: true
	// cancelled: true
	// a month on: false
}

// catalog is the application's Config. It needs no token and no secret.
func catalog(folder string) paidup.Config {
	return paidup.Config{
		Database:    filepath.Join(folder, "paidup.db"),
		Connections: map[string]paidup.Connection{"polar": {Provider: "polar", Mode: "sandbox", PastDueGrace: new(7 * 24 * time.Hour)}},
		Features:    map[string]paidup.Feature{"seats": {Type: "limit"}, "credits": {Type: "meter", Resets: "month"}},
		Plans: map[string]paidup.Plan{
			"team": {
				Features: map[string]paidup.Value{"seats": paidup.Quantity()},
				Products: map[string]paidup.Offers{"polar": {"monthly": {"team-monthly"}}},
			},
			"lifetime": {
				Features: map[string]paidup.Value{"seats": paidup.Limit(1)},
				Products: map[string]paidup.Offers{"polar": {"once": {"lifetime"}}},
			},
			"pack": {
				AddOn:    true,
				Features: map[string]paidup.Value{"credits": paidup.Limit(500)},
				Products: map[string]paidup.Offers{"polar": {"once": {"pack"}}},
			},
		},
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
