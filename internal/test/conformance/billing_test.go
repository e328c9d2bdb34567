package conformance

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ops/storefront"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func billingOf(s apptest.Shop, subject string) storefront.Billing {
	s.T.Helper()
	return apptest.Get[storefront.Billing](s.World, "/v1/subjects/"+subject+"/billing")
}

func withTrial(w *apptest.World) {
	team, solo := w.Config.Plans["team"], w.Config.Plans["solo"]
	team.Name, team.Group, team.Trial = "Team", "tier", &config.Trial{Length: 14 * apptest.Day, Quantity: 5}
	solo.Group, solo.Trial = "tier", &config.Trial{Length: 7 * apptest.Day}
	w.Config.Plans["team"], w.Config.Plans["solo"] = team, solo
}

// tellsRates is false of the provider whose subscriptions show no price.
func tellsRates(s apptest.Shop) bool { return s.Account.Setup().BaseURL != "" }

func act(s apptest.Shop, verb books.Verb, purchase string) {
	s.T.Helper()
	s.Send(s.Act(verb, purchase)...)
	s.Settle()
}

func TestBillingFollowsASubscription(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		wantJSON(t, "a stranger", billingOf(s, "acme"),
			`{"subject":"acme","subscriptions":[],"one_time_purchases":[],"trial":null,"trials_available":[],"payments":{"items":[],"next_cursor":null}}`)
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Settle()
		s.Account.API.Calls()
		b := billingOf(s, "acme")
		apptest.Want(t, "calls", len(s.Account.API.Calls()), 0)
		sub, payment := b.Subscriptions[0], b.Payments.Items[0]
		wantJSON(t, "the subscription", []any{sub.Plan, sub.Offer, sub.Status, sub.Quantity, sub.CancelAtPeriodEnd, sub.AccessEndsAt, sub.PeriodEnd},
			`["team","monthly","active",5,false,null,"2026-12-02T09:00:00Z"]`)
		rate := `[null,null,null,null]`
		if tellsRates(s) {
			rate = `[1500,"usd","month","2026-11-02T09:00:00Z"]`
		}
		wantJSON(t, "its rate", []any{sub.Amount, sub.Currency, sub.Interval, sub.PeriodStart}, rate)
		wantJSON(t, "its payment", []any{len(b.Payments.Items), len(b.OneTimePurchases), payment.Amount, payment.Tax, payment.Currency, payment.Status, payment.Description},
			`[1,0,1800,300,"usd","paid","Team"]`)
		apptest.Want(t, "what it paid for", payment.Purchase, s.Subject("acme").Purchases[0].ID)
		apptest.Want(t, "the purchase", sub.Purchase, payment.Purchase)
		apptest.Want(t, "whom its id leads to", s.Admin(http.MethodGet, "/v1/subjects/"+payment.ID+"/explanation", "").Field("subject"), "acme")

		act(s, books.Cancel, id)
		sub = billingOf(s, "acme").Subscriptions[0]
		wantJSON(t, "cancelled", []any{sub.CancelAtPeriodEnd, sub.AccessEndsAt, sub.Access}, `[true,"2026-12-02T09:00:00Z",true]`)
		act(s, books.Uncancel, id)

		s.Clock.Advance(sub.PeriodEnd.Sub(s.Clock.Now()))
		act(s, books.FailRenewal, id)
		b = billingOf(s, "acme")
		sub = b.Subscriptions[0]
		wantJSON(t, "past due", []any{sub.Status, sub.CancelAtPeriodEnd, sub.AccessEndsAt.Format(time.DateOnly), sub.PeriodStart != nil == tellsRates(s), len(b.Payments.Items)},
			`["past_due",false,"2026-12-05",true,1]`)
		act(s, books.Recover, id)
		apptest.Want(t, "payments after the recovery", len(billingOf(s, "acme").Payments.Items), 2)
	}, apptest.WithToken, apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(3 * apptest.Day) }))
}

func TestPaymentsArePagedAndStayWithTheirSubject(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		buyer, err := s.Account.AddCustomer(books.Customer{Email: "owner@example.com"})
		s.Must(err)
		sell := func(subject string, p books.Product, n int64) string {
			id, events := s.Sell(books.Sale{Subject: subject, Items: p.Times(n), Customer: buyer.ID})
			s.Send(events...)
			s.Settle()
			return id
		}
		subscription := sell("acme", books.Monthly, 1)
		sell("globex", books.Monthly, 7)
		order := sell("acme", books.Lifetime, 1)
		s.Send(s.Tick(31 * apptest.Day)...)
		s.Settle()
		act(s, books.RefundHalf, order)

		var seen []any
		for query := "?limit=1"; ; {
			page := apptest.Get[storefront.Billing](s.World, "/v1/subjects/acme/billing"+query).Payments
			for _, p := range page.Items {
				seen = append(seen, p.Amount, p.Status, p.AmountRefunded)
			}
			if page.NextCursor == nil {
				break
			}
			query = "?limit=1&cursor=" + *page.NextCursor
		}
		wantJSON(t, "acme's payments", seen, `[360,"paid",0,10800,"partially_refunded",5400,360,"paid",0]`)
		act(s, books.Refund, order)
		b := billingOf(s, "acme")
		bought := b.OneTimePurchases[0]
		wantJSON(t, "refunded", []any{len(b.OneTimePurchases), bought.Plan, bought.Offer, bought.Status, bought.Access, b.Payments.Items[1].AmountRefunded},
			`[1,"team","once","refunded",false,10800]`)

		s.Assign(subscription, "initech")
		counts := []int{len(billingOf(s, "acme").Payments.Items), len(billingOf(s, "globex").Payments.Items), len(billingOf(s, "initech").Payments.Items)}
		wantJSON(t, "payments after the subscription moved", counts, `[1,2,2]`)

		for path, code := range map[string]string{"acme/billing?cursor=x": "invalid_cursor", "acme/billing?limit=501": "invalid_limit", "a%0Ab/billing": "invalid_subject"} {
			apptest.Want(t, path, s.Admin(http.MethodGet, "/v1/subjects/"+path, "").Field("code"), code)
		}
		apptest.Want(t, "with a read key", s.Do(s.Request(apptest.ReadKey, http.MethodGet, "/v1/subjects/acme/billing", "")).Status, http.StatusForbidden)
	}, apptest.WithToken)
}

