package paddle_test

import (
	"net/http"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/provider/paddle"
	st "github.com/paidup-dev/paidup/internal/test/sampletest"
)

func TestEveryAPISampleDecodesToWhatItShows(t *testing.T) {
	st.EachAnswer(t, paddle.Name, map[string]func(*testing.T, string){
		"api.subscription.scheduled_pause.json": scheduledPauseSample,
		"api.adjustments.list.json":             adjustmentsSample,
		"api.portal_session.json":               portalSample,
		"api.error.429.json":                    rateLimitSample,
	})
}

func serving(t *testing.T, status int, path, body string) provider.Provider {
	return st.Connect(t, paddle.Factory(), config.Connection{}, status, st.Routes{path: body})
}

func scheduledPauseSample(t *testing.T, body string) {
	ref := billing.Ref{Kind: billing.Subscription, ID: "sub_01hv8y5ehszzq0yv20ttx3166y"}
	seen := st.Must(serving(t, http.StatusOK, "/subscriptions/"+ref.ID, body).API().Reader.Read(t.Context(), ref))(t)
	start, end := st.Time(t, "2024-04-12T10:37:59.556997Z"), st.Time(t, "2024-05-12T10:37:59.556997Z")
	st.WantState(t, seen, ref, billing.State{
		Status: billing.Active, ProviderStatus: "active", StartedAt: start, PeriodStart: start, PeriodEnd: end, PausesAt: end,
		Rate: billing.Rate{Amount: 20*3000 + 25000 + 10000, Priced: true, Currency: "usd", Interval: "month", Count: 1},
		Items: []billing.Item{
			{Product: "pro_01gsz4t5hdjse780zja8vvr7jg", Price: "pri_01gsz8x8sawmvhz1pv30nge1ke", Quantity: 20},
			{Product: "pro_01gsz92krfzy3hcx5h5rtgnfwz", Price: "pri_01gsz95g2zrkagg294kpstx54r", Quantity: 1},
			{Product: "pro_01h1vjes1y163xfj1rh1tkfb65", Price: "pri_01h1vjfevh5etwq3rb416a23h2", Quantity: 1},
		},
	})
	st.Want(t, seen.Copies[0].Version, st.Time(t, "2024-04-12T11:20:30.779Z"))
}

func adjustmentsSample(t *testing.T, body string) {
	page := st.Must(serving(t, http.StatusOK, "/adjustments", body).API().Lister.List(t.Context(), provider.Listing{Kind: billing.Refund}, ""))(t)
	if len(page.Rows) != 5 || page.Next != "" {
		t.Fatalf("want a last page of five rows, got %+v", page)
	}
	facts := st.WantState(t, page.Rows[0].Observation, billing.Ref{Kind: billing.Refund, ID: "adj_01hvgf2s84dr6reszzg29zbvcm"}, billing.State{
		Status: billing.Pending, ProviderStatus: "pending_approval", Money: billing.Money{Amount: 100, Currency: "usd"},
		Lines: []billing.Line{{ID: "txnitm_01hvcc94b7qgz60qmrqmbm19zw", Amount: 100}},
	})
	st.Want(t, facts.OrderID, "txn_01hvcc93znj3mpqt1tenkjb04y")
	st.Want(t, page.Rows[0].Observation.Copies[0].Version, st.Time(t, "2024-04-15T08:48:20.239695Z"))
	for _, credit := range page.Rows[1:] {
		if credit.ID == "" || credit.Err != nil || len(credit.Observation.Copies) > 0 {
			t.Errorf("a credit takes nothing back, but its row is %+v", credit)
		}
	}
}

func portalSample(t *testing.T, body string) {
	api := serving(t, http.StatusCreated, "/customers/ctm_1/portal-sessions", body).API().Portal
	st.Want(t, st.Must(api.OpenPortal(t.Context(), "ctm_1", ""))(t).URL,
		"https://customer-portal.paddle.com/cpl_01j7zbyqs3vah3aafp4jf62qaw?action=overview&token=pga_REDACTED")
}

func rateLimitSample(t *testing.T, body string) {
	api := serving(t, http.StatusTooManyRequests, "/subscriptions/sub_1", body).API().Reader
	_, err := api.Read(t.Context(), billing.Ref{Kind: billing.Subscription, ID: "sub_1"})
	st.Want(t, provider.CauseOf(err), provider.RateLimited)
	st.Want(t, provider.RefusalOf(err).Code, "too_many_requests")
}
