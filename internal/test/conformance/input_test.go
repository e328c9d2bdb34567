package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// eachShop runs a test in a new shop for each fake, on each database.
func eachShop(t *testing.T, test func(*testing.T, apptest.Shop), options ...apptest.Option) {
	eachShopOf(t, fakes.All, test, options...)
}

// eachWebShop is eachShop for a test of what app stores lack: seats, customers, receipts, licence keys, checkouts,
// lists of purchases, a webhook secret, the seller's own grace, or a connection with no API token.
func eachWebShop(t *testing.T, test func(*testing.T, apptest.Shop), options ...apptest.Option) {
	eachShopOf(t, fakes.Web, test, options...)
}

func eachShopOf(t *testing.T, makers []books.Maker, test func(*testing.T, apptest.Shop), options ...apptest.Option) {
	eachOf(t, makers, func(t *testing.T, newAccount books.Maker, newDatabase storetest.Kind) {
		test(t, apptest.NewWith(t, newDatabase(t), []books.Maker{newAccount}, options...).Shop(0))
	})
}

// adapterOf returns a connection to a fake, with no Paidup around it.
func adapterOf(t testing.TB, newAccount books.Maker) provider.Provider {
	account := newAccount(books.Options{})
	api := httptest.NewServer(account)
	t.Cleanup(api.Close)
	cfg := apptest.ConfigWithoutConnections("unused.db")
	apptest.Connect(&cfg, account.Setup(), api.URL)
	p, err := app.Provider(cfg, account.Setup().Provider)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// eachEvent runs a test on the events of all the lives, with the adapter alone.
func eachEvent(t *testing.T, test func(*testing.T, provider.Provider, books.Event)) {
	t.Parallel()
	for _, newAccount := range fakes.All {
		setup := fakes.Setup(newAccount)
		t.Run(setup.Provider, func(t *testing.T) {
			p := adapterOf(t, newAccount)
			for _, l := range lives {
				if l.fits(setup, true) {
					for _, e := range l.events(t, newAccount) {
						test(t, p, e)
					}
				}
			}
		})
	}
}

// holds reports whether a text is in any layer of a body.
func holds(body []byte, text string) bool {
	return slices.ContainsFunc(fakes.Layers(body), func(l fakes.Layer) bool { return bytes.Contains(l.Text, []byte(text)) })
}

func TestAStrippedPayloadHasNoPersonalDetailsAndGivesTheSameAccess(t *testing.T) {
	eachEvent(t, func(t *testing.T, p provider.Provider, e books.Event) {
		stripped := p.Strip(e.Body)
		if holds(stripped, "@") || holds(stripped, "Buyer") {
			t.Fatalf("%s keeps personal details: %s", e.Type, stripped)
		}
		copies := func(body []byte) string {
			translated, err := p.Translate(provider.Delivery{Body: body})
			for i := range translated.Observation.Copies {
				translated.Observation.Copies[i].Facts.Title = ""
			}
			return fmt.Sprint(string(books.JSON(translated.Observation.Copies)), translated.Observation.Customer.ID, translated.Note, err)
		}
		if copies(stripped) != copies(e.Body) {
			t.Fatalf("%s translates to\n%s\nand once stripped to\n%s", e.Type, copies(e.Body), copies(stripped))
		}
	})
}

func TestAnUnknownFieldChangesNothing(t *testing.T) {
	eachEvent(t, func(t *testing.T, p provider.Provider, e books.Event) {
		translate := func(body []byte) string {
			translated, err := p.Translate(provider.Delivery{Body: body})
			return fmt.Sprint(string(books.JSON(translated)), err)
		}
		for _, l := range fakes.Layers(e.Body) {
			if grown := l.Wrap(bytes.ReplaceAll(l.Text, []byte(`{"`), []byte(`{"added_next_year":[{}],"`))); translate(grown) != translate(e.Body) {
				t.Fatalf("%s translates to\n%s\nand with new fields to\n%s", e.Type, translate(e.Body), translate(grown))
			}
		}
	})
}

// Each field in turn goes missing, or gets another type.
func TestABrokenFieldIsAnErrorOrAUsableCopy(t *testing.T) {
	tried := map[string]bool{}
	eachEvent(t, func(t *testing.T, p provider.Provider, e books.Event) {
		if key := t.Name() + e.Type; !tried[key] {
			tried[key] = true
			for _, f := range fieldsOf(e.Body) {
				for _, value := range []any{nil, true, []int{1}} {
					translated, err := p.Translate(provider.Delivery{Body: f.with(value)})
					if err == nil && len(translated.Observation.Copies) > 0 && provider.CheckDated(translated.Observation) != nil {
						t.Errorf("%s with %s = %v gives the unusable %s", e.Type, f.path, value, books.JSON(translated.Observation))
					}
				}
			}
		}
	})
}

func TestAnAmountOfAnotherTypeStillLeavesTheBuyer(t *testing.T) {
	eachEvent(t, func(t *testing.T, p provider.Provider, e books.Event) {
		whole, _ := p.Translate(provider.Delivery{Body: e.Body})
		for _, path := range paths("", e.Body) {
			if !strings.Contains(path, "total") {
				continue
			}
			broken, err := p.Translate(provider.Delivery{Body: e.With(books.Fields{path: "12"}).Body})
			if got, want := broken.Observation.Customer, whole.Observation.Customer; err != nil && (got.ID != want.ID || got.Email != want.Email) {
				t.Fatalf("%s with %s as text names %+v, want %+v", e.Type, path, got, want)
			}
		}
	})
}

// A field is one place in a body, in any of its layers.
type field struct {
	layer fakes.Layer
	path  string
}

func (f field) with(value any) []byte { return f.layer.With(books.Fields{f.path: value}) }

func fieldsOf(body []byte) (all []field) {
	for _, l := range fakes.Layers(body) {
		for _, path := range slices.Sorted(slices.Values(paths("", l.Text))) {
			all = append(all, field{l, path})
		}
	}
	return all
}

// paths returns the dotted path of every field of a body, five deep at most.
func paths(prefix string, value json.RawMessage) (all []string) {
	var fields map[string]json.RawMessage
	var list []json.RawMessage
	if json.Unmarshal(value, &list) == nil && len(list) > 0 {
		fields = map[string]json.RawMessage{"0": list[0]}
	} else if json.Unmarshal(value, &fields) != nil || strings.Count(prefix, ".") > 5 {
		return nil
	}
	for name, field := range fields {
		all = append(append(all, prefix+name), paths(prefix+name+".", field)...)
	}
	return all
}

func TestAnUnknownStatusLeavesAccessAndRaisesAnAlert(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Clock.Advance(time.Minute)
		for _, e := range s.ActNow(books.Action{Verb: books.ChangeSeats, Purchase: id, Quantity: 9}) {
			e.Body = bytes.ReplaceAll(e.Body, []byte(`"status":"active"`), []byte(`"status":"hibernating"`))
			s.Send(e)
		}
		s.WantSeats("acme", 5)
		s.WantFinished()
		apptest.WantText(t, s.WantAlerts(alert.UnknownStatus)[0].Message, "hibernating")
	})
}

