package scenario

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func portal(w *world, subject string) apptest.Answer {
	return asApp(w, "POST", "/v1/portal-sessions", `{"subject":"`+subject+`","return_url":"https://app.example.com/billing"}`)
}

func TestAPortalOpensForThePayerAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Buy("team", apptest.Monthly, 10)
		w.Buy("person", apptest.Solo, 0)
		named, err := w.Polar.Sell(books.Sale{Items: books.Solo.Times(1), Metadata: books.Metadata{"account": "named"}})
		w.Must(err)
		w.Flush()
		for _, subject := range []string{"team", "person"} {
			a := portal(w, subject)
			want(t, subject, verdict(a), "201")
			wantNoSecrets(w, w.Log()+everything(w), a.Field("url"))
		}
		want(t, "a stranger", verdict(portal(w, "stranger")), "404 no_customer")
		want(t, "by metadata alone", verdict(portal(w, "named")), "409 portal_unverified_owner")
		assign(w, named, "named")
		want(t, "once assigned", verdict(portal(w, "named")), "201")
	}, apptest.WithToken, apptest.Connection(func(c *config.Connection) { c.SubjectMetadataKey = "account" }))
}

func TestTypingAStrangersAddressOpensNoPortalOfTheirs(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for _, externalID := range []string{"", "victim"} {
			email, subject := externalID+"payer@example.com", "guest"+externalID
			_, err := w.Polar.AddCustomer(books.Customer{ExternalID: externalID, Email: email})
			w.Must(err)
			id := mint(w, subject, `"plan":"team","offer":"once"`)
			pay(w, id, email)
			want(t, "the return", verdict(comeBack(w, subject, id)), "200")
			want(t, "the portal", verdict(portal(w, subject)), "409 portal_unverified_owner")
		}
	}, apptest.WithToken)
}

func change(w *world, body string) apptest.Answer {
	return asApp(w, "PATCH", "/v1/subjects/acme/subscription", body)
}

func TestTheAnswerToAChangeShowsItAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		subscribed(w, "acme")
		// Neither the webhooks nor the replica will help.
		w.Polar.SetLag(time.Minute)
		do := func(body string) checkout.Result {
			w.Clock.Advance(time.Second)
			return apptest.Call[checkout.Result](w, "PATCH", "/v1/subjects/acme/subscription", body)
		}
		want(t, "seats", *do(`{"quantity":60}`).Entitlements.Features["seats"].Limit, 60)
		w.Polar.KeepNextVersion()
		want(t, "fewer seats, at the same version", *do(`{"quantity":20}`).Entitlements.Features["seats"].Limit, 20)
		want(t, "offer", do(`{"offer":"yearly"}`).Purchase.Items[0].Offer, "yearly")
		want(t, "after cancelling", do(`{"cancel_at_period_end":true}`).Purchase.Next.What, "access_ends")
		want(t, "after the undo", do(`{"cancel_at_period_end":false}`).Purchase.Next.What, "renews")

		w.Flush()
		w.Settle()
		wantSeatHistory(w, "acme", 10, 60, 20)
		w.WantFinished()
		w.WantAlerts()
	}, apptest.WithToken)
}

func TestAChangeOfPlanKeepsTheOffersName(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Buy("acme", apptest.Solo, 0)
		w.Flush()
		want(t, "seats of a fixed price", verdict(change(w, `{"quantity":2}`)), "422 not_per_seat")
		want(t, "a plan that is only sold yearly", verdict(change(w, `{"plan":"annual"}`)), "422 invalid_request")
		wantText(t, "the answer", change(w, `{"plan":"plus"}`).Body, `"plans":["plus"]`)
	}, apptest.WithToken, func(w *world) {
		w.Config.Plans["annual"] = config.Plan{Products: map[string]config.Offers{"polar": {"yearly": {"annual"}}}}
		w.Config.Plans["plus"] = config.Plan{Products: map[string]config.Offers{"polar": {"monthly": {apptest.Unmapped}, "yearly": {"other"}}}}
	})
}

func TestTheProvidersRefusalsHaveOurOwnCodes(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		want(t, "with nothing to change", verdict(change(w, `{"quantity":2}`)), "404 no_subscription")
		id := subscribed(w, "acme")
		for _, tt := range []struct {
			status        int
			name, verdict string
		}{
			{402, "PaymentFailed", "402 payment_failed"}, {409, "SubscriptionLocked", "409 subscription_locked"},
			{400, "SeatsAlreadyAssigned", "409 seats_assigned"}, {400, "AboveMaximumSeats", "422 quantity_out_of_range"},
			{409, "SubscriptionNotScheduledToCancel", "409 not_canceled"}, {400, "SomethingNew", "502 provider_error"},
		} {
			w.Polar.RefuseNextChange(tt.status, tt.name)
			want(t, tt.name, verdict(change(w, `{"quantity":5}`)), tt.verdict)
		}
		for _, body := range []string{`{}`, `{"quantity":5,"proration":"none"}`, `{"quantity":0}`, `{"offer":"once"}`, `{"plan":"gold"}`} {
			want(t, body, change(w, body).Status, 422)
		}
		w.Polar.RefuseNextChange(400, "SomethingNew")
		wantText(t, "an unknown refusal", change(w, `{"quantity":5}`).Body, "SomethingNew")
		want(t, "another's purchase", verdict(change(w, `{"quantity":5,"purchase":"`+subscribed(w, "other")+`"}`)), "404 no_subscription")
		want(t, "an undo of nothing", verdict(change(w, `{"cancel_at_period_end":false}`)), "409 not_canceled")
		w.Must(w.Polar.Act(books.Cancel, id))
		want(t, "seats while cancelled", verdict(change(w, `{"quantity":5}`)), "409 subscription_canceled")
		w.Must(w.Polar.Act(books.Revoke, id))
		want(t, "an undo after the end", verdict(change(w, `{"cancel_at_period_end":false}`)), "409 subscription_ended")
		w.WantAlerts()
		wantSeatHistory(w, "acme", 10)
	}, apptest.WithToken)
}

func TestAChangeWhoseAnswerIsLostIsFoundByARead(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		subscribed(w, "acme")
		w.API.Set(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPatch {
				rw.WriteHeader(http.StatusBadGateway)
			}
			w.Polar.ServeHTTP(rw, r)
		}))
		want(t, "verdict", verdict(change(w, `{"quantity":60}`)), "502 provider_error")
		w.Pass(2 * time.Second)
		w.WantSeats("acme", 60)
	}, apptest.WithToken)
}
