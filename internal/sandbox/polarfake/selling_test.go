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
	r.Header.Set("Authorization", "Bearer "+w.Token())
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

func (w *world) add(p books.Product) string {
	added, err := w.AddProduct(p)
	w.ok(err)
	return added.ID
}

// mint opens a checkout with further fields, each of which starts with a comma.
func (w *world) mint(productID, fields string) string {
	w.t.Helper()
	answer := w.call("POST", "/v1/checkouts/", `{"products":[%q]%s}`, productID, fields)
	same(w.t, "minting", w.verdict(answer), "201")
	return decode[object](w.t, answer.Body.Bytes()).ID
}

var fiveToFifty = books.Product{
	Months: 1, Pricing: books.PerSeat, Tiers: []books.Tier{{Min: 5, Max: 9, Amount: 100}, {Min: 10, Max: 50, Amount: 80}},
}

func TestOrdersArePricedByTheirTiers(t *testing.T) {
	w := newWorld(t, books.Options{})
	tiers := []books.Tier{{Min: 3, Max: 199, Amount: 300}, {Min: 200, Max: 999, Amount: 225}, {Min: 1000, Amount: 125}}
	for tierType, want := range map[polarfake.TierType][]int64{
		polarfake.Volume:    {900, 59700, 45000, 135000, 224775, 125000},
		polarfake.Graduated: {900, 59700, 59925, 149925, 239700, 239825},
	} {
		product := w.add(books.Product{Pricing: books.PerSeat, Tiers: tiers, TierType: tierType})
		var got []int64
		for _, seats := range []int{0, 199, 200, 600, 999, 1000} {
			o, err := w.Buy(books.Sale{Items: books.Product{Key: product}.Times(int64(seats))})
			w.ok(err)
			got = append(got, o.NetAmount)
		}
		same(t, string(tierType), got, want)
	}
	if _, err := w.AddProduct(books.Product{Pricing: books.PerSeat, Tiers: []books.Tier{tiers[0], tiers[2]}}); !errors.Is(err, books.ErrRefused) {
		t.Errorf("tiers with a gap: %v", err)
	}
}

