package polarfake_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

const newEndpoint = `{"url":"https://a.test/hook","format":"raw","events":["order.paid"]}`

func TestTheFirstEndpointCreatedGetsTheEventsAndItsDeliveriesAreLogged(t *testing.T) {
	w := newWorld(t, books.Options{})
	create := func() struct{ ID, Secret string } {
		return decode[struct{ ID, Secret string }](t, w.call("POST", "/v1/webhooks/endpoints", newEndpoint).Body.Bytes())
	}
	first, second := create(), create()
	var dead books.Endpoint
	w.Locked(func(d *books.Desk) { dead = d.AddEndpoint(books.Endpoint{URL: "https://old.test", Disabled: true}) })
	same(t, "endpoints", read[listing](w, "/v1/webhooks/endpoints").ids(), []string{first.ID, second.ID, dead.ID})
	same(t, "which secret signs", []bool{first.Secret == w.Setup().Secret, second.Secret == w.Setup().Secret}, []bool{true, false})

	w.buy("a")
	same(t, "disabling", w.verdict(w.call("PATCH", "/v1/webhooks/endpoints/"+first.ID, `{"enabled":false}`)), "200")
	w.buy("b")
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	events := w.Take()
	same(t, "events of the one type, before it was disabled", len(events), 1)
	w.ok(errorOf(w.Deliver(t.Context(), receiver.Client(), receiver.URL, events[0])))
	w.LogDelivery(books.Delivery{Status: 500, Endpoint: dead.ID, At: start.Add(-day)})
	w.LogDelivery(books.Delivery{Status: 200, Event: events[0]})

	type attempt struct {
		Code  int                      `json:"http_code"`
		Event struct{ Succeeded bool } `json:"webhook_event"`
	}
	for query, want := range map[string]string{
		"":                       "[{200 {true}} {404 {true}} {500 {false}}]",
		"endpoint_id=" + dead.ID: "[{500 {false}}]",
		"succeeded=false&start_timestamp=" + start.Format(time.RFC3339): "[{404 {true}}]",
	} {
		same(t, query, fmt.Sprint(read[struct{ Items []attempt }](w, "/v1/webhooks/deliveries?"+query).Items), want)
	}
}

func TestTheAccountShowsItsSettingsProductsAndMode(t *testing.T) {
	w, id := newWorld(t, books.Options{}), archived.ID
	w.Set(func(s *polarfake.Settings) { s.Live, s.Proration = true, books.BillNow })
	same(t, "archived", read[listing](w, "/v1/products/?is_archived=true").ids(), []string{id})
	same(t, "sandbox header", w.get("/v1/products/").Header().Get("X-Polar-Sandbox"), "")
	for _, tt := range []struct{ path, want string }{
		{"/v1/organizations/", `"proration_behavior":"invoice","benefit_revocation_grace_period":14,"allow_multiple_subscriptions":true`},
		{"/v1/products/" + id, `[{"bound":9,"unit_amount":"100"},{"bound":50,"unit_amount":"80"}]},"minimum_units":5,"maximum_units":50`},
		{"/v1/products/" + id, `"price_currency":"eur"`},
	} {
		if got := w.get(tt.path).Body.String(); !strings.Contains(got, tt.want) {
			t.Errorf("%s lacks %s in %s", tt.path, tt.want, got)
		}
	}
}

// An exchange is a call to a route, with {id} standing for its id.
type exchange struct {
	scope                   polarfake.Scope
	method, route, id, body string
	status                  int
}

func (x exchange) run(w *world) *httptest.ResponseRecorder {
	return w.call(x.method, strings.Replace(x.route, "{id}", x.id, 1), "%s", x.body)
}

func exchanges(w *world) []exchange {
	s, product := w.subscribe("acme"), fiveToFifty.ID
	w.LogDelivery(books.Delivery{Event: w.Take()[0]})
	return []exchange{
		{polarfake.WriteCheckouts, "POST", "/v1/checkouts/", "", `{"products":["` + product + `"],"min_seats":6}`, 201},
		{polarfake.WriteCheckouts, "POST", "/v1/checkouts/", "", `{`, 422},
		{polarfake.WriteCheckouts, "GET", "/v1/checkouts/{id}", s.Checkout.ID, "", 200},
		{polarfake.WriteCheckouts, "GET", "/v1/checkouts/", "", "", 200},
		{polarfake.WriteSubscriptions, "PATCH", "/v1/subscriptions/{id}", s.ID, `{"cancel_at_period_end":true}`, 200},
		{polarfake.WriteSubscriptions, "PATCH", "/v1/subscriptions/{id}", s.ID, `{"seats":2}`, 403},
		{polarfake.WriteSubscriptions, "PATCH", "/v1/subscriptions/{id}", product, `{"seats":2}`, 404},
		{polarfake.WriteCustomerSessions, "POST", "/v1/customer-sessions/", "", `{"external_customer_id":"acme","external_member_id":"acme"}`, 201},
		{polarfake.ReadMembers, "GET", "/v1/customers/{id}/members", s.Customer.ID, "", 200},
		{polarfake.ReadProducts, "GET", "/v1/products/", "", "", 200},
		{polarfake.ReadProducts, "GET", "/v1/products/{id}", product, "", 200},
		{polarfake.ReadOrganizations, "GET", "/v1/organizations/", "", "", 200},
		{polarfake.WriteWebhooks, "POST", "/v1/webhooks/endpoints", "", newEndpoint, 201},
		{polarfake.WriteWebhooks, "POST", "/v1/webhooks/endpoints", "", strings.Replace(newEndpoint, "paid", "lost", 1), 422},
		{polarfake.WriteWebhooks, "PATCH", "/v1/webhooks/endpoints/{id}", w.State().Endpoints[0].ID, `{"name":"n"}`, 200},
		{polarfake.ReadWebhooks, "GET", "/v1/webhooks/deliveries", "", "", 200},
	}
}

func TestEachRouteNeedsItsScope(t *testing.T) {
	w := newWorld(t, books.Options{})
	for _, x := range exchanges(w) {
		w.Deny(x.scope)
		same(t, x.route+" denied", w.verdict(x.run(w)), "403 insufficient_scope")
		w.Deny()
		same(t, x.route+" "+x.body, x.run(w).Code, x.status)
	}
}

func TestSellingAndTheAccountFollowPolarsOpenAPIDocument(t *testing.T) {
	c, w := loadContract(t), newDocumentedWorld(t, books.Options{})
	for _, x := range exchanges(w) {
		if strings.HasSuffix(x.route, "/members") {
			// The document lists members, in the same shape, only at an older route.
			w.ok(c.check("/paths/~1v1~1members~1/get/responses/200", x.run(w).Body.Bytes()))
			continue
		}
		pointer := fmt.Sprintf("/paths/%s/%s/responses/%d", strings.ReplaceAll(x.route, "/", "~1"), strings.ToLower(x.method), x.status)
		if err := c.check(pointer, x.run(w).Body.Bytes()); err != nil {
			t.Errorf("%s %s: %v", x.method, x.route, err)
		}
	}
}