func TestAForgeryIsRefusedAndABrokenBodyIsKept(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.One("acme", books.Monthly, 5))
		forged := s.Request("", http.MethodPost, "/webhooks/"+s.Account.Name, string(events[0].Body)+" ")
		forged.Header = s.Account.Request(t.Context(), s.URL, events[0]).Header
		apptest.Want(t, "a forgery", s.Do(forged).Field("code"), "webhook_unverified")
		apptest.Want(t, "events", len(s.Events("")), 0)

		broken := []string{"", "<html>", "[]", "{}", "null", string(events[0].Body[:99])}
		for i, body := range broken {
			apptest.Want(t, "the outcome of "+body, s.Send(books.Event{ID: fmt.Sprint(i), Body: []byte(body)}), "pending")
		}
		apptest.Want(t, "failed events", len(s.Events("failed")), len(broken))
		s.Send(events...)
		s.WantSeats("acme", 5)
	})
}

func TestLinksThatSignInAreNeverShown(t *testing.T) {
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		_, first := s.Sold("acme", books.Monthly, 5)
		id, second := s.Sold("acme", books.Lifetime, 5)
		refund := s.Act(books.Refund, id)
		s.Send(refund...)
		s.Settle()

		var shown bytes.Buffer
		s.Must(archive.Export(t.Context(), s.Config.Database, app.Masker(), &shown))
		for _, e := range s.Events("") {
			shown.WriteString(s.Admin(http.MethodGet, "/v1/events/"+e.ID, "").Body)
		}
		sent := slices.ContainsFunc(slices.Concat(first, second, refund), func(e books.Event) bool { return holds(e.Body, books.LinkSecret) })
		if sent && (holds([]byte(shown.String()+s.Log()), books.LinkSecret) || !strings.Contains(shown.String(), provider.Masked)) {
			t.Errorf("a link is shown:\n%s", &shown)
		}
	}, apptest.WithToken)
}

func TestAMadeUpOrderIsPaidOnceAndRefundedWithNoCall(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		signer, err := app.Signer(s.Config, s.Account.Name)
		s.Must(err)
		order := provider.TestOrder{
			ID: billing.TestPrefix + "1", CustomerID: billing.TestPrefix + "customer", Subject: "acme", Email: "ada@example.com",
			Product: s.Account.Setup().Products[apptest.Monthly], Quantity: 5,
		}
		send := func(outcome string, seats int64) {
			t.Helper()
			d, err := signer.SignOrder(order, s.Clock.Now())
			s.Must(err)
			r := s.Request("", http.MethodPost, "/webhooks/"+s.Account.Name, string(d.Body))
			r.Header = d.Header
			apptest.Want(t, "outcome", s.Do(r).Field("outcome"), outcome)
			s.Settle()
			s.WantSeats("acme", seats)
		}
		send("processed", 5)
		send("duplicate", 5)
		order.Refunded = true
		send("processed", 0)
		send("duplicate", 0)
		s.WantReceipts(1)
		s.WantAlerts()
		apptest.Want(t, "calls", fmt.Sprint(s.Account.API.Calls()), "[]")
	}, apptest.WithToken, apptest.WithReceipts)
}
