package paidup_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/webhook"
)

// A program opens Paidup, mounts its handler, runs its workers, and asks what a
// customer has paid for.
func Example() {
	ctx := context.Background()
	folder := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)

	p, err := paidup.Open(ctx, paidup.Config{
		Database: filepath.Join(folder, "paidup.db"),
		Connections: map[string]paidup.Connection{
			"polar": {Provider: "polar", Mode: "sandbox", WebhookSecrets: []string{webhookSecret}},
		},
		Features: map[string]paidup.Feature{"pro": {Type: "switch"}, "seats": {Type: "limit"}},
		Plans: map[string]paidup.Plan{"team": {
			Features: map[string]paidup.Value{"pro": paidup.On(), "seats": paidup.Quantity()},
			Products: map[string]paidup.Offers{"polar": {"once": {"team-product"}}},
		}},
	})
	if err != nil {
		panic(err)
	}
	defer p.Close()

	go func() {
		if err := p.Run(ctx); err != nil {
			log.Print(err)
		}
	}()

	// Polar's endpoint is then https://your.host/paidup/webhooks/polar.
	mux := http.NewServeMux()
	mux.Handle("/paidup/", http.StripPrefix("/paidup", p.Handler()))

	answer := serve(mux, paidOrder("/paidup/webhooks/polar", "org_42", 5))
	fmt.Print(answer.Code, " ", answer.Body)

	e, err := p.Entitlements(ctx, "org_42")
	if err != nil {
		panic(err)
	}
	fmt.Println("plans:", e.Plans)
	fmt.Println("pro:", e.Has("pro"))
	fmt.Println("5 seats:", e.Allows("seats", 5))
	fmt.Println("6 seats:", e.Allows("seats", 6))
	// Output:
	// 200 {"received":true,"outcome":"processed"}
	// plans: [team]
	// pro: true
	// 5 seats: true
	// 6 seats: false
}

func ExamplePaidup_Require() {
	folder := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)
	cfg := teamConfig(filepath.Join(folder, "paidup.db"))
	p := must(paidup.Open(context.Background(), cfg, paidup.WithLogger(slog.New(slog.DiscardHandler))))
	defer p.Close()
	serve(p.Handler(), paidOrder("/webhooks/polar", "org_42", 5))

	// A real program takes the subject from the session that it has verified.
	sessions := map[string]string{"session-a": "org_42", "session-b": "org_43"}
	signedIn := func(r *http.Request) string { return sessions[r.Header.Get("Authorization")] }

	reports := p.Require("pro", signedIn)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e, _ := paidup.FromContext(r.Context())
		fmt.Fprintln(w, "reports for", e.Subject)
	}))

	for _, session := range []string{"session-a", "session-b", ""} {
		r := httptest.NewRequest(http.MethodGet, "/reports", nil)
		r.Header.Set("Authorization", session)
		answer := serve(reports, r)
		fmt.Print(answer.Code, " ", answer.Body)
	}
	// Output:
	// 200 reports for org_42
	// 403 {"title":"Forbidden","status":403,"code":"not_entitled","detail":"this needs a plan that includes \"pro\""}
	// 401 {"title":"Unauthorized","status":401,"code":"unauthorized","detail":"sign in first"}
}

func ExampleLoadConfig() {
	folder := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "paidup.toml")
	if err := os.WriteFile(path, []byte(`
[features]
projects = { type = "limit" }

[plans.free]
default = true
features = { projects = 3 }
`), 0o600); err != nil {
		panic(err)
	}

	ctx := context.Background()
	p := must(paidup.Open(ctx, must(paidup.LoadConfig(path))))
	defer p.Close()

	e := must(p.Entitlements(ctx, "someone-new"))
	fmt.Println(e.Plans, *e.Features["projects"].Limit)
	// Output: [free] 3
}

const webhookSecret = "the-secret-of-the-example-endpoint"

// teamConfig sells one plan, by the seat.
func teamConfig(database string) paidup.Config {
	return paidup.Config{
		Database:    database,
		Connections: map[string]paidup.Connection{"polar": {Provider: "polar", Mode: "sandbox", WebhookSecrets: []string{webhookSecret}}},
		Features:    map[string]paidup.Feature{"pro": {Type: "switch"}, "projects": {Type: "limit"}, "seats": {Type: "limit"}},
		Plans: map[string]paidup.Plan{
			"free": {Default: true, Features: map[string]paidup.Value{"projects": paidup.Limit(3)}},
			"team": {
				Features: map[string]paidup.Value{"pro": paidup.On(), "projects": paidup.Unlimited(), "seats": paidup.Quantity()},
				Products: map[string]paidup.Offers{"polar": {"once": {"team-product"}}},
			},
		},
	}
}

// paidOrder stands in for Polar: it returns the signed webhook of a purchase.
func paidOrder(path, subject string, seats int) *http.Request {
	body := fmt.Sprintf(`{"type": "order.paid", "data": {"id": "order-1", "created_at": "2026-01-01T00:00:00Z",
		"status": "paid", "billing_reason": "purchase", "currency": "usd", "total_amount": 5000,
		"product_id": "team-product", "seats": %d,
		"customer_id": "customer-1", "customer": {"id": "customer-1", "external_id": %q}}}`, seats, subject)
	r := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	r.Header = must(webhook.Sign(webhook.Polar(), webhook.Message{ID: "event-1", Time: time.Now(), Body: []byte(body)}, webhookSecret))
	return r
}

func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, r)
	return answer
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
