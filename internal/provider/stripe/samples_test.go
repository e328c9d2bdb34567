package stripe_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/provider/stripe"
	st "github.com/paidup-dev/paidup/internal/test/sampletest"
)

func TestEveryAPISampleDecodesToWhatItShows(t *testing.T) {
	st.EachAnswer(t, stripe.Name, map[string]func(*testing.T, string){
		"subscription.trialing.dahlia.json": subscriptionSample("sub_1TGnFJKXBGcbgpbZqZC2HAM0", "small-monthly", billing.Trialing, 1774905677, 1776201677, time.Time{}),
		// Pausing the collection of payments leaves the subscription running.
		"subscription.pause-collection.clover.json": subscriptionSample(uncollectedSubscription, "small-monthly", billing.Active, 1762799388, 1765391388, time.Time{}),
		"subscription.cancel-scheduled.clover.json": subscriptionSample(sampleSubscription, "default", billing.Active, 1762799185, 1765391185, time.Unix(1765391185, 0)),

		"invoice.paid.clover.json":          invoiceSample,
		"invoice-payments.clover.json":      invoicePaymentsSample,
		"charge.clover.json":                chargeSample,
		"refund.partial.clover.json":        refundSample,
		"dispute.open.2021.json":            disputeSample,
		"checkout-session.open.dahlia.json": checkoutSample,
		"portal-session.dahlia.json":        portalSample,
		"error.dahlia.json":                 errorSample,
	})
}

const uncollectedSubscription = "sub_1SRzqaKXBGcbgpbZayOL8079"

// Four of the samples are about one payment.
const (
	sampleSubscription = "sub_1SRznJKXBGcbgpbZTYwc12pA"
	sampleInvoice      = "in_1SRznJKXBGcbgpbZY3cunpjF"
)

var (
	sampleCharge = billing.Ref{Kind: billing.Charge, ID: "pi_3SRznJKXBGcbgpbZ1IA6mDx2"}
	tenDollars   = billing.Money{Amount: 1000, Currency: "usd"}
)

func serving(t *testing.T, routes st.Routes) provider.Provider {
	return st.Connect(t, stripe.Factory(), config.Connection{}, http.StatusOK, routes)
}

func readSample(t *testing.T, body, collection string, ref billing.Ref, want billing.State) billing.Facts {
	t.Helper()
	api := serving(t, st.Routes{"/v1/" + collection + "/" + ref.ID: body}).API().Reader
	return st.WantState(t, st.Must(api.Read(t.Context(), ref))(t), ref, want)
}

func subscriptionSample(id, price string, status billing.Status, start, periodEnd int64, endsAt time.Time) func(*testing.T, string) {
	return func(t *testing.T, body string) {
		readSample(t, body, "subscriptions", billing.Ref{Kind: billing.Subscription, ID: id}, billing.State{
			Status: status, ProviderStatus: string(status), Items: []billing.Item{{Product: "prod_EYTX7RYhRjcwKD", Price: price, Quantity: 1}},
			StartedAt: time.Unix(start, 0), PeriodStart: time.Unix(start, 0), PeriodEnd: time.Unix(periodEnd, 0), EndsAt: endsAt,
			CollectionPaused: id == uncollectedSubscription,
			Rate:             billing.Rate{Amount: map[string]int64{"default": 1000, "small-monthly": 2500}[price], Priced: true, Currency: "usd", Interval: "month", Count: 1},
		})
	}
}

func invoiceSample(t *testing.T, body string) {
	facts := readSample(t, body, "invoices", billing.Ref{Kind: billing.Order, ID: sampleInvoice},
		billing.State{Status: billing.Paid, ProviderStatus: "paid", StartedAt: time.Unix(1762799185, 0), Money: tenDollars})
	st.Want(t, facts.SubscriptionID, sampleSubscription)
	st.Want(t, facts.Billing, billing.Recurring)
}

func invoicePaymentsSample(t *testing.T, body string) {
	const none = `{"data":[],"has_more":false}`
	api := serving(t, st.Routes{"/v1/checkout/sessions": none, "/v1/invoice_payments": body, "/v1/refunds": none}).API().Reader
	facts := st.WantState(t, st.Must(api.Read(t.Context(), sampleCharge))(t), sampleCharge,
		billing.State{Status: billing.Paid, ProviderStatus: "paid", Money: tenDollars})
	st.Want(t, facts.OrderID, sampleInvoice)
}

// Paidup never asks for a charge, and sees one only inside an event.
func chargeSample(t *testing.T, body string) {
	d := provider.Delivery{Body: []byte(`{"id":"evt_1","type":"charge.refunded","created":1762799200,"data":{"object":` + body + `}}`)}
	event := st.Must(serving(t, nil).Translate(d))(t)
	facts := st.WantState(t, event.Observation, sampleCharge, billing.State{Status: billing.Paid, ProviderStatus: "paid", Money: tenDollars})
	st.Want(t, facts.CustomerID, "cus_TOnOrXxXvu7bAg")
}

func refundSample(t *testing.T, body string) {
	facts := readSample(t, body, "refunds", billing.Ref{Kind: billing.Refund, ID: "re_3SRzqkKXBGcbgpbZ1Ri48Fy5"},
		billing.State{Status: billing.Succeeded, ProviderStatus: "succeeded", Money: tenDollars})
	st.Want(t, facts.ChargeID, "pi_3SRzqkKXBGcbgpbZ1P6QNbvc")
}

func disputeSample(t *testing.T, body string) {
	facts := readSample(t, body, "disputes", billing.Ref{Kind: billing.Dispute, ID: "dp_1JAyTwJSZQVUcJYgPqasUEn1"},
		billing.State{Status: billing.Open, ProviderStatus: "needs_response", Money: tenDollars})
	st.Want(t, facts.ChargeID, "pi_1JAyTwJSZQVUcJYgBbsz0NuH")
}

func checkoutSample(t *testing.T, body string) {
	const id = "cs_test_a1pqnykLpwIqifhuigHY5z8AB6RTQN4WcgboNotjBVLoF9nM611xBK1o4s"
	api := serving(t, st.Routes{"/v1/prices/price_1": `{}`, "/v1/checkout/sessions": body, "/v1/checkout/sessions/" + id: body}).API().Seller
	st.Want(t, st.Must(api.CreateCheckout(t.Context(), provider.CheckoutRequest{SuccessURL: "https://example.com/", Product: "price_1"}))(t),
		provider.Checkout{ID: id, URL: "https://checkout.stripe.com/c/pay/example", ExpiresAt: time.Unix(1774992136, 0)})
	// It is neither paid nor closed.
	st.Want(t, st.Must(api.ReadCheckout(t.Context(), id))(t), provider.CheckoutResult{})
}

func portalSample(t *testing.T, body string) {
	api := serving(t, st.Routes{"/v1/billing_portal/sessions": body}).API().Portal
	st.Want(t, st.Must(api.OpenPortal(t.Context(), "cus_1", ""))(t), provider.PortalSession{URL: "https://billing.stripe.com/p/session/example"})
}

func errorSample(t *testing.T, body string) {
	api := st.Connect(t, stripe.Factory(), config.Connection{}, http.StatusBadRequest, st.Routes{"/v1/refunds/re_1": body}).API().Reader
	_, err := api.Read(t.Context(), billing.Ref{Kind: billing.Refund, ID: "re_1"})
	refused := provider.RefusalOf(err)
	st.Want(t, provider.Refusal{Cause: refused.Cause, Code: refused.Code, Field: refused.Field},
		provider.Refusal{Cause: provider.Refused, Code: "parameter_invalid_integer", Field: "amount"})
}
