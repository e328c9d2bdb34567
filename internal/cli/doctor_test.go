package cli_test

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/doctor"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// A finding is one thing wrong with a sound account: before changes what the fake
// starts with, and after changes the running fake or the file.
type finding struct {
	name          string
	before, after func(*seller)
	// want is every finding's severity and code; says is part of their causes.
	want, says string
}

func editing(oldAndNew ...string) func(*seller) { return func(s *seller) { s.edit(oldAndNew...) } }

func denying(scopes ...polarfake.Scope) func(*seller) {
	return func(s *seller) { s.fake.Deny(scopes...) }
}

func providerAhead(d time.Duration) func(*seller) {
	return func(s *seller) { s.options.Now = func() time.Time { return time.Now().Add(d) } }
}

func pinning(version string) func(*seller) {
	return editing("api_url", "api_version = \""+version+"\"\napi_url")
}

func endingIn(days int) func(*seller) {
	return func(s *seller) { s.fake.Deprecate(time.Now(), time.Now().AddDate(0, 0, days)) }
}

func pinnedAndEndingIn(days int) func(*seller) {
	return func(s *seller) { pinning("2026-10")(s); endingIn(days)(s) }
}

func endpointOn(version string) func(*seller) {
	return func(s *seller) { s.endpoint.Version = version }
}

func (s *seller) addEndpoint(e books.Endpoint) books.Endpoint {
	e.Secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))
	s.fake.Locked(func(d *books.Desk) { e = d.AddEndpoint(e) })
	return e
}

// answered logs an attempt that ended some hours ago.
func (s *seller) answered(endpointID, eventID string, status int, hoursAgo time.Duration) {
	s.fake.LogDelivery(books.Delivery{
		Endpoint: endpointID, At: time.Now().Add(-hoursAgo * time.Hour), Event: books.Event{ID: cmp.Or(eventID, rand.Text()), Type: "order.paid"}, Status: status,
	})
}

var accessDangers = []finding{
	{name: "no token", after: editing("api_token", "# api_token"), want: "warning not_checked", says: "only the file was checked"},
	{name: "wrong token", after: editing("polar_oat_", "other_"), want: "problem token_refused", says: "in sandbox mode"},
	{name: "live mode on the sandbox", after: editing(`"sandbox"`, `"live"`), want: "problem mode_mismatch"},
	{name: "sandbox mode on production", before: func(s *seller) { s.settings.Live = true }, want: "problem mode_mismatch"},
	{name: "live mode on production", before: func(s *seller) { s.settings.Live = true }, after: editing(`"sandbox"`, `"live"`)},
	{name: "provider down", after: func(s *seller) { s.fake.API.FailAll(http.StatusBadGateway) }, want: "problem api_unreachable", says: "502"},
	{name: "one list fails", after: func(s *seller) { s.overrides.Store("GET /v1/webhooks/deliveries", http.NotFoundHandler()) }, want: "problem check_failed"},
	{name: "version gone", after: pinning("2025-01"), want: "problem api_version_gone"},
	{name: "version ends in months", after: pinnedAndEndingIn(90), want: "warning api_version_ending"},
	{name: "version ends in days", after: pinnedAndEndingIn(10), want: "problem api_version_ending"},
	{name: "the release's version ends", before: endpointOn("2031-04"), after: endingIn(10)},
	{
		name: "the release's version is gone", before: endpointOn("2031-04"), after: func(s *seller) { s.fake.ServeVersions("2031-04") },
		want: "warning api_version_replaced", says: "2031-04",
	},
	{name: "clock a little fast", before: providerAhead(-2 * time.Minute), want: "warning clock_skew", says: "ahead of"},
	{name: "clock too slow for signatures", before: providerAhead(10 * time.Minute), want: "problem clock_skew", says: "behind"},
	{
		name: "cannot read purchases", after: denying(polarfake.ReadSubscriptions, polarfake.WriteSubscriptions, polarfake.ReadOrders, polarfake.ReadDisputes),
		want: "problem scope_missing, warning scope_missing", says: "subscriptions:read, orders:read, disputes:read",
	},
	{
		name: "cannot sell", after: denying(polarfake.WriteCheckouts, polarfake.WriteSubscriptions, polarfake.WriteCustomerSessions, polarfake.ReadMembers),
		want: "warning scope_missing", says: "checkouts:write, subscriptions:write, customer_sessions:write, members:read",
	},
	{name: "cannot read products", after: denying(polarfake.ReadProducts), want: "warning scope_missing, warning not_checked", says: "The products were not checked"},
	{
		name: "cannot read the set-up", after: denying(polarfake.ReadOrganizations, polarfake.ReadWebhooks),
		want: "warning scope_missing, warning not_checked, warning not_checked", says: "organizations:read, webhooks:read",
	},
}

