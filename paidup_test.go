package paidup_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func open(t *testing.T, cfg paidup.Config, options ...paidup.Option) *paidup.Paidup {
	t.Helper()
	quiet := paidup.WithLogger(slog.New(slog.DiscardHandler))
	p, err := paidup.Open(t.Context(), cfg, append([]paidup.Option{quiet}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	})
	return p
}

func buy(t *testing.T, p *paidup.Paidup, subject string) {
	t.Helper()
	if answer := serve(p.Handler(), paidOrder("/webhooks/polar", subject, 5)); !strings.Contains(answer.Body.String(), "processed") {
		t.Fatalf("the purchase was answered %d %s", answer.Code, answer.Body)
	}
}

func TestMountedHandlerAnswersAsTheProcessDoes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		const key = "a-key-of-twenty-four-characters"
		cfg := teamConfig(newDatabase(t))
		cfg.Keys = map[string]paidup.Key{"app": {Secret: key, Scope: "read"}}
		p := open(t, cfg)
		buy(t, p, "acme/eu 1")
		e := must(p.Entitlements(t.Context(), "acme/eu 1"))
		if !e.Has("pro") || !e.Allows("projects", 1000) {
			t.Fatalf("after the purchase: %+v", e)
		}

		for _, prefix := range []string{"/billing/paidup", "/billing/paidup/"} {
			mux := http.NewServeMux()
			mux.Handle("/billing/paidup/", http.StripPrefix(prefix, p.Handler()))
			r := httptest.NewRequest(http.MethodGet, "/billing/paidup/v1/subjects/acme%2Feu%201/entitlements", nil)
			r.Header.Set("Authorization", "Bearer "+key)
			answer := serve(mux, r)
			if got, want := strings.TrimSpace(answer.Body.String()), string(must(json.Marshal(e))); got != want {
				t.Errorf("with %q stripped: %d %s, want %s", prefix, answer.Code, got, want)
			}
		}
	})
}

func TestPlansAndBillingAreReadInProcess(t *testing.T) {
	t.Parallel()
	p := open(t, teamConfig(storetest.SQLite(t)))
	buy(t, p, "org_42")
	plans, b := must(p.Plans(t.Context())), must(p.Billing(t.Context(), "org_42", paidup.Page{}))
	if team := plans[len(plans)-1]; team.Plan != "team" || len(team.Offers) == 0 || len(b.OneTimePurchases) != 1 || *b.OneTimePurchases[0].Plan != "team" {
		t.Errorf("plans %+v, billing %+v", plans, b)
	}
	if _, err := p.InvoiceURL(t.Context(), "org_42", "pay_99"); paidup.ErrorCode(err) != "unknown_payment" {
		t.Errorf("InvoiceURL = %v", err)
	}
	if _, err := p.Billing(t.Context(), "", paidup.Page{}); !errors.Is(err, paidup.ErrInvalidSubject) {
		t.Errorf("Billing = %v", err)
	}
}

func TestStatsAndSubjectsAreReadInProcess(t *testing.T) {
	t.Parallel()
	p := open(t, teamConfig(storetest.SQLite(t)))
	buy(t, p, "org_42")
	stats := must(p.Stats(t.Context(), 0))
	buyers := must(p.Subjects(t.Context(), paidup.SubjectFilter{Plan: "team", Status: "one_time"}, paidup.Page{}))
	paying := must(p.Subjects(t.Context(), paidup.SubjectFilter{Status: "paying"}, paidup.Page{}))
	if stats.OneTime != 1 || len(buyers.Items) != 1 || buyers.Items[0].Subject != "org_42" || len(paying.Items) != 0 {
		t.Errorf("stats %+v, buyers %+v, paying %+v", stats, buyers, paying)
	}
}