func TestACheckoutThatCannotBeSoldNamesItsField(t *testing.T) {
	w := newWorld(t, books.Options{})
	bounded := w.add(fiveToFifty)
	for _, tt := range []struct{ product, fields, want string }{
		{"unknown", ``, "products"},
		{w.add(books.Product{Archived: true}), ``, "products"},
		{w.add(books.Product{Visibility: books.Draft}), ``, "products"},
		{w.lifetime, `,"seats":2`, "seats"},
		{w.units, `,"seats":2`, "seats"},
		{w.monthly, `,"units":2`, "units"},
		{w.monthly, `,"seats":10001`, "seats"},
		{w.monthly, `,"seats":"2"`, "seats"},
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
	same(t, "checkouts and events", len(w.Checkouts())+len(w.Take()), 0)
}

func TestACheckoutIsPaidOnceWithinItsPinsAndItsDay(t *testing.T) {
	w := newWorld(t, books.Options{BaseURL: "http://pay.test"})
	id := w.mint(w.monthly, `,"seats":50,"min_seats":50,"max_seats":50,"metadata":{"ref":"r"},"success_url":"https://a.test/?c={CHECKOUT_ID}"`)
	late := w.mint(w.lifetime, ``)
	status := func(id string) string { return read[object](w, "/v1/checkouts/"+id).Status }
	refused := func(what, id string, buyer books.Buyer) {
		if _, err := w.Pay(id, buyer); !errors.Is(err, books.ErrRefused) {
			t.Errorf("%s: %v", what, err)
		}
	}
	refused("other seats", id, books.Buyer{Quantity: 49})
	w.pass(time.Minute)
	o, err := w.Pay(id, books.Buyer{})
	w.ok(err)
	refused("twice", id, books.Buyer{})
	same(t, "order", []any{o.CheckoutID, o.Quantity, o.Metadata["ref"], w.Subscriptions()[0].ID}, []any{id, 50, "r", o.SubscriptionID})
	c := w.Checkouts()[0]
	same(t, "links", []string{c.URL, c.SuccessURL}, []string{"http://pay.test/checkout/polar_c_" + id, "https://a.test/?c=" + id})

	w.SetLag(time.Second)
	same(t, "on the replica", status(id), "open")
	w.pass(day)
	same(t, "a day later", []string{status(id), status(late)}, []string{"succeeded", "expired"})
	refused("expired", late, books.Buyer{})
}

func TestAKnownEmailTakesThePurchaseAndDropsTheExternalID(t *testing.T) {
	w := newWorld(t, books.Options{})
	first, err := w.Pay(w.mint(w.monthly, `,"external_customer_id":"a"`), books.Buyer{Email: "kim@example.com"})
	w.ok(err)
	id := w.mint(w.monthly, `,"external_customer_id":"b","customer_email":"Kim@example.com"`)
	if _, err := w.Pay(id, books.Buyer{}); !errors.Is(err, books.ErrRefused) {
		t.Fatalf("a second subscription, by Polar's default: %v", err)
	}
	w.SetSettings(polarfake.Settings{AllowMultipleSubscriptions: true})
	second, err := w.Pay(id, books.Buyer{})
	w.ok(err)
	same(t, "owner", []string{second.CustomerID, second.ExternalCustomerID}, []string{first.CustomerID, "a"})
}

func TestChangesGetPolarsAnswersFromThePrimary(t *testing.T) {
	w := newWorld(t, books.Options{})
	s, err := w.Subscribe(books.Sale{Items: books.Product{Key: w.add(fiveToFifty)}.Times(1)})
	w.ok(err)
	w.SetLag(time.Hour)
	w.RefuseNextChange(402, "PaymentFailed")
	for _, tt := range []struct {
		body, want string
		seats      int
	}{
		{`{}`, "422 body.SubscriptionUpdate", 5},
		{`{"seats":6,"revoke":true}`, "422 body.SubscriptionUpdate", 5},
		{`{"seats":4}`, "400 BelowMinimumSeats", 5},
		{`{"seats":51}`, "400 AboveMaximumSeats", 5},
		{`{"seats":20}`, "402 PaymentFailed", 5},
		{`{"seats":20}`, "200", 20},
		{`{"seats":30,"proration_behavior":"next_period"}`, "200", 20},
		{`{"seats":30,"proration_behavior":"soon"}`, "422 body.proration_behavior", 20},
		{`{"product_id":"` + w.lifetime + `"}`, "422 body.product_id", 20},
		{`{"product_id":"` + w.units + `"}`, "200", 20},
		{`{"seats":7}`, "400 NotASeatBasedSubscription", 20},
		{`{"units":7}`, "200", 7},
		{`{"cancel_at_period_end":false}`, "400 BadRequest", 7},
		{`{"cancel_at_period_end":true}`, "200", 7},
		{`{"cancel_at_period_end":true}`, "403 AlreadyCanceledSubscription", 7},
		{`{"units":8}`, "403 AlreadyCanceledSubscription", 7},
		{`{"cancel_at_period_end":false}`, "200", 7},
		{`{"revoke":true}`, "200", 7},
		{`{"cancel_at_period_end":false}`, "410 ResourceUnavailable", 7},
	} {
		same(t, tt.body, w.verdict(w.call("PATCH", "/v1/subscriptions/"+s.ID, "%s", tt.body)), tt.want)
		same(t, "quantity after "+tt.body, w.Subscriptions()[0].Quantity, tt.seats)
	}
}

func TestATeamsPortalNeedsItsOwnerAndLastsAnHour(t *testing.T) {
	w := newWorld(t, books.Options{})
	team := w.subscribe("team").CustomerID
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
	token := decode[struct{ Token string }](t, w.call("POST", "/v1/customer-sessions/", `{"customer_id":%q,"member_id":%q}`, team, owner).Body.Bytes()).Token
	c, err := w.PortalCustomer(token)
	w.ok(err)
	same(t, "customer", c.ID, team)
	w.pass(time.Hour)
	if _, err := w.PortalCustomer(token); !errors.Is(err, books.ErrNotFound) {
		t.Errorf("an hour later: %v", err)
	}
}

func TestAgeMovesDatesBackAndVersionsOn(t *testing.T) {
	w := newWorld(t, books.Options{})
	w.subscribe("renews")
	w.ok(w.Cancel(w.subscribe("ends").ID))
	w.ok(w.FailRenewal(w.subscribe("owes").ID))
	w.mint(w.lifetime, ``)
	w.Age(20 * day)
	before := w.Subscriptions()
	same(t, "dates", []time.Time{before[0].PeriodEnd, before[1].EndsAt, before[2].PastDueAt},
		[]time.Time{start.Add(8 * day), start.Add(8 * day), start.Add(-20 * day)})
	w.Age(9 * day)
	var got []string
	for i, s := range w.Subscriptions() {
		got = append(got, fmt.Sprint(s.Status, " ", len(s.OrderIDs)))
		if !s.ModifiedAt.After(before[i].ModifiedAt) || s.CreatedAt != before[i].CreatedAt {
			t.Errorf("the version of %s went from %+v to %+v", s.ExternalCustomerID, before[i], s)
		}
	}
	same(t, "statuses and orders", got, []string{"active 2", "canceled 1", "canceled 2"})
	same(t, "the open checkout", w.Checkouts()[3].Status, "expired")
}
