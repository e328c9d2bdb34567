package polarfake_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// call sends the API a body, given as a format and its arguments.
func (w *world) call(method, path, format string, args ...any) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(w.t.Context(), method, path, strings.NewReader(fmt.Sprintf(format, args...)))
	r.Header.Set("Authorization", "Bearer "+w.Setup().Token)
	answer := httptest.NewRecorder()
	w.ServeHTTP(answer, r)
	return answer
}

// verdict is an answer's status, and the name or else the place of its error.
func (w *world) verdict(answer *httptest.ResponseRecorder) string {
	name := decode[struct{ Error string }](w.t, answer.Body.Bytes()).Error
	if answer.Code == http.StatusUnprocessableEntity {
		name = strings.Join(decode[struct{ Detail []struct{ Loc []string } }](w.t, answer.Body.Bytes()).Detail[0].Loc, ".")
	}
	return strings.TrimSpace(fmt.Sprint(answer.Code, " ", name))
}

// mint opens a checkout with further fields, each of which starts with a comma.
func (w *world) mint(productID, fields string) string {
	w.t.Helper()
	answer := w.call("POST", "/v1/checkouts/", `{"products":[%q]%s}`, productID, fields)
	same(w.t, "minting", w.verdict(answer), "201")
	return decode[object](w.t, answer.Body.Bytes()).ID
}

func TestACheckoutThatCannotBeSoldNamesItsField(t *testing.T) {
	w := newWorld(t, books.Options{})
	bounded := fiveToFifty.ID
	for _, tt := range []struct{ product, fields, want string }{
		{"unknown", ``, "products"},
		{archived.ID, ``, "products"},
		{draft.ID, ``, "products"},
		{lifetime.ID, `,"seats":2`, "seats"},
		{units.ID, `,"seats":2`, "seats"},
		{monthly.ID, `,"units":2`, "units"},
		{monthly.ID, `,"seats":10001`, "seats"},
		{monthly.ID, `,"seats":"2"`, "seats"},
		{bounded, `,"seats":4`, "seats"},
		{bounded, `,"seats":51`, "seats"},
		{bounded, `,"seats":7,"min_seats":8`, "seats"},
		{bounded, `,"min_seats":9,"max_seats":8`, "max_seats"},
		{bounded, `,"success_url":"ftp://example.com"`, "success_url"},
		{bounded, `,"customer_email":"nobody"`, "customer_email"},
		{bounded, `,"metadata":{"a":[]}`, "metadata"},
	} {
		same(t, tt.fields, w.verdict(w.call("POST", "/v1/checkouts/", `{"products":[%q]%s}`, tt.product, tt.fields)), "422 body."+tt.want)
	}
	same(t, "checkouts and events", len(w.State().Checkouts)+len(w.Take()), 0)
}

func TestACheckoutIsPaidOnceWithinItsPinsAndItsDay(t *testing.T) {
	w := newWorld(t, books.Options{BaseURL: "http://pay.test"})
	id := w.mint(monthly.ID, `,"seats":50,"min_seats":50,"max_seats":50,"metadata":{"ref":"r"},"success_url":"https://a.test/?c={CHECKOUT_ID}"`)
	late := w.mint(lifetime.ID, ``)
	status := func(id string) string { return read[object](w, "/v1/checkouts/"+id).Status }
	refused := func(what, id string, buyer books.Buyer) {
		if _, err := w.Pay(id, buyer); !errors.Is(err, books.ErrRefused) {
			t.Errorf("%s: %v", what, err)
		}
	}
	refused("other seats", id, books.Buyer{Quantity: 49})
	w.pass(time.Minute)
	sold, err := w.Pay(id, books.Buyer{})
	w.ok(err)
	refused("twice", id, books.Buyer{})
	s := w.Subscription(sold)
	same(t, "subscription", []any{s.Checkout.ID, s.Items[0].Quantity, s.Metadata["ref"]}, []any{id, int64(50), "r"})
	c := w.State().Checkouts[0]
	same(t, "links", []string{c.URL, c.SuccessURL}, []string{"http://pay.test/checkout/polar_c_" + id, "https://a.test/?c=" + id})

	w.SetLag(time.Second)
	same(t, "on the replica", status(id), "open")
	w.pass(day)
	same(t, "a day later", []string{status(id), status(late)}, []string{"succeeded", "expired"})
	refused("expired", late, books.Buyer{})
}

