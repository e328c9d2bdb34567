package emulator_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
)

var (
	shopProviders = []string{"polar", "stripe", "paddle"}
	shopNames     = map[string]string{"polar": "Polar", "stripe": "Stripe", "paddle": "Paddle"}
)

// A shop is a bench with a connection for each of some providers, and a seller's site.
// A connection's name and token are its provider's name.
type shop struct {
	*bench
	// provider is the first.
	provider, seller string
	stop             func()
}

func newShop(t *testing.T, providers ...string) *shop {
	s := &shop{bench: &bench{t: t}, provider: providers[0]}
	receiver := httptest.NewServer(http.HandlerFunc(s.receive))
	t.Cleanup(receiver.Close)
	seller := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "The seller's site") }))
	t.Cleanup(seller.Close)
	listener := must(emulator.Listen("127.0.0.1:0"))
	s.url, s.seller = "http://"+listener.Addr().String(), seller.URL

	team := config.Plan{Features: map[string]config.Value{"seats": config.Quantity()}, Products: map[string]config.Offers{}}
	solo := config.Plan{Features: map[string]config.Value{"seats": config.Limit(1)}, Products: map[string]config.Offers{}}
	opts := emulator.Options{Config: config.Config{
		Connections: map[string]config.Connection{}, Features: map[string]config.Feature{"seats": {Type: "limit"}},
		Plans: map[string]config.Plan{"team": team, "solo": solo},
	}}
	for _, name := range providers {
		opts.Config.Connections[name] = config.Connection{Provider: name, Mode: "sandbox", APIURL: s.url, APIToken: name, WebhookSecrets: []string{secret}}
		team.Products[name], solo.Products[name] = config.Offers{"monthly": {"team"}}, config.Offers{"once": {"solo"}}
		opts.Connections = append(opts.Connections, emulator.Connection{Name: name, Listener: listener, WebhookURL: receiver.URL})
	}
	opts.Config = must(config.Check(opts.Config))
	e := must(emulator.New(t.Context(), opts))
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { same(t, "Serve", e.Serve(ctx), nil) })
	s.stop = func() { cancel(); serving.Wait() }
	t.Cleanup(s.stop)
	return s
}

func (s *shop) call(provider, path, body string) string {
	s.t.Helper()
	got := s.do("POST", path, body, "Authorization", "Bearer "+provider, "Stripe-Version", "2025-03-31.basil", "Paddle-Version", "1")
	if got.status >= http.StatusMultipleChoices {
		s.t.Fatalf("%s: %d %s", path, got.status, got.body)
	}
	return got.body
}

// checkout opens one that returns to the seller's /thanks or, where it can, /back.
func (s *shop) checkout(provider, product string, seats int) emulator.Checkout {
	s.t.Helper()
	thanks, back, told := s.seller+"/thanks", s.seller+"/back", ""
	switch provider {
	case "polar":
		quantity := map[string]string{"team": fmt.Sprintf(`,"seats":%d`, seats)}[product]
		s.call(provider, "/v1/checkouts/", fmt.Sprintf(`{"products":[%q],"success_url":%q,"return_url":%q%s}`, product, thanks, back, quantity))
	case "stripe":
		mode := map[string]string{"team": "subscription", "solo": "payment"}[product]
		s.call(provider, "/v1/checkout/sessions",
			fmt.Sprintf("mode=%s&line_items[0][price]=%s&line_items[0][quantity]=%d&success_url=%s&cancel_url=%s", mode, product, seats, thanks, back))
	default:
		s.call(provider, "/transactions", fmt.Sprintf(`{"items":[{"price_id":%q,"quantity":%d}]}`, product, seats))
		told = "&success_url=" + url.QueryEscape(thanks)
	}
	var made emulator.Checkout
	for _, c := range s.state().Checkouts {
		if c.Connection == provider {
			made = c
		}
	}
	made.URL += told
	return made
}

func (s *shop) pay(c emulator.Checkout) emulator.Outcome {
	s.t.Helper()
	return s.control("checkouts/"+c.ID+"/pay", "")
}

// portal returns a link for a subscription's customer.
func (s *shop) portal(of emulator.Subscription, returnURL string) string {
	s.t.Helper()
	switch of.Connection {
	case "polar":
		members := s.do("GET", "/v1/customers/"+of.CustomerID+"/members", "", "Authorization", "Bearer polar")
		owner := decode[struct{ Items []struct{ ID string } }](s.want(members, http.StatusOK).body).Items[0].ID
		body := s.call("polar", "/v1/customer-sessions/", fmt.Sprintf(`{"customer_id":%q,"member_id":%q,"return_url":%q}`, of.CustomerID, owner, returnURL))
		return decode[struct {
			URL string `json:"customer_portal_url"`
		}](body).URL
	case "stripe":
		return decode[struct{ URL string }](s.call("stripe", "/v1/billing_portal/sessions", "customer="+of.CustomerID+"&return_url="+url.QueryEscape(returnURL))).URL
	}
	type links struct{ General struct{ Overview string } }
	return decode[struct{ Data struct{ URLs links } }](s.call("paddle", "/customers/"+of.CustomerID+"/portal-sessions", "{}")).Data.URLs.General.Overview
}

func (s *shop) now() time.Time {
	return decode[emulator.State](s.do("GET", "/emulator/state", "").body).Now
}