var catalogFindings = []finding{
	{name: "missing product", after: editing(`"for-good"`, `["for-good", "a-typo"]`), want: "problem product_missing", says: `"a-typo"`},
	{name: "archived product", before: func(s *seller) { s.lifetime.Archived = true }, want: "problem product_not_on_sale", says: "archived"},
	{name: "draft product", before: func(s *seller) { s.lifetime.Visibility = books.Draft }, want: "problem product_not_on_sale", says: "draft"},
	{
		name: "retired products, mapped or not",
		before: func(s *seller) {
			s.others = []books.Product{{ID: "old", Archived: true}, {Archived: true, Visibility: books.Public}}
		},
		after: editing(`"for-good"`, `["for-good", "old"]`),
	},
	{name: "quantity on a fixed price", before: func(s *seller) { s.yearly.Pricing, s.yearly.Tiers = books.Flat, nil }, want: "problem quantity_not_counted"},
	{name: "quantity on a unit price", before: func(s *seller) { s.monthly.Pricing = books.PerUnit }},
	{name: "yearly offer billed monthly", before: func(s *seller) { s.yearly.Months = 1 }, want: "problem interval_mismatch", says: "billed every month"},
	{name: "once offer that renews", before: func(s *seller) { s.lifetime.Months = 12 }, want: "problem interval_mismatch"},
	{name: "freely named offer", after: editing("products.polar.once", "group = 'life'\nproducts.polar.founders", "[plans.team]", "[plans.team]\ngroup = 'tier'")},
	{name: "product on a later page with no plan", before: func(s *seller) {
		s.others = append(slices.Repeat([]books.Product{{Archived: true}}, 150), books.Product{Name: "Stray"})
	}, want: "warning product_unmapped", says: "Stray"},
	{name: "public product", before: func(s *seller) { s.monthly.Visibility = books.Public }, want: "warning product_public"},
	{
		name: "more seats cost less", before: func(s *seller) { s.monthly.Graduated = false },
		want: "problem tiers_inverted, problem tiers_inverted", says: "556 to 999 cost more than 1000: 999 cost $2,247.75, and 1000 cost $1,250.00",
	},
	{name: "more seats cost less in a second currency", before: func(s *seller) {
		s.monthly.Graduated, s.monthly.Tiers, s.yearly.Tiers = false, nil, nil
		s.monthly.OtherPrices = []books.Price{{Currency: "eur", Tiers: seatTiers(300, 300, 150)}}
	}, want: "problem tiers_inverted", says: "501 to 999 cost more than 1000: 999 cost €2,997.00"},
	{
		name: "uneven yearly discount", before: func(s *seller) { s.yearly.Tiers = seatTiers(3000, 2250, 1500) },
		want: "warning yearly_discount_uneven", says: "16.7% at 200 to 999, 0.0% at 1000 or more",
	},
	{name: "yearly rates rounded to the cent", before: func(s *seller) { s.yearly.Tiers = seatTiers(2999, 2249, 1249) }},
}

