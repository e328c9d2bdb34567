// Command shop uses Paidup as another module would.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/paiduptest"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	ctx := context.Background()
	polar, cfg, err := paiduptest.Start(paidup.Config{
		Database:    "shop.db",
		Connections: map[string]paidup.Connection{"polar": {Provider: "polar", Mode: "sandbox"}},
		Features:    map[string]paidup.Feature{"pro": {Type: "switch"}},
		Plans: map[string]paidup.Plan{"pro": {
			Features: map[string]paidup.Value{"pro": paidup.On()},
			Products: map[string]paidup.Offers{"polar": {"once": {"lifetime"}}},
		}},
	}, "polar")
	must(err)
	defer polar.Close()
	p, err := paidup.Open(ctx, cfg)
	must(err)
	defer p.Close()
	polar.DeliverTo(p.Handler())
	pro := func() bool {
		e, err := p.Entitlements(ctx, "org_42")
		must(err)
		return e.Has("pro")
	}

	before := pro()
	checkout, err := p.Checkout(ctx, paidup.CheckoutRequest{Subject: "org_42", Plan: "pro"})
	must(err)
	order, err := polar.Pay(checkout.ID)
	must(err)
	paid := pro()
	must(polar.Refund(order.ID))
	fmt.Printf("before: %t, paid: %t, refunded: %t\n", before, paid, pro())
}