func TestOpenRefusesToTakeAccessAwayUnlessAccepted(t *testing.T) {
	t.Parallel()
	cfg := teamConfig(storetest.SQLite(t))
	first := open(t, cfg)
	buy(t, first, "org_42")

	cfg.Plans["team"].Products["polar"]["once"] = []string{"mistyped"}
	_, err := paidup.Open(t.Context(), cfg)
	if !errors.Is(err, paidup.ErrAccessLoss) || !strings.Contains(err.Error(), "org_42") || !strings.Contains(err.Error(), "paidup.AcceptAccessLoss") {
		t.Fatalf("Open = %v, want ErrAccessLoss with the subject and the option", err)
	}
	if !must(first.Entitlements(t.Context(), "org_42")).Has("pro") {
		t.Error("the refused catalog took effect")
	}
	open(t, cfg, paidup.AcceptAccessLoss())
	if must(first.Entitlements(t.Context(), "org_42")).Has("pro") {
		t.Error("the accepted catalog did not reach the other process")
	}
}

func TestOpenNamesWhatIsWrongWithAConfig(t *testing.T) {
	t.Parallel()
	cfg := teamConfig(storetest.SQLite(t))
	cfg.Plans["team"].Features["pro"] = paidup.Limit(3)
	if _, err := paidup.Open(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "plans.team.features.pro: is a switch") {
		t.Errorf("Open = %v", err)
	}
}

func TestInvalidSubjectIsAnError(t *testing.T) {
	t.Parallel()
	p := open(t, teamConfig(storetest.SQLite(t)))
	for _, subject := range []string{"", "..", "a\nb", "\xff", strings.Repeat("x", 256)} {
		if _, err := p.Entitlements(t.Context(), subject); !errors.Is(err, paidup.ErrInvalidSubject) {
			t.Errorf("Entitlements(%q) = %v", subject, err)
		}
	}
}

func TestRunAsksTheProviderAndEndsWithClose(t *testing.T) {
	t.Parallel()
	polar := polarfake.New(books.Options{Secret: webhookSecret, Catalog: []books.Product{{ID: "monthly", Months: 1, Pricing: books.PerSeat}}})
	api := httptest.NewServer(polar)
	defer api.Close()
	cfg := teamConfig(storetest.SQLite(t))
	cfg.Plans["team"].Products["polar"]["monthly"] = []string{"monthly"}
	cfg.Connections["polar"] = paidup.Connection{
		Provider: "polar", Mode: "sandbox", WebhookSecrets: []string{webhookSecret}, APIToken: polar.Setup().Token, APIURL: api.URL,
	}
	p := open(t, cfg)

	subscription := must(polar.Sell(books.Sale{Items: books.Product{Key: "monthly"}.Times(5), ExternalID: "org_42"}))
	for _, event := range polar.Take() {
		serve(p.Handler(), polar.Request(t.Context(), "/webhooks/polar", event))
	}
	// No webhook tells of this, so only a read can.
	if err := polar.ChangeSeats(subscription, 9, books.BillLater); err != nil {
		t.Fatal(err)
	}

	stopped := make(chan error, 1)
	go func() { stopped <- p.Run(context.Background()) }()
	poll, deadline := time.Tick(20*time.Millisecond), time.After(time.Minute)
	for !must(p.Entitlements(t.Context(), "org_42")).Allows("seats", 9) {
		select {
		case <-poll:
		case err := <-stopped:
			t.Fatalf("Run ended early: %v", err)
		case <-deadline:
			t.Fatal("the provider was not read")
		}
	}
	if err := errors.Join(p.Close(), <-stopped, p.Run(t.Context())); err != nil {
		t.Errorf("Close, the Run that it ends and a Run after it: %v", err)
	}
}

// A method added to an internal type would become a promise through its alias.
func TestAliasesExportNoMethods(t *testing.T) {
	for _, pointer := range []any{
		new(paidup.Config), new(paidup.Connection), new(paidup.Feature), new(paidup.Plan),
		new(paidup.Offers), new(paidup.Key), new(paidup.Value), new(paidup.Entitlement),
	} {
		for method := range reflect.TypeOf(pointer).Methods() {
			t.Errorf("%T exports %s", pointer, method.Name)
		}
	}
}
