package paidup_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/paidup-dev/paidup"
)

func ExamplePaidup_Take() {
	p, done := openMetered()
	defer done()
	serve(p.Handler(), paidOrder("/webhooks/polar", "org_42", 2))

	for _, user := range []string{"user_1", "user_2", "user_1", "user_3"} {
		_, err := p.Take(context.Background(), "org_42", paidup.TakeRequest{Feature: "seats", Holder: user})
		switch {
		case paidup.ErrorCode(err) == "limit_reached":
			fmt.Println(user, "needs another seat")
		case err != nil:
			panic(err)
		default:
			fmt.Println(user, "has a seat")
		}
	}
	// Output:
	// user_1 has a seat
	// user_2 has a seat
	// user_1 has a seat
	// user_3 needs another seat
}

func ExamplePaidup_Spend() {
	ctx := context.Background()
	p, done := openMetered()
	defer done()

	// The first job is tried twice, and is charged once.
	for _, job := range []string{"job_1", "job_1", "job_2"} {
		s := must(p.Spend(ctx, "org_42", paidup.SpendRequest{IdempotencyKey: job, Feature: "credits", Amount: 60}))
		fmt.Println(job, s.Allowed, *s.Remaining)
	}

	// It turns out to cost 45, so the rest goes back.
	r := must(p.Release(ctx, "org_42", paidup.ReleaseRequest{IdempotencyKey: "job_1", Amount: new(int64(15))}))
	fmt.Println("left:", *r.Remaining)
	// Output:
	// job_1 true 40
	// job_1 true 40
	// job_2 false 40
	// left: 55
}

// meteredConfig is teamConfig with 100 credits for everyone.
func meteredConfig(database string) paidup.Config {
	cfg := teamConfig(database)
	cfg.Features["credits"] = paidup.Feature{Type: "meter", Resets: "never"}
	cfg.Plans["free"].Features["credits"] = paidup.Limit(100)
	return cfg
}

func openMetered() (p *paidup.Paidup, done func()) {
	folder := must(os.MkdirTemp("", "example"))
	cfg := meteredConfig(filepath.Join(folder, "paidup.db"))
	p = must(paidup.Open(context.Background(), cfg, paidup.WithLogger(slog.New(slog.DiscardHandler))))
	return p, func() {
		p.Close()
		os.RemoveAll(folder)
	}
}
