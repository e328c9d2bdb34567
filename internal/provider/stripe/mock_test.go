package stripe_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// startMock runs Stripe's own validator of requests, and returns its URL.
func startMock(t *testing.T) string {
	program, err := exec.LookPath("stripe-mock")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("install github.com/stripe/stripe-mock to run this test")
	}
	// Without both addresses, the other port opens on every interface.
	mock := exec.CommandContext(t.Context(), program, "-http-addr", "127.0.0.1:0", "-https-addr", "127.0.0.1:0")
	output, err := mock.StdoutPipe()
	if err == nil {
		err = mock.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = mock.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), "Listening for HTTP at address: "); ok {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return "http://" + address
		}
	}
	t.Fatal("stripe-mock ended without listening")
	return ""
}

func askMock(ctx context.Context, mock string, r *http.Request, body []byte) (status int, answer string) {
	copied, err := http.NewRequestWithContext(ctx, r.Method, mock+r.URL.RequestURI(), bytes.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	copied.Header = r.Header.Clone()
	response, err := http.DefaultClient.Do(copied)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 500))
	return response.StatusCode, string(text)
}

// stripe-mock's answers are canned, so the fake answers, and the mock judges a copy
// of each request.
func TestStripeMockAcceptsEveryRequest(t *testing.T) {
	t.Parallel()
	mock := startMock(t)
	thin := stripefake.With(stripefake.Options{Shape: stripefake.Thin})
	s := apptest.NewWith(t, storetest.SQLite(t), []books.Maker{thin}, apptest.WithToken, apptest.WithReceipts).Shop(0)
	s.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if status, answer := askMock(t.Context(), mock, r, body); status != http.StatusOK {
			t.Errorf("%s %s %s: %d %s", r.Method, r.URL, body, status, answer)
		}
		return false
	})
	if status, _ := askMock(t.Context(), mock, unknownParameter(), nil); status != http.StatusBadRequest {
		t.Fatalf("the mock answers an unknown parameter with %d, so it checks nothing", status)
	}

	useEveryRoute(s)
	routes := map[string]bool{}
	for _, call := range s.Account.API.Calls() {
		route, _, _ := strings.Cut(call, "?")
		routes[withoutIDs(route)] = true
	}
	apptest.Want(t, "the routes tried", strings.Join(slices.Sorted(maps.Keys(routes)), "\n"), `GET /v1/billing_portal/configurations
GET /v1/charges
GET /v1/checkout/sessions
GET /v1/checkout/sessions/ID
GET /v1/checkout/sessions/ID/line_items
GET /v1/disputes
GET /v1/disputes/ID
GET /v1/events
GET /v1/invoice_payments
GET /v1/invoices
GET /v1/invoices/ID
GET /v1/invoices/ID/lines
GET /v1/payment_intents
GET /v1/prices
GET /v1/prices/ID
GET /v1/products
GET /v1/promotion_codes
GET /v1/refunds
GET /v1/refunds/ID
GET /v1/subscription_items
GET /v1/subscriptions
GET /v1/subscriptions/ID
GET /v1/webhook_endpoints
POST /v1/billing_portal/sessions
POST /v1/checkout/sessions
POST /v1/invoices/create_preview
POST /v1/subscriptions/ID
POST /v1/webhook_endpoints`)
}

func unknownParameter() *http.Request {
	r := httptest.NewRequest(http.MethodGet, "/v1/refunds?no_such=1", nil)
	r.Header.Set("Authorization", "Bearer sk_test_123")
	return r
}

func withoutIDs(route string) string {
	parts := strings.Split(route, "/")
	for i, part := range parts {
		if strings.Contains(part, "000") {
			parts[i] = "ID"
		}
	}
	return strings.Join(parts, "/")
}

func useEveryRoute(s apptest.Shop) {
	for _, p := range []books.Product{books.Monthly, books.Lifetime} {
		id, events := s.Sell(books.Sale{Subject: "acme", Items: slices.Repeat([]books.Item{{Product: p, Quantity: 1}}, 101)})
		s.Account.Take()
		if p.Months > 0 {
			s.Send(s.Act(books.RefundPayment, id)...)
			s.Act(books.Decline, id)
			s.Send(s.Tick(31 * day)...)
			s.Settle()
		} else {
			events = append(events, s.Act(books.OpenDispute, id)...)
		}
		s.Send(events...)
		s.Settle()
	}
	for _, offer := range []string{"once", "monthly", "once"} {
		id := s.Admin(http.MethodPost, "/v1/checkouts",
			`{"subject":"globex","plan":"team","offer":"`+offer+`","quantity":5,"email":"ada@example.com","success_url":"https://example.com/?id={CHECKOUT_ID}"}`).Field("id")
		_, err := s.Account.Pay(id, books.Buyer{})
		s.Must(err)
		s.Admin(http.MethodPost, "/v1/purchases", `{"subject":"globex","checkout_id":"`+id+`"}`)
	}
	for _, body := range []string{
		`{"offer":"yearly","quantity":6,"dry_run":true}`, `{"offer":"yearly","quantity":6,"proration":"now","cancel_at_period_end":true}`,
		`{"quantity":7,"proration":"none","cancel_at_period_end":false}`,
	} {
		apptest.Want(s.T, body, s.Admin(http.MethodPatch, "/v1/subjects/globex/subscription", body).Status, http.StatusOK)
	}
	// The last stays in force, and doctor lists no charges under Managed Payments.
	for _, step := range []struct{ tax, options string }{
		{"managed_payments", `"discount_code":"launch","trial_days":14`}, {"automatic", `"allow_discount_codes":true,"currency":"usd"`}, {"none", `"cancel_url":"https://example.com/"`},
	} {
		tax, options := step.tax, step.options
		s = s.Restart(apptest.Connection(func(c *config.Connection) { c.Tax = tax }))
		made := s.Admin(http.MethodPost, "/v1/checkouts", `{"subject":"globex","plan":"solo","offer":"monthly","success_url":"https://example.com/",`+options+`}`)
		apptest.Want(s.T, tax, made.Status, http.StatusCreated)
	}
	s.Admin(http.MethodPost, "/v1/portal-sessions", `{"subject":"globex","return_url":"https://example.com/"}`)
	s.Reconcile("")
	s.Reconcile(`{"subject":"globex"}`)
	s.Examine()
	_, err := s.App.Shop.Providers[s.Account.Name].API().Registrar.Register(s.T.Context(), "https://new.example.com/webhooks/stripe")
	s.Must(err)
	s.Restart(apptest.Connection(func(c *config.Connection) { c.ReconcileEvery = new(day) })).Pass(2 * day)
}
