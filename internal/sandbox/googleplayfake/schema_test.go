package googleplayfake_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/sampletest"
)

// schema is one of Google's discovery document.
type schema struct {
	Ref          string `json:"$ref"`
	Type, Format string
	Enum         []string
	Properties   map[string]*schema
	Items        *schema
}

type discovery struct{ Schemas map[string]*schema }

func discover(t *testing.T) (d discovery) {
	text := sampletest.Must(os.ReadFile(sampletest.Path(t, "providers/googleplay/discovery.purchases.json")))(t)
	if err := json.Unmarshal(text, &d); err != nil {
		t.Fatal(err)
	}
	return d
}

// faults returns where some JSON departs from a schema, and notes the fields and enumerated values in it.
func (d discovery) faults(name string, body []byte, seen map[string]bool) (faults []string) {
	var walk func(path string, s *schema, value any)
	walk = func(path string, s *schema, value any) {
		if s != nil && s.Ref != "" {
			s = d.Schemas[s.Ref]
		}
		if s == nil || !s.allows(value) {
			faults = append(faults, fmt.Sprintf("%s = %v", path, value))
			return
		}
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				seen[key] = true
				walk(path+"."+key, s.Properties[key], inner)
			}
		case []any:
			for _, inner := range value {
				walk(path, s.Items, inner)
			}
		case string:
			seen[value] = true
		}
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return []string{err.Error()}
	}
	walk(name, d.Schemas[name], value)
	return faults
}

func (s *schema) allows(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return s.Type == "object"
	case []any:
		return s.Type == "array"
	case bool:
		return s.Type == "boolean"
	case float64:
		return s.Type == "integer" && value == math.Trunc(value) && math.Abs(value) <= math.MaxInt32
	case string:
		_, notTime := time.Parse(time.RFC3339, value)
		_, notNumber := strconv.ParseInt(value, 10, 64)
		return s.Type == "string" && (s.Enum == nil || slices.Contains(s.Enum, value)) &&
			(s.Format != "google-datetime" || notTime == nil) && (s.Format != "int64" || notNumber == nil)
	}
	return false
}

func TestTheSchemaCheckFindsWhatIsWrong(t *testing.T) {
	d := discover(t)
	for _, body := range []string{
		`{"colour":"red"}`, `{"subscriptionState":"ACTIVE"}`, `{"startTime":"today"}`, `{"testPurchase":true}`, `{"etag":null}`,
		`{"lineItems":[{"autoRenewingPlan":{"recurringPrice":{"units":1}}}]}`,
	} {
		if faults := d.faults("SubscriptionPurchaseV2", []byte(body), map[string]bool{}); len(faults) != 1 {
			t.Errorf("%s has the faults %q, want one", body, faults)
		}
	}
}

func TestEveryAnswerFitsGooglesDiscoveryDocument(t *testing.T) {
	d, w, seen := discover(t), newWorld(t), map[string]bool{}
	w.SetPageSize(2)
	check := func(name, path string) {
		if answer := w.call(http.MethodGet, path); answer.Code != http.StatusOK {
			t.Errorf("%s got %d", path, answer.Code)
		} else if faults := d.faults(name, answer.Body.Bytes(), seen); len(faults) > 0 {
			t.Errorf("%s: %q", path, faults)
		}
	}
	w.live(func(purchase string) {
		for _, token := range w.Tokens(purchase) {
			if strings.HasPrefix(token, "subscription") {
				check("SubscriptionPurchaseV2", "subscriptionsv2/tokens/"+token)
			} else {
				check("ProductPurchaseV2", "productsv2/tokens/"+token)
			}
		}
		check("VoidedPurchasesListResponse", "voidedpurchases?type=1&includeQuantityBasedPartialRefund=true")
	})
	for want := range strings.FieldsSeq(`
		SUBSCRIPTION_STATE_ACTIVE SUBSCRIPTION_STATE_CANCELED SUBSCRIPTION_STATE_IN_GRACE_PERIOD SUBSCRIPTION_STATE_ON_HOLD
		SUBSCRIPTION_STATE_PAUSED SUBSCRIPTION_STATE_EXPIRED freeTrial prepaidPlan linkedPurchaseToken deferredItemReplacement
		expiredExternalAccountIdentifiers userInitiatedCancellation systemInitiatedCancellation developerInitiatedCancellation
		replacementCancellation PURCHASED PENDING CANCELLED testPurchaseContext voidedQuantity nextPageToken`) {
		if !seen[want] {
			t.Errorf("no answer had %s, among %v", want, slices.Sorted(maps.Keys(seen)))
		}
	}
}

// live takes purchases through every verb, and calls a function after each.
func (w *world) live(after func(purchase string)) {
	const aMonthPasses books.Verb = "a month passes"
	monthly, pack := books.Solo.Times(1), books.Lifetime.Times(4)
	for _, life := range []struct {
		sale  books.Sale
		verbs []books.Verb
	}{
		{books.Sale{Items: monthly, Trial: 7 * day}, []books.Verb{books.Renew, books.Cancel, books.Uncancel, books.RefundPayment, books.Revoke, books.Reinstate}},
		{books.Sale{Items: monthly}, []books.Verb{books.FailRenewal, books.Hold, books.Recover, books.FailRenewal, books.GiveUp}},
		{books.Sale{Items: monthly}, []books.Verb{books.PauseLater, aMonthPasses, books.Resume}},
		{books.Sale{Items: monthly}, []books.Verb{books.ChangePlan, aMonthPasses}},
		{books.Sale{Items: monthly, Prepaid: true}, []books.Verb{books.TopUp}},
		{books.Sale{Items: pack, Delayed: true}, []books.Verb{books.Clear, books.RefundHalf, books.Refund}},
		{books.Sale{Items: pack, Delayed: true}, []books.Verb{books.Bounce}},
		{books.Sale{Items: pack}, []books.Verb{books.OpenDispute, books.LoseDispute}},
	} {
		life.sale.Subject = "acme"
		id := w.sell(life.sale)
		after(id)
		for _, verb := range life.verbs {
			if verb == aMonthPasses {
				w.now = w.now.Add(32 * day)
				w.Tick()
			} else {
				w.do(books.Action{Verb: verb, Purchase: id, Product: books.Monthly, Proration: books.NextPeriod})
			}
			after(id)
		}
	}
}
