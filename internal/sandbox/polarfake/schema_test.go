package polarfake_test

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/sampletest"
)

// A contract checks bodies against Polar's OpenAPI document.
type contract struct {
	t        *testing.T
	compiler *jsonschema.Compiler
}

// documented are the events that the fake sends, but for an import's, which the document lacks.
var documented = strings.Fields(`checkout.created checkout.updated customer.created customer.deleted customer.state_changed customer.updated
	order.created order.paid order.refunded order.updated refund.created refund.updated subscription.active subscription.canceled
	subscription.created subscription.cycled subscription.past_due subscription.paused subscription.resumed subscription.revoked
	subscription.uncanceled subscription.updated`)

// newDocumentedWorld is a world whose current version is that of the document.
func newDocumentedWorld(t *testing.T, opts books.Options) *world {
	if opts.Events == nil {
		opts.Events = documented
	}
	w := newWorld(t, opts)
	w.ServeVersions("2027-01", "2026-10")
	w.Locked(func(d *books.Desk) { d.Endpoints[0].Version = "2026-10" })
	return w
}

func loadContract(t *testing.T) contract {
	text, err := os.ReadFile(sampletest.Path(t, "providers/polar/openapi/2026-10.openapi.json"))
	if err != nil {
		t.Fatal(err)
	}
	// Go's regexp has no look-ahead. This one guards metered amounts, which the fake never sends.
	text = bytes.ReplaceAll(text, []byte(`(?!^[-+.]*$)`), nil)
	document := decode[map[string]any](t, text)
	// The document is older than unit prices, so those are admitted and their
	// own fields go unchecked. Other newer fields pass as additional properties.
	price := document["components"].(map[string]any)["schemas"].(map[string]any)["ProductPrice"].(map[string]any)
	price["oneOf"] = append(price["oneOf"].([]any),
		decode[any](t, []byte(`{"required":["amount_type"],"properties":{"amount_type":{"const":"unit_based"}}}`)))

	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.RegisterFormat(&jsonschema.Format{Name: "uuid4", Validate: func(v any) error {
		if s, ok := v.(string); ok && !uuid4.MatchString(s) {
			return fmt.Errorf("%q is no version 4 UUID", s)
		}
		return nil
	}})
	if err := compiler.AddResource("polar.json", document); err != nil {
		t.Fatal(err)
	}
	return contract{t, compiler}
}

var uuid4 = regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)

func (c contract) check(pointer string, body []byte) error {
	schema, err := c.compiler.Compile("polar.json#" + pointer + "/content/application~1json/schema")
	if err != nil {
		c.t.Fatal(err)
	}
	return schema.Validate(decode[any](c.t, body))
}

func (c contract) checkEvent(eventType string, body []byte) error {
	return c.check("/webhooks/"+eventType+"/post/requestBody", body)
}

func TestBodiesFollowPolarsOpenAPIDocument(t *testing.T) {
	c := loadContract(t)
	var seen []string
	for _, life := range lives {
		s := newScene(t)
		events, err := s.run(life.steps)
		s.ok(err)
		for _, event := range events {
			if err := c.checkEvent(event.Type, event.Body); err != nil {
				t.Fatalf("%s, %s: %v", life.name, event.Type, err)
			}
			seen = append(seen, event.Type)
		}

		get := func(route, path string) {
			answer := s.get(path)
			pointer := fmt.Sprintf("/paths/%s/get/responses/%d", strings.ReplaceAll(route, "/", "~1"), answer.Code)
			if err := c.check(pointer, answer.Body.Bytes()); err != nil {
				t.Fatalf("%s, GET %s: %v", life.name, path, err)
			}
		}
		for _, list := range []string{"/v1/subscriptions/", "/v1/orders/", "/v1/disputes/"} {
			get(list, list)
			get(list, list+"?page=0")
			for _, id := range append(read[listing](s.world, list).ids(), s.customer) { // The last is a 404.
				get(list+"{id}", list+id)
			}
		}
		get("/v1/webhooks/endpoints", "/v1/webhooks/endpoints")
	}
	slices.Sort(seen)
	same(t, "event types checked", slices.Compact(seen), documented)
}

func TestTheOpenAPICheckCanFail(t *testing.T) {
	c := loadContract(t)
	w := newDocumentedWorld(t, books.Options{Events: []string{"subscription.created"}})
	s := w.subscribe("acme")
	event := w.Take()[0]
	w.ok(c.checkEvent(event.Type, event.Body))
	for good, bad := range map[string]string{
		`"status":"active"`:           `"status":"alive"`,
		`"ended_at":null,`:            ``,
		`"seats":10`:                  `"seats":"10"`,
		`"price_per_seat"`:            `"price"`,
		`2027-02-28T12:00:00.000000Z`: `2027-02-28`,
		s.Customer.ID:                 "cus_1",
	} {
		if c.checkEvent(event.Type, bytes.ReplaceAll(event.Body, []byte(good), []byte(bad))) == nil {
			t.Errorf("%s in place of %s passed", bad, good)
		}
	}
}
