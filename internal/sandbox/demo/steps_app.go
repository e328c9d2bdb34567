package demo

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/usage"
)

// These are the steps in which the seller's own programs call Paidup.

func trial(ctx context.Context, s *story) {
	var started struct {
		EndsAt time.Time `json:"ends_at"`
	}
	status := s.call(ctx, startTrial(subscriber), &started)
	days := time.Until(started.EndsAt).Round(day) / day
	s.answered("start a trial", status, fmt.Sprintf("ends in %d days", days), "201 ends in 14 days")
	s.expect(ctx, subscriber, "team", "pro on", "seats 5")
}

func seats(ctx context.Context, s *story) {
	for i, want := range []string{"201", "201", "409 limit_reached"} {
		var refusal struct{ Code string }
		member := fmt.Sprintf("member_%d", i+1)
		status := s.call(ctx, takeSeat(subscriber, member, ""), &refusal)
		s.answered("add "+member, status, refusal.Code, want)
	}
}

func credits(ctx context.Context, s *story) {
	for _, try := range []struct {
		what, job, want string
	}{
		{"spend 600", "job_1", "200 allowed, 400 left"},
		{"the same job again", "job_1", "200 allowed, 400 left"},
		{"spend 600 more", "job_2", "200 refused, 400 left"},
	} {
		var spent usage.Spending
		status := s.do(spending(ctx, s.api, subscriber, try.job, 600), &spent)
		verdict := "refused"
		if spent.Allowed {
			verdict = "allowed"
		}
		if s.check(spent.Remaining != nil, "credits are counted") {
			s.answered(try.what, status, fmt.Sprintf("%s, %d left", verdict, *spent.Remaining), try.want)
		}
	}
}

func inTheApp(ctx context.Context, s *story) {
	var store struct{ Token string }
	s.call(ctx, storeToken(person), &store)
	bought, err := s.store.Sell(books.Sale{Items: books.Product{Key: syncMonthly}.Times(1), StoreToken: store.Token})
	s.must(err)
	proof, err := s.store.Proof(bought)
	s.must(err)
	status := s.call(ctx, call{http.MethodPost, "/v1/purchases", fields{"subject": person, "connection": "ios", "signed_transaction": proof.SignedTransaction}}, nil)
	s.answered("submit Apple's proof", status, "", "200")
	for _, event := range s.store.Take() {
		s.check(s.do(s.store.Request(ctx, s.url+storeWebhookPath, event), nil) == http.StatusOK, "Apple's notification is accepted")
	}
	s.expect(ctx, person, "lifetime and sync", "pro on", "sync on")
}

func licence(ctx context.Context, s *story) {
	const address = "buyer@example.com"
	order, err := s.polar.Sell(books.Sale{Items: books.Product{Key: desktop}.Times(1), Email: address})
	s.must(err)
	paid, rest := s.holdBack(s.polar.Take(), "order.paid")
	s.deliver(ctx, rest...)
	s.await(ctx, "the buyer is mailed a key", func() bool { return s.outside.keyMailedTo(address) != "" })
	key := s.outside.keyMailedTo(address)
	s.printf("   The buyer is mailed the key %s\n", key)

	ask := func(action, want string) {
		var verdict usage.Verdict
		status := s.call(ctx, onDevice(action, key, "laptop"), &verdict)
		s.answered(action+" on a laptop", status, string(verdict.Code), want)
	}
	ask("activate", "200 valid")
	s.must(s.polar.Act(books.Refund, order))
	refunded, rest := s.holdBack(s.polar.Take(), "order.refunded")
	s.deliver(ctx, rest...)
	s.show(ctx, refunded, paid)
	ask("validate", "200 not_entitled")
}
