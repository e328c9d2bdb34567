package stripefake_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
)

// The prices are numbered as in books.Products.
const (
	checkout     = "POST checkout/sessions mode=subscription&line_items[0][price]=price_00000001&success_url=https://shop.example.com"
	subscription = "subscriptions/sub_00000001"
	update       = "POST " + subscription + " items[0][id]=si_00000001"
)

// An account has one subscription, of five seats at $3, with half of April left.
type account struct {
	*books.Account
	t   *testing.T
	now time.Time
}

func newAccount(t *testing.T) *account {
	a := &account{t: t, now: time.Date(2027, time.April, 1, 0, 0, 0, 0, time.UTC)}
	a.Account = stripefake.Account(books.Options{Now: func() time.Time { return a.now }})
	if _, err := a.Sell(books.One("acme", books.Monthly, 5)); err != nil {
		t.Fatal(err)
	}
	a.now = a.now.AddDate(0, 0, 15)
	return a
}

// call takes a method, a path and a form with spaces between, and decodes the answer.
func (a *account) call(request, key string, into any) (status int) {
	a.t.Helper()
	parts := append(strings.Fields(request), "")
	r := httptest.NewRequestWithContext(a.t.Context(), parts[0], "/v1/"+parts[1], strings.NewReader(parts[2]))
	r.Header = http.Header{
		"Authorization": {"Bearer " + a.Setup().Token}, "Stripe-Version": {"2026-12-16.endive"},
		"Content-Type": {"application/x-www-form-urlencoded"}, "Idempotency-Key": {key},
	}
	w := httptest.NewRecorder()
	a.ServeHTTP(w, r)
	if err := json.Unmarshal(w.Body.Bytes(), into); err != nil {
		a.t.Fatal(err)
	}
	return w.Code
}

// want compares the status, and then the code and the param of a refusal.
func (a *account) want(request, key, want string) {
	a.t.Helper()
	var answer struct {
		Error struct{ Code, Param, Message string }
	}
	status := a.call(request, key, &answer)
	got := strings.Join(strings.Fields(fmt.Sprint(status, " ", answer.Error.Code, " ", answer.Error.Param)), " ")
	if got != want || status != http.StatusOK && answer.Error.Message == "" {
		a.t.Errorf("%.200s\nwas answered %s %q, want %s", request, got, answer.Error.Message, want)
	}
}

func TestItRefusesWhatStripeRefuses(t *testing.T) {
	a := newAccount(t)
	long := func(n int) string { return strings.Repeat("x", n) }
	expiring := func(in time.Duration) string { return fmt.Sprint(checkout, "&expires_at=", a.now.Add(in).Unix()) }
	for _, tt := range [][2]string{
		{"GET prices?limit=101", "400 parameter_invalid_integer limit"},
		{"GET prices?limit=0", "400 parameter_invalid_integer limit"},
		{"GET prices?" + strings.Repeat("lookup_keys[]=a&", 11), "400 lookup_keys"},
		{"GET events?" + strings.Repeat("types[]=a&", 21), "400 types"},
		{"GET subscription_items", "400 parameter_missing subscription"},
		{"DELETE prices/price_00000001", "404"},

		{checkout + "&client_reference_id=" + long(200) + "&metadata[" + long(40) + "]=" + long(500), "200"},
		{checkout + "&client_reference_id=" + long(201), "400 client_reference_id"},
		{checkout + "&metadata[" + long(41) + "]=a", "400 metadata"},
		{checkout + "&subscription_data[metadata][a]=" + long(501), "400 subscription_data[metadata]"},
		{expiring(30 * time.Minute), "200"},
		{expiring(29 * time.Minute), "400 expires_at"},
		{expiring(25 * time.Hour), "400 expires_at"},
		{checkout + "&payment_method_types[0]=card", "400 parameter_unknown payment_method_types"},
		{checkout + "&ui_mode=hosted", "400 ui_mode"},
		{checkout + "&cancel_url=back", "400 url_invalid cancel_url"},
		{checkout + "&line_items[0][quantity]=0", "400 parameter_invalid_integer line_items[0][quantity]"},
		{checkout + "&line_items[1][price]=gone", "400 resource_missing line_items[1][price]"},
		{checkout + "&discounts[0][promotion_code]=gone", "400 resource_missing discounts[0][promotion_code]"},
		{checkout + "&customer_creation=always", "400 customer_creation"},
		{strings.Replace(checkout, "=subscription", "=payment", 1), "400 mode"},
		{strings.Replace(checkout, "success_url", "cancel_url", 1), "400 parameter_missing success_url"},
		{"POST billing_portal/sessions", "400 parameter_missing customer"},
		{"POST webhook_endpoints url=https://shop.example.com", "400 parameter_missing enabled_events"},

		{update + "&proration_behavior=later", "400 proration_behavior"},
		{update + "&items[0][quantity]=-1", "400 parameter_invalid_integer items[0][quantity]"},
		{update + "&items[0][price]=price_00000003", "400 items[0][price]"},
		{update + "&items[1][price]=price_00000001", "400 items[1][price]"},
		{update + "&trial_end=now", "400 trial_end"},
		{"DELETE " + subscription, "200"},
		{update, "400 invalid_canceled_subscription_fields"},
	} {
		a.want(tt[0], "", tt[1])
	}
	if got := a.State().Checkouts[2].ExpiresAt.Sub(a.now); got != 30*time.Minute {
		t.Errorf("the session expires in %s, want 30m", got)
	}
}