var setupFindings = []finding{
	{
		name: "short grace", before: func(s *seller) { s.settings.GraceDays = 2 }, after: editing("api_url", "past_due_grace = \"14d\"\napi_url"),
		want: "warning benefit_grace_short", says: "past_due_grace does, and it ends Paidup's access after 14 days",
	},
	{name: "one subscription each", before: func(s *seller) { s.settings.AllowMultipleSubscriptions = false }, want: "warning single_subscription"},
	{name: "plans side by side", after: editing(`, yearly = "team-yearly" }`, " }\n[plans.big]\nproducts.polar.yearly = 'team-yearly'"), want: "warning plans_side_by_side", says: "big and team"},
	{name: "plans in one group", after: editing(`, yearly = "team-yearly" }`, " }\ngroup = 'a'\n[plans.big]\ngroup = 'a'\nproducts.polar.yearly = 'team-yearly'")},
	{name: "a plan and an add-on", after: editing(`, yearly = "team-yearly" }`, " }\n[plans.big]\naddon = true\nproducts.polar.yearly = 'team-yearly'")},
	{name: "proration at once", before: func(s *seller) { s.settings.Proration = books.BillNow }, want: "warning proration_not_next_invoice"},
	{name: "no endpoint", before: func(s *seller) { s.options.EndpointURL, s.options.Secret = "https://example.com/other", "" }, want: "problem endpoint_missing"},
	{name: "mistyped route", before: func(s *seller) { s.options.EndpointURL = "https://example.com/webhook/polar" }, want: "warning endpoint_path"},
	{name: "disabled endpoint", after: func(s *seller) { s.fake.DisableEndpoint() }, want: "problem endpoint_disabled"},
	{name: "chat format", before: func(s *seller) { s.endpoint.Format = polarfake.Slack }, want: "problem endpoint_format"},
	{name: "endpoint on an older version", before: endpointOn("2026-10"), want: "warning endpoint_version", says: "2026-10"},
	{name: "endpoint on a version that ends", after: endingIn(60), want: "warning endpoint_version", says: "2027-01"},
	{name: "too few events", before: func(s *seller) { s.options.Events = []string{"order.paid"} }, want: "problem endpoint_events", says: "subscription.updated"},
	{name: "another secret", before: func(s *seller) { s.options.Secret = "" }, want: "problem endpoint_secret"},
	{name: "failing now", after: func(s *seller) { s.answered("", "", 200, 2); s.answered("", "", 502, 1) }, want: "problem endpoint_failing", says: "1 of its last 2"},
	{name: "failed earlier", after: func(s *seller) { s.answered("", "", 0, 2); s.answered("", "", 200, 1) }, want: "warning endpoint_failing", says: "no answer"},
	{name: "failure that a retry made good", after: func(s *seller) { s.answered("", "e", 502, 2); s.answered("", "e", 200, 1) }},
	{name: "failure of long ago", after: func(s *seller) { s.answered("", "", 502, 8*24) }},
	{name: "dead endpoints", after: func(s *seller) {
		s.addEndpoint(books.Endpoint{URL: "https://chat.example.com/" + querySecret, Disabled: true})
		s.addEndpoint(books.Endpoint{URL: "https://tunnel.example.com/webhooks/polar"})
		s.answered(s.addEndpoint(books.Endpoint{URL: "https://gone.example.com/"}).ID, "", 404, 1)
	}, want: "warning endpoint_left_behind, warning endpoint_left_behind, warning endpoint_left_behind", says: "tunnel.example.com"},
	{name: "other software's endpoint", after: func(s *seller) {
		s.addEndpoint(books.Endpoint{URL: "https://chat.example.com/", Format: polarfake.Discord})
	}},
}

func TestDoctorFindsEachDangerAndNothingElse(t *testing.T) {
	manual, err := os.ReadFile("../../docs/operations/doctor.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range slices.Concat([]finding{{name: "sound account"}}, accessDangers, catalogFindings, setupFindings) {
		t.Run(tt.name, func(t *testing.T) {
			s := newSeller(t)
			if tt.before != nil {
				tt.before(s)
			}
			s.open().configure()
			if tt.after != nil {
				tt.after(s)
			}
			var found []string
			var causes string
			for _, f := range decode[struct{ Findings []doctor.Finding }](t, s.keepsSecrets(s.run("doctor", "--json")).stdout).Findings {
				found, causes = append(found, string(f.Severity)+" "+f.Code), causes+f.Cause+"\n"
				if f.Cause == "" || f.Remedy == "" || !strings.Contains(string(manual), "`"+f.Code+"`") {
					t.Errorf("%+v lacks a cause, a remedy or its row in the manual", f)
				}
			}
			if got := strings.Join(found, ", "); got != tt.want || !strings.Contains(causes, tt.says) {
				t.Errorf("found %q, want %q with %q, in:\n%s", got, tt.want, tt.says, causes)
			}
			s.keepsSecrets(s.run("doctor")).want(min(strings.Count(tt.want, "problem"), 1))
		})
	}
}

func TestDoctorShowsEachProductsFactsAndChangesNothing(t *testing.T) {
	s := newSeller(t)
	s.lifetime.Name, s.lifetime.OtherPrices = "Life\x1b[2Jtime", []books.Price{{Currency: "jpy", Amount: 15000}}
	s.open().configure().run("doctor").want(0,
		`team, monthly, on polar: "Team Monthly" (team-monthly) Billed every month USD seat_based, graduated tiers 1 to 199 $3.00 each 200 to 999 $2.25 each 1000 or more $1.25 each`,
		`"Life\x1b[2Jtime" (for-good) Billed once USD fixed price $99.00 JPY fixed price ¥15,000`)
	s.run("doctor", "--json").want(0, `"findings": []`, `"tier_type": "graduated"`, `{ "from": 1000, "to": null, "rate": "125" }`)
	if checkouts, events := s.fake.State().Checkouts, s.fake.Take(); len(checkouts)+len(events) > 0 {
		t.Errorf("the probes made checkouts %v and events %v", checkouts, events)
	}
}
