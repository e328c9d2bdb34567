package demo

import (
	"bytes"
	"context"
	"net/http"
	"slices"

	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const introduction = `Paidup tells your application what a customer has paid for. This is the real
server, with imitations of Polar and the App Store. ">" is a request with
Paidup's answer, and "=" is what your application is told. A webhook that is
"pending" is stored, and Paidup will check it with Polar.`

// steps are told in order. Provider reads run in the background meanwhile, so a
// step delivers what it did at a provider before it expects anything.
var steps = []step{
	{"org_42 starts a trial, with no card", trial},
	{"It buys 2 seats. One webhook comes twice, and one is forged", purchase},
	{"Paidup counts the seats", seats},
	{"And the credits. A retry is charged once", credits},
	{"org_77 moves to yearly. The monthly plan's webhooks come late, out of order", upgradeRace},
	{"user_9 buys on the web. Every webhook is lost, so Paidup asks Polar", lostWebhooks},
	{"user_9 adds sync in your iPhone app. One answer covers both", inTheApp},
	{`A desktop licence is sold, then refunded. A late "paid" revives nothing`, licence},
}

// The subjects.
const (
	subscriber = "org_42"
	upgrader   = "org_77"
	person     = "user_9"
)

func purchase(ctx context.Context, s *story) {
	s.subscribe(subscriber, monthly, 2)
	paid, rest := s.holdBack(s.polar.Take(), "order.paid")
	s.deliver(ctx, rest...)
	s.show(ctx, paid)
	s.check(s.post(s.polar.Request(ctx, s.webhookURL(), paid), paid.Type+", again") == "200 duplicate", "the repeat is answered as a duplicate")

	forged := paid
	forged.Body = bytes.ReplaceAll(paid.Body, []byte(`"seats":2`), []byte(`"seats":200`))
	request := s.polar.Request(ctx, s.webhookURL(), forged)
	request.Header = s.polar.Request(ctx, s.webhookURL(), paid).Header
	s.check(s.post(request, paid.Type+", for 200 seats") == "401 webhook_unverified", "the forgery is refused")
	s.expect(ctx, subscriber, "team", "seats 2")
}

func upgradeRace(ctx context.Context, s *story) {
	old := s.subscribe(upgrader, monthly, 10)
	active, rest := s.holdBack(s.polar.Take(), "subscription.active")
	s.deliver(ctx, rest...)
	s.expect(ctx, upgrader, "team", "seats 10")

	s.must(s.polar.Act(books.Revoke, old.ID))
	revoked, ending := s.holdBack(s.polar.Take(), "subscription.revoked")
	s.subscribe(upgrader, yearly, 25)
	created, rest := s.holdBack(s.polar.Take(), "subscription.created")
	s.show(ctx, created)
	s.deliver(ctx, slices.Concat(rest, ending)...)
	s.show(ctx, revoked, active)
	s.expect(ctx, upgrader, "team", "seats 25")

	var subject ledger.Subject
	s.get(ctx, subjectPath(upgrader), &subject)
	revived := slices.ContainsFunc(subject.Purchases, func(p ledger.Purchase) bool { return p.ProviderID == old.ID && p.Access })
	s.check(!revived, "the monthly subscription stays ended")
}

func lostWebhooks(ctx context.Context, s *story) {
	_, err := s.polar.Sell(books.Sale{Items: books.Product{Key: lifetime}.Times(1), ExternalID: person})
	s.must(err)
	s.polar.Take()
	s.expect(ctx, person, "free", "pro off")

	status := s.call(ctx, call{http.MethodPost, "/v1/reconciliations", reconcile.Request{Connection: "polar", Subject: new(person)}}, nil)
	s.answered("reconcile", status, "", "202")
	s.await(ctx, "reconciliation finds the purchase", func() bool { return s.entitlements(ctx, person).Has("pro") })
	s.expect(ctx, person, "lifetime", "pro on", "sync off")
}