func TestBillingShowsTrials(t *testing.T) {
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		want := func(subject, text string) {
			t.Helper()
			b := billingOf(s, subject)
			wantJSON(t, subject, []any{b.Trial, b.TrialsAvailable}, text)
		}
		want("acme", `[null,[{"plan":"solo","days":7,"quantity":1},{"plan":"team","days":14,"quantity":5}]]`)
		for _, subject := range []string{"acme", "globex"} {
			s.Admin(http.MethodPost, "/v1/subjects/"+subject+"/trials", `{"plan":"team"}`)
			want(subject, `[{"plan":"team","ends_at":"2026-11-16T09:00:00Z"},[]]`)
		}
		for _, subject := range []string{"acme", "initech"} {
			s.Bought(subject, books.Monthly, 2)
			want(subject, `[null,[]]`)
		}
		s.Clock.Advance(14 * apptest.Day)
		want("globex", `[null,[]]`)
	}, withTrial)
}

func TestAnUpgradeFillsInBillingWithoutAChange(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		s.Sold("acme", books.Monthly, 5)
		s.Sold("acme", books.Lifetime, 1)
		s.Settle()
		s.Reconcile("")
		want, version := string(books.JSON(billingOf(s, "acme"))), s.Entitlements("acme").Version
		// Under another name, the rate is as good as absent.
		storetest.Exec(t, s.Config.Database, `UPDATE objects SET paid_at = NULL, paid_for = NULL, data = replace(data, '"rate":', '"was":')`)
		old := billingOf(s, "acme")
		wantJSON(t, "as an earlier release left it", []any{len(old.Subscriptions), old.Subscriptions[0].Amount, old.Payments.Items}, `[1,null,[]]`)

		s.Pass(time.Hour)
		run := s.Reconcile("")
		wantJSON(t, "the run", []any{run.State, run.Changes, run.Missed, run.Findings}, `["complete",0,0,[]]`)
		wantJSON(t, "billing", billingOf(s, "acme"), want)
		apptest.Want(t, "version", s.Entitlements("acme").Version, version)
		objects, err := s.App.DB.ObjectsOfSubject(t.Context(), "acme")
		s.Must(err)
		for _, o := range objects {
			apptest.Want(t, "contested", o.Contested() || o.Reads.NeedsSettledRead, false)
		}
		s.Settle()
		s.WantAlerts("paying_twice")
	}, apptest.WithToken)
}

func TestAnAmountThatIsNotToldIsNull(t *testing.T) {
	// Each is put before a field that the provider's subscriptions have.
	doubts := map[string][][2]string{
		"stripe": {{`"start_date"`, `"discounts":["di_1"]`}, {`"billing_scheme"`, `"transform_quantity":{"divide_by":5}`}},
		"paddle": {{`"started_at"`, `"discount":{"id":"dsc_1"}`}, {`"unit_price"`, `"unit_price_overrides":[{"country_codes":["IN"]}]`}},
	}
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		s.Sold("acme", books.Monthly, 5)
		s.Settle()
		for _, doubt := range doubts[s.Account.Name] {
			s.Rewrite("/", doubt[0], doubt[1]+","+doubt[0])
			s.Clock.Advance(time.Hour)
			s.Reconcile("")
			sub := billingOf(s, "acme").Subscriptions[0]
			wantJSON(t, doubt[1], []any{sub.Amount, sub.Currency, sub.Status == billing.Active}, `[null,"usd",true]`)
		}
	}, apptest.WithToken)
}

func TestAnInvoiceIsFetchedOnlyForItsSubject(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		s.Sold("acme", books.Monthly, 5)
		s.Sold("acme", books.Lifetime, 1)
		s.Sold("globex", books.Monthly, 5)
		s.Settle()
		invoice := func(subject, id string) apptest.Answer {
			return s.Admin(http.MethodGet, "/v1/subjects/"+subject+"/payments/"+id+"/invoice", "")
		}
		payments := billingOf(s, "acme").Payments.Items
		apptest.Want(t, "payments", len(payments), 2)
		for _, p := range payments {
			s.Account.API.Calls()
			apptest.Want(t, "another subject", invoice("globex", p.ID).Field("code"), "unknown_payment")
			apptest.Want(t, "calls", len(s.Account.API.Calls()), 0)
			a := invoice("acme", p.ID)
			if s.Account.Setup().BaseURL == "" {
				apptest.Want(t, "code", a.Field("code"), "provider_unsupported")
				return
			}
			own := slices.ContainsFunc(s.Account.State().Payments, func(sold books.Payment) bool { return sold.InvoiceURL == a.Field("url") && sold.Total == p.Amount })
			if !own || strings.Contains(s.Log(), books.LinkSecret) {
				t.Errorf("the link is not the payment's, or was logged: %s", a.Body)
			}
		}
		for _, id := range []string{"pay_999999", "nonsense", payments[0].Purchase} {
			apptest.Want(t, id, invoice("acme", id).Field("code"), "unknown_payment")
		}
		s.Account.API.FailNext(1, http.StatusInternalServerError)
		apptest.Want(t, "in an outage", invoice("acme", payments[0].ID).Field("code"), "provider_error")
	}, apptest.WithToken)
}
