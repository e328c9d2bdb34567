package demo

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

const introduction = `Paidup answers one question for your application: what has this customer paid
for, right now? It works that out from your billing provider's webhooks, which
arrive late, twice and out of order.

This is the real server with a temporary database, and an imitation of Polar as
the provider. Below, ">" is a webhook with Paidup's answer, and "=" is what your
application is told when it asks over HTTP.`

// steps are told in order. Provider reads run in the background meanwhile, so a
// step delivers what it did at Polar before it expects anything.
var steps = []step{
	{"A purchase", purchase},
	{"The same webhook again", duplicate},
	{"Polar's two signing keys", bothKeys},
	{"A forgery", forgery},
	{"A cancellation keeps what was paid for", cancellation},
	{"An upgrade whose webhooks race", upgradeRace},
	{`A late "paid" after a refund`, latePaid},
	{"A push and a receipt", receiptAndPush},
}

// The subjects.
const (
	subscriber = "org_42"
	upgrader   = "org_77"
	refunded   = "user_9"
)

func purchase(ctx context.Context, s *story) {
	s.say(`Your application knows a customer as %s. They start on the free plan.`, subscriber)
	s.expect(ctx, subscriber, "free", 1)
	s.say(`They subscribe to the team plan, with 5 seats.`)
	s.subscription = s.subscribe(subscriber, monthly, 5)
	events := s.take()
	s.paid, _ = s.holdBack(events, "order.paid")
	s.deliver(ctx, events...)
	s.expect(ctx, subscriber, "team", 5)
	s.say(`Access starts at once. "pending" means that Paidup has stored the event, and
will also check it against Polar's API in the background.`)
}

func duplicate(ctx context.Context, s *story) {
	before := s.entitlements(ctx, subscriber)
	s.say(`Providers send a webhook again whenever they are unsure that it arrived.`)
	s.check(s.post(s.polar.Request(ctx, s.webhookURL(), s.paid), s.paid.Type) == "200 duplicate", "the repeat is answered as a duplicate")
	after := s.expect(ctx, subscriber, "team", 5)
	s.check(after.Version == before.Version, "a repeat records no change")
}

func bothKeys(ctx context.Context, s *story) {
	s.say(`Polar makes its signing key from your secret in one of two ways, by the
secret's age, and Paidup accepts both. %s goes to 6 seats, the old way:`, subscriber)
	s.polar.Set(func(p *polarfake.Settings) { p.WholeKey = true })
	s.must(s.polar.ChangeSeats(s.subscription.ID, 6, books.BillLater))
	s.deliver(ctx, s.take()...)
	s.expect(ctx, subscriber, "team", 6)
	s.say(`And to 8, signed the new way:`)
	s.polar.Set(func(p *polarfake.Settings) { p.WholeKey = false })
	s.must(s.polar.ChangeSeats(s.subscription.ID, 8, books.BillLater))
	s.updated, _ = s.holdBack(s.take(), "subscription.updated")
	s.deliver(ctx, s.updated)
	s.expect(ctx, subscriber, "team", 8)
}

func forgery(ctx context.Context, s *story) {
	s.say(`Someone copies that last webhook with its signature, and changes 8 seats to 800.`)
	forged := s.updated
	forged.Body = bytes.ReplaceAll(forged.Body, []byte(`"seats":8`), []byte(`"seats":800`))
	request := s.polar.Request(ctx, s.webhookURL(), forged)
	request.Header = s.polar.Request(ctx, s.webhookURL(), s.updated).Header
	s.check(s.post(request, forged.Type) == "401 webhook_unverified", "the forgery is refused")
	s.expect(ctx, subscriber, "team", 8)
}

func cancellation(ctx context.Context, s *story) {
	s.say(`%s cancels. The webhook says "canceled", but the month is paid for.`, subscriber)
	s.must(s.polar.Act(books.Cancel, s.subscription.ID))
	s.deliver(ctx, s.take()...)
	s.expect(ctx, subscriber, "team", 8)
	next := s.subject(ctx, subscriber).Next
	if s.check(next != nil && next.What == "access_ends" && next.At.Equal(s.subscription.PeriodEnd), "access ends with the paid month") {
		s.say(`Access ends on %s, by the clock, even if no other webhook comes.`, next.At.Format(time.DateOnly))
	}
}

func upgradeRace(ctx context.Context, s *story) {
	s.say(`%s subscribes monthly, with 10 seats. One webhook is delayed on its way.`, upgrader)
	old := s.subscribe(upgrader, monthly, 10)
	delayed, rest := s.holdBack(s.take(), "subscription.active")
	s.deliver(ctx, rest...)
	s.expect(ctx, upgrader, "team", 10)

	s.say(`They move to a yearly subscription with 25 seats, and the monthly one is
revoked. The webhooks come in the worst order: the new subscription, then
"revoked" for the old one, and last of all the old one's delayed "active".`)
	s.must(s.polar.Act(books.Revoke, old.ID))
	revocation := s.take()
	s.subscribe(upgrader, yearly, 25)
	s.deliver(ctx, slices.Concat(s.take(), revocation, []books.Event{delayed})...)
	s.expect(ctx, upgrader, "team", 25)
	revived := slices.ContainsFunc(s.subject(ctx, upgrader).Purchases, func(p ledger.Purchase) bool {
		return p.ProviderID == old.ID && p.Access
	})
	s.check(!revived, "the monthly subscription stays ended")
	s.say(`"revoked" did not cut off a paying customer, and "active" revived nothing.`)
}

func latePaid(ctx context.Context, s *story) {
	s.say(`%s buys the lifetime plan. Its "paid" webhook is delayed.`, refunded)
	order, err := s.polar.Sell(books.Sale{Items: books.Product{Key: lifetime}.Times(1), ExternalID: refunded})
	s.must(err)
	delayed, rest := s.holdBack(s.take(), "order.paid")
	s.deliver(ctx, rest...)
	s.expect(ctx, refunded, "lifetime", 1)

	s.say(`They get a refund, and only then does "paid" arrive. The refund stands.`)
	s.must(s.polar.Act(books.Refund, order))
	s.deliver(ctx, append(s.take(), delayed)...)
	s.expect(ctx, refunded, "free", 1)
}