func TestAKnownEmailTakesThePurchaseAndDropsTheExternalID(t *testing.T) {
	w := newWorld(t, books.Options{})
	w.Set(func(s *polarfake.Settings) { s.AllowMultipleSubscriptions = false })
	first, err := w.Pay(w.mint(monthly.ID, `,"external_customer_id":"a"`), books.Buyer{Email: "kim@example.com"})
	w.ok(err)
	id := w.mint(monthly.ID, `,"external_customer_id":"b","customer_email":"Kim@example.com"`)
	if _, err := w.Pay(id, books.Buyer{}); !errors.Is(err, books.ErrRefused) {
		t.Fatalf("a second subscription, by Polar's default: %v", err)
	}
	w.Set(func(s *polarfake.Settings) { s.AllowMultipleSubscriptions = true })
	second, err := w.Pay(id, books.Buyer{})
	w.ok(err)
	buyer := w.Subscription(second).Customer
	same(t, "owner", []string{buyer.ID, buyer.ExternalID}, []string{w.Subscription(first).Customer.ID, "a"})
}

func TestChangesGetPolarsAnswersFromThePrimary(t *testing.T) {
	w := newWorld(t, books.Options{})
	s := w.Subscription(w.sell(books.Sale{Items: fiveToFifty.Times(0)}))
	w.SetLag(time.Hour)
	w.RefuseNextChange(402, "PaymentFailed")
	for _, tt := range []struct {
		body, want string
		seats      int64
	}{
		{`{}`, "422 body.SubscriptionUpdate", 5},
		{`{"seats":6,"revoke":true}`, "422 body.SubscriptionUpdate", 5},
		{`{"seats":4}`, "400 BelowMinimumSeats", 5},
		{`{"seats":51}`, "400 AboveMaximumSeats", 5},
		{`{"seats":20}`, "402 PaymentFailed", 5},
		{`{"seats":20}`, "200", 20},
		{`{"seats":30,"proration_behavior":"next_period"}`, "200", 20},
		{`{"seats":30,"proration_behavior":"soon"}`, "422 body.proration_behavior", 20},
		{`{"product_id":"` + lifetime.ID + `"}`, "422 body.product_id", 20},
		{`{"product_id":"` + flat.ID + `"}`, "422 body.product_id", 20},
		{`{"product_id":"` + units.ID + `"}`, "422 body.product_id", 20},
		{`{"product_id":"` + monthly.ID + `"}`, "200", 20},
		{`{"units":7}`, "400 NotAUnitBasedSubscription", 20},
		{`{"seats":7}`, "200", 7},
		{`{"cancel_at_period_end":false}`, "400 BadRequest", 7},
		{`{"cancel_at_period_end":true}`, "200", 7},
		{`{"cancel_at_period_end":true}`, "403 AlreadyCanceledSubscription", 7},
		{`{"seats":8}`, "403 AlreadyCanceledSubscription", 7},
		{`{"cancel_at_period_end":false}`, "200", 7},
		{`{"revoke":true}`, "200", 7},
		{`{"cancel_at_period_end":false}`, "410 ResourceUnavailable", 7},
	} {
		same(t, tt.body, w.verdict(w.call("PATCH", "/v1/subscriptions/"+s.ID, "%s", tt.body)), tt.want)
		same(t, "quantity after "+tt.body, w.State().Subscriptions[0].Items[0].Quantity, tt.seats)
	}
}

func TestATeamsPortalNeedsItsOwnerAndLastsAnHour(t *testing.T) {
	w := newWorld(t, books.Options{})
	team := w.subscribe("team").Customer.ID
	w.buy("person")
	owner := read[listing](w, "/v1/customers/"+team+"/members?role=owner").Items[0].ID
	for body, want := range map[string]string{
		`"external_customer_id":"person"`:                           "201",
		`"external_customer_id":"nobody"`:                           "422 body.external_customer_id",
		`"external_customer_id":"team"`:                             "422 body.member_id",
		`"external_customer_id":"team","member_id":"` + team + `"`:  "422 body.member_id",
		`"external_customer_id":"team","external_member_id":"team"`: "201",
	} {
		same(t, body, w.verdict(w.call("POST", "/v1/customer-sessions/", "{%s}", body)), want)
	}
	w.call("POST", "/v1/customer-sessions/", `{"customer_id":%q,"member_id":%q}`, team, owner)
	last := w.State().Portals[2]
	same(t, "customer and end", []any{last.Customer.ID, last.ExpiresAt}, []any{team, start.Add(time.Hour)})
}
