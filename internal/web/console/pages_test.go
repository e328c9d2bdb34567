package console_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		for address, phrase := range map[string]string{
			"": "paidup test-webhook", "alerts": "Nothing needs you", "search": "No changes yet", "search?q=x": "Nothing matches",
			"subject?id=x": "search for their email", "events": "No events yet", "reconciliations": "needs an API token",
			"pushes": "[pushes.NAME]", "receipts": "receipts = true",
		} {
			o.get(address).shows(phrase)
		}
	})
}

func TestTheOverviewNotesABadSignature(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		sell(o.World, books.Customer{ExternalID: "acme", Email: "a@example.com"})
		o.get("").shows("All is well", "1 subject", "team 1", "acme team just now")
		o.Pass(2 * time.Hour)
		for range 3 {
			o.Do(o.Request("", http.MethodPost, "/webhooks/polar", "{}"))
		}
		o.get("").shows("All is well", "If it was the provider's", "webhook_secrets", "Bad signature 3", "2 hours ago").
			press("48 hours").shows("Mon 11:00 0 0 0 0 3 0")
	})
}

func TestABuyersEmailLeadsToTheAnswer(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		o.Pass(time.Hour)
		purchase := sell(o.World, books.Customer{ExternalID: "acme", Name: "Acme Ltd", Email: "a@example.com"})
		o.Pass(time.Hour)
		o.get("search?q=+a@example.com").shows("seats 5", "Gives access", "Acme Ltd a@example.com", purchase, "subscription.created").
			press(o.Events("processed")[0].ID).shows("Payload").press("acme").shows("Gives access")

		o.get("subject?id=acme&at=2026-11-02T09:30").shows("how things stood", "seats 0").lacks("Erase")
		o.get("subject?id=acme&at=2040-01-01T00:00").shows("has not come yet", "seats 5")
		o.get("subject?id=acme&at=soon").shows("soon", "seats 5")
	})
}

func TestABuyerWhoseOnlyEventFailedIsFound(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		o.Deliver(books.Event{ID: "1", Body: []byte(`{"type":"subscription.active","data":{"id":"s","customer_id":"cus-1","seats":"many"}}`)})
		o.get("events").press("cus-1").shows("1 event about their buyer could not be applied", "ev_1")
		o.get("search?q=..").shows("Nothing matches")
	})
}

func TestEventsAreFilteredAndPaged(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		for i := range 52 {
			o.Deliver(books.Event{ID: strconv.Itoa(i), Body: []byte(`{"type":"new.thing","data":{}}`)})
		}
		failSale(o.World)
		o.get("events").shows("order.paid ev_").press("Failed").shows("order.paid ev_").lacks("ev_52")
		last := o.get("events?type=new.thing").lacks("injected").press("Next page").shows("new.thing ev_2").lacks("ev_3").lacks("Next page")
		last.press("First page").shows("ev_52").lacks("injected")
	})
}

func TestTheCatalogShowsPlansAndProducts(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		o.get("catalog").shows("free default solo team", "projects limit 3 10 Unlimited", "As bought", apptest.Yearly+" team yearly")
	})
}
