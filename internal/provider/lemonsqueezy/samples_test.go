package lemonsqueezy_test

import (
	"net/http"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/provider/lemonsqueezy"
	st "github.com/paidup-dev/paidup/internal/test/sampletest"
)

func TestEveryAPISampleDecodesToWhatItShows(t *testing.T) {
	st.EachAnswer(t, lemonsqueezy.Name, map[string]func(*testing.T, string){
		"api.subscriptions.list.json": subscriptionsSample,
		"api.order.json":              orderSample,
		"api.price.json":              priceSample,
		"api.checkout.json": func(t *testing.T, _ string) {
			if serving(t, "1", nil).API().Seller != nil {
				t.Error("the adapter makes checkouts now, so decode this sample")
			}
		},
	})
}

var sampleOrder = billing.Ref{Kind: billing.Order, ID: "1"}

func serving(t *testing.T, store string, routes st.Routes) provider.Provider {
	return st.Connect(t, lemonsqueezy.Factory(), config.Connection{Mode: "live", StoreID: store}, http.StatusOK, routes)
}

// The two rows are of two stores. Each uses its store's number for all of its ids.
func subscriptionsSample(t *testing.T, body string) {
	for i, id := range []string{"1", "2"} {
		api := serving(t, id, st.Routes{"/v1/subscriptions": body}).API().Lister
		page := st.Must(api.List(t.Context(), api.Listings(provider.Scope{})[0], ""))(t)
		if len(page.Rows) != 2 || page.Total != 10 || page.Next != "" {
			t.Fatalf("want a last page of two rows that counts ten, got %+v", page)
		}
		st.WantState(t, page.Rows[i].Observation, billing.Ref{Kind: billing.Subscription, ID: id}, billing.State{
			Status: billing.Active, ProviderStatus: "active", Items: []billing.Item{{Product: id, Quantity: 5}},
			StartedAt: st.Time(t, "2021-08-11T13:47:27Z"), PeriodEnd: st.Time(t, "2022-11-12T00:00:00Z"),
		})
		st.Want(t, page.Rows[i].Observation.Copies[0].Version, st.Time(t, "2021-08-11T13:54:19Z"))
		if other := page.Rows[1-i]; other.Err != nil || len(other.Observation.Copies) > 0 {
			t.Errorf("the other store's row is %+v", other)
		}
	}
}

func orderSample(t *testing.T, body string) {
	api := serving(t, "1", st.Routes{"/v1/orders/1": body}).API().Reader
	facts := st.WantState(t, st.Must(api.Read(t.Context(), sampleOrder))(t), sampleOrder, billing.State{
		Status: billing.Paid, ProviderStatus: "paid", Items: []billing.Item{{Product: "1", Quantity: 1}}, Lacks: billing.LacksQuantity,
		StartedAt: st.Time(t, "2021-08-17T09:45:53Z"), Money: billing.Money{Amount: 1199, Currency: "usd"}, Tax: 200,
	})
	// It names no price, and only that tells whether it recurs.
	st.Want(t, facts.Billing, "")
}

// A price is read only for an order that names it.
func priceSample(t *testing.T, body string) {
	const order = `{"data":{"type":"orders","id":"1","attributes":{"store_id":1,"customer_id":1,"status":"paid",
		"created_at":"2024-01-01T00:00:00Z","first_order_item":{"variant_id":1,"price_id":1}}}}`
	api := serving(t, "1", st.Routes{"/v1/orders/1": order, "/v1/prices/1": body}).API().Reader
	st.Want(t, st.Must(api.Read(t.Context(), sampleOrder))(t).Copies[0].Facts.Billing, billing.Recurring)
}