func TestAKeyRepeatsTheFirstAnswerThatPassedValidation(t *testing.T) {
	a := newAccount(t)
	a.want(checkout, strings.Repeat("k", 256), "400")
	a.want(checkout+"&cancel_url=back", "key", "400 url_invalid cancel_url")
	a.want(checkout, "key", "200")
	a.want(checkout, "key", "200")
	a.want(update, "key", "400")
	if got := len(a.State().Checkouts); got != 2 {
		t.Errorf("there are %d checkouts, want the sale's and one more", got)
	}
}

func TestAnInvoiceMarksWhatIsProrated(t *testing.T) {
	for proration, want := range map[string]string{
		"always_invoice":    "subscription_update 750: 750 for 15 days, prorated true;",
		"create_prorations": "subscription_cycle 3750: 750 for 30 days, prorated true; 3000 for 31 days, prorated false;",
	} {
		a := newAccount(t)
		a.want(update+"&items[0][quantity]=10&proration_behavior="+proration, "", "200")
		a.now = a.now.AddDate(0, 0, 15)
		a.Tick()
		var invoice struct {
			Reason   string `json:"billing_reason"`
			Subtotal int64
			Lines    struct {
				Data []struct {
					Amount int64
					Period struct{ Start, End int64 }
					Parent struct {
						Details struct{ Proration bool } `json:"subscription_item_details"`
					}
				}
			}
		}
		a.call("GET invoices/in_00000002", "", &invoice)
		got := []string{fmt.Sprintf("%s %d:", invoice.Reason, invoice.Subtotal)}
		for _, l := range invoice.Lines.Data {
			got = append(got, fmt.Sprintf("%d for %d days, prorated %t;", l.Amount, (l.Period.End-l.Period.Start)/86400, l.Parent.Details.Proration))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gave %s, want %s", proration, got, want)
		}
	}
}

func TestTheFlagUndoesItsCancellationAfterARestart(t *testing.T) {
	a, restarted := newAccount(t), newAccount(t)
	a.want("POST "+subscription+" cancel_at_period_end=true", "", "200")
	if err := errors.Join(restarted.Restore(books.JSON(a.State())), restarted.Recall(a.Memory())); err != nil {
		t.Fatal(err)
	}
	restarted.want("POST "+subscription+" cancel_at_period_end=false", "", "200")
	if s := restarted.State().Subscriptions[0]; !s.Renews() {
		t.Errorf("the subscription is still set to %s", s.Scheduled)
	}
}
