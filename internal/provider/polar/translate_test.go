package polar_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/provider/polar"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

const email = "buyer@example.com"

// lifeEvents returns bodies that between them use every field that is read.
func lifeEvents(t testing.TB) []books.Event {
	fake := polarfake.New(books.Options{})
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	buyer, err := fake.AddCustomer(books.Customer{ExternalID: "acme", Email: email, Name: "A Buyer"})
	must(err)
	metadata := books.Metadata{"account": "team", "contact": email}
	s, err := fake.Sell(books.Sale{Items: books.Monthly.Times(3), Customer: buyer.ID, Trial: time.Hour, Metadata: metadata})
	must(err)
	for _, verb := range []books.Verb{books.Renew, books.Cancel, books.Uncancel, books.FailRenewal, books.Recover, books.PauseLater, books.Revoke} {
		must(fake.Act(verb, s))
	}
	o, err := fake.Sell(books.Sale{Items: books.Lifetime.Times(2), Customer: buyer.ID})
	must(err)
	must(fake.Do(books.Action{Verb: books.Refund, Purchase: o, Amount: 100}))
	return fake.Take()
}

func connection(t testing.TB) provider.Provider {
	p, err := polar.Factory().Connect(provider.Settings{Connection: config.Connection{SubjectMetadataKey: "account"}, WithoutSecrets: true})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAStrippedPayloadTranslatesTheSameWithoutPersonalDetails(t *testing.T) {
	p := connection(t)
	for _, e := range lifeEvents(t) {
		whole, err := p.Translate(provider.Delivery{Body: e.Body})
		if err != nil {
			t.Fatalf("%s: %v", e.Type, err)
		}
		whole.Observation.Customer.Name, whole.Observation.Customer.Email = "", ""
		if copies := whole.Observation.Copies; len(copies) > 0 {
			// A product's name goes too; an erased customer gets no receipt.
			copies[0].Facts.Title = ""
		}
		body := p.Strip(e.Body)
		stripped, err := p.Translate(provider.Delivery{Body: body})
		if diff := cmp.Diff(whole, stripped); diff != "" || err != nil || bytes.Contains(body, []byte(email)) {
			t.Errorf("%s: %v\n%s\n%s", e.Type, err, diff, body)
		}
	}
}

func TestAStatusThatIsNotKnownKeepsItsEnd(t *testing.T) {
	event, err := connection(t).Translate(provider.Delivery{Body: []byte(
		`{"type":"subscription.updated","data":{"id":"s","created_at":"2027-01-01T00:00:00Z","product_id":"p","status":"never_heard","ended_at":"2027-01-08T00:00:00Z"}}`)})
	if err != nil {
		t.Fatal(err)
	}
	if s := event.Observation.Copies[0].State; s.Status != billing.Unknown || s.EndsAt.Day() != 8 {
		t.Errorf("the state is %+v", s)
	}
}
