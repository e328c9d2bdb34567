package scenario

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func asApp(w *world, method, path, body string) apptest.Answer {
	return w.Do(w.Request(apptest.AppKey, method, path, body))
}

func mint(w *world, subject, what string) string {
	w.T.Helper()
	return apptest.Call[checkout.Checkout](w, "POST", "/v1/checkouts", `{"subject":"`+subject+`",`+what+`}`).ID
}

const fiftyMonthly = `"plan":"team","offer":"monthly","quantity":50`

func pay(w *world, id, email string) {
	w.T.Helper()
	_, err := w.Polar.Pay(id, books.Buyer{Email: email})
	w.Must(err)
}

func comeBack(w *world, subject, id string) apptest.Answer {
	return asApp(w, "POST", "/v1/purchases", fmt.Sprintf(`{"subject":%q,"connection":"polar","checkout_id":%q}`, subject, id))
}

// verdict is an answer's status with its code.
func verdict(a apptest.Answer) string {
	if a.Status/100 == 2 {
		return strconv.Itoa(a.Status)
	}
	return strconv.Itoa(a.Status) + " " + a.Field("code")
}

func TestACheckoutPinsItsQuantityAndNamesItsSubject(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		a := asApp(w, "POST", "/v1/checkouts", `{"subject":"acme",`+fiftyMonthly+`,"success_url":"https://app.example.com/back?c={CHECKOUT_ID}"}`)
		want(t, "status", a.Status, 201)
		mint(w, "acme", `"plan":"team","offer":"once","quantity":7`)
		mint(w, "acme", `"plan":"solo","offer":"monthly"`)

		var made []string
		for _, c := range w.Polar.State().Checkouts {
			made = append(made, fmt.Sprint(c.ExternalID, " ", c.Items[0].ID, " ", c.Least, c.Items[0].Quantity, c.Most))
		}
		want(t, "checkouts", strings.Join(made, ", "), "acme team-monthly 50 50 50, acme team-lifetime 7 7 7, acme solo-monthly 0 1 0")
		first := w.Polar.State().Checkouts[0]
		want(t, "url", a.Field("url"), first.URL)
		want(t, "success URL", first.SuccessURL, "https://app.example.com/back?c="+a.Field("id"))
		wantNoSecrets(w, w.Log()+everything(w), first.URL)
	}, apptest.WithToken)
}

func TestABadCheckoutIsRefusedBeforeAnyCall(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for what, field := range map[string]string{
			`"plan":"gold"`: "plan:", `"plan":"free"`: "plan:", `"plan":"team"`: "offer: name one of monthly, once, yearly",
			`"plan":"team","offer":"weekly"`: "offer:", fiftyMonthly + `,"connection":"x"`: "connection:",
			`"plan":"team","offer":"once","quantity":0`: "quantity:", `"plan":"team","offer":"once","quantity":10001`: "quantity:",
			`"plan":"team","offer":"once","quantity":1.5`:         "quantity",
			fiftyMonthly + `,"success_url":"javascript:alert(1)"`: "success_url:", fiftyMonthly + `,"success_url":"/thanks"`: "success_url:",
			fiftyMonthly + `,"email":"nobody"`: "email:",
		} {
			a := asApp(w, "POST", "/v1/checkouts", `{"subject":"acme",`+what+`}`)
			want(t, what, a.Status, 422)
			wantText(t, what, a.Field("detail"), field)
		}
		for _, route := range []string{"POST /v1/checkouts", "POST /v1/purchases", "POST /v1/portal-sessions", "PATCH /v1/subjects/acme/subscription"} {
			method, path, _ := strings.Cut(route, " ")
			want(t, route+" with a read key", w.Do(w.Request(apptest.ReadKey, method, path, `{}`)).Status, 403)
		}
		want(t, "calls", w.API.Count("/"), 0)
		want(t, "seats of a fixed price", verdict(asApp(w, "POST", "/v1/checkouts", `{"subject":"a","plan":"solo","offer":"monthly","quantity":2}`)), "422 not_per_seat")

		w = w.Replica(withMonthlyIDs("retired", apptest.Monthly))
		want(t, "a product that Polar lacks", verdict(asApp(w, "POST", "/v1/checkouts", `{"subject":"a",`+fiftyMonthly+`}`)), "409 product_unavailable")
		w = w.Replica(apptest.Connection(func(c *config.Connection) { c.APIToken = "" }))
		want(t, "with no token", verdict(asApp(w, "POST", "/v1/checkouts", `{"subject":"a",`+fiftyMonthly+`}`)), "409 no_api_token")
	}, apptest.WithToken)
}

func TestAnIdempotencyKeyMakesOneCheckout(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		post := func(subject string) apptest.Answer {
			req := w.Request(apptest.AppKey, "POST", "/v1/checkouts", `{"subject":"`+subject+`",`+fiftyMonthly+`}`)
			req.Header.Set("Idempotency-Key", "click-1")
			return w.Do(req)
		}
		w.API.FailAll(500)
		want(t, "while Polar is down", verdict(post("acme")), "502 provider_error")
		w.API.Heal()

		var clicks sync.WaitGroup
		answers := make([]apptest.Answer, 8)
		for i := range answers {
			clicks.Go(func() { answers[i] = post("acme") })
		}
		clicks.Wait()
		pay(w, answers[0].Field("id"), "buyer@example.com")
		w.Flush()
		for _, a := range append(answers, post("acme")) {
			want(t, "answer", strconv.Itoa(a.Status)+a.Body, "201"+answers[0].Body)
		}
		want(t, "checkouts", len(w.Polar.State().Checkouts), 1)
		want(t, "the key with another body", verdict(post("other")), "422 idempotency_key_reused")

		var export strings.Builder
		w.Must(archive.Export(t.Context(), w.Config.Database, app.Masker(), &export))
		wantNoSecrets(w, export.String()+w.Log(), answers[0].Field("url"))
	}, apptest.WithToken)
}

func TestASecondSubscriptionToAPlanMustBeAskedFor(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Must(w.Polar.Act(books.FailRenewal, subscribed(w, "lapsed")))
		w.Flush()
		subscribed(w, "acme")
		w.WantSeats("lapsed", 0)
		want(t, "past its grace", verdict(asApp(w, "POST", "/v1/checkouts", `{"subject":"lapsed",`+fiftyMonthly+`}`)), "409 already_subscribed")
		a := asApp(w, "POST", "/v1/checkouts", `{"subject":"acme","plan":"team","offer":"yearly"}`)
		want(t, "verdict", verdict(a), "409 already_subscribed")
		wantText(t, "the detail", a.Field("detail"), "PATCH /v1/subjects/{subject}/subscription")
		mint(w, "acme", `"plan":"team","offer":"yearly","allow_multiple":true`)
		mint(w, "acme", `"plan":"team","offer":"once"`)
		mint(w, "acme", `"plan":"solo","offer":"monthly"`)
	}, apptest.WithToken, apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(time.Minute) }))
}

func TestTwoTeamsOfOneBuyerEachGetTheirOwnPurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		pay(w, mint(w, "first", fiftyMonthly), "founder@example.com")
		pay(w, mint(w, "second", `"plan":"team","offer":"once","quantity":7`), "founder@example.com")
		want(t, "the external id that Polar shows", w.Polar.State().Payments[1].Customer.ExternalID, "first")
		w.DeliverAtOnce(w.Polar.Take()...)

		// The reference is enough where a copy names no checkout.
		mint(w, "third", fiftyMonthly)
		w.Deliver(buyer("first").subscription("subscription.active", "s", t1, fields{"seats": 3, "metadata": w.Polar.State().Checkouts[2].Metadata}))

		for subject, seats := range map[string]int64{"first": 50, "second": 7, "third": 3} {
			wantSeatHistory(w, subject, seats)
			want(t, "attribution", w.Subject(subject).Purchases[0].Attribution, "checkout")
		}
		for _, subject := range []string{"first", "second"} {
			want(t, "a portal that would show both", verdict(asApp(w, "POST", "/v1/portal-sessions", `{"subject":"`+subject+`"}`)), "409 portal_shared_customer")
		}
	}, apptest.WithToken)
}

func TestTheReturnAndTheWebhookMakeOnePurchaseAndOneReceipt(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w, box := overResend(w)
		for i, what := range []string{fiftyMonthly, `"plan":"team","offer":"once","quantity":50`} {
			for _, webhook := range []string{"before", "after", "meanwhile"} {
				subject := webhook + strconv.Itoa(i)
				id := mint(w, subject, what)
				want(t, "before paying", verdict(comeBack(w, subject, id)), "202")
				pay(w, id, subject+"@example.com")
				var deliveries sync.WaitGroup
				if webhook != "after" {
					deliveries.Go(w.Flush)
				}
				if webhook == "before" {
					deliveries.Wait()
				}
				for range 2 {
					a := comeBack(w, subject, id)
					want(t, subject+": status", a.Status, 200)
					wantText(t, "the answer", a.Body, `"seats":{"granted":true,"limit":50}`, `"access":true`)
				}
				deliveries.Wait()
				w.Flush()
				w.Settle()
				want(t, subject+": purchases", len(w.Subject(subject).Purchases), 1)
				wantSeatHistory(w, subject, 50)
			}
		}
		want(t, "receipts", len(box.Sent()), 6)
		w.WantFinished()
	}, apptest.WithToken)
}

func TestSubmittingACheckoutNeverClaimsIt(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		minted := mint(w, "owner", fiftyMonthly)
		unpaid := comeBack(w, "thief", minted)
		pay(w, minted, "owner@example.com")
		w.Buy("elsewhere", apptest.Monthly, 3)
		w.Buy("", apptest.Monthly, 3)
		want(t, "somebody else's", verdict(unpaid), "403 not_your_checkout")
		for _, id := range []string{minted, w.Polar.State().Subscriptions[1].Checkout.ID} {
			want(t, "what a paid one tells", comeBack(w, "thief", id).Body, unpaid.Body)
		}
		want(t, "nobody's", verdict(comeBack(w, "thief", w.Polar.State().Subscriptions[2].Checkout.ID)), "409 no_subject")
		w.WantAlerts("no_subject")
		w.WantSeats("thief", 0)
		w.WantSeats("elsewhere", 3)

		want(t, "a made-up id", verdict(comeBack(w, "thief", "../orders/")), "404 unknown_checkout")
		want(t, "no id", verdict(comeBack(w, "thief", "")), "422 invalid_request")
	}, apptest.WithToken)
}

func TestAReturnWaitsForALaggingReplicaButNotForAnExpiredCheckout(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Polar.SetLag(10 * time.Second)
		paid, forgotten := mint(w, "acme", fiftyMonthly), mint(w, "acme", fiftyMonthly)
		pay(w, paid, "buyer@example.com")
		want(t, "while the replica lags", verdict(comeBack(w, "acme", paid)), "202")
		w.Clock.Advance(25 * time.Hour)
		want(t, "afterwards", verdict(comeBack(w, "acme", paid)), "200")
		want(t, "the expired one", verdict(comeBack(w, "acme", forgotten)), "410 checkout_closed")
		w.API.FailAll(500)
		want(t, "a repeat while Polar is down", verdict(comeBack(w, "acme", paid)), "200")
	}, apptest.WithToken)
}

func TestASlowOrBusyProviderLeavesNothingHalfMade(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.API.Set(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
		want(t, "a provider that hangs", verdict(asApp(w, "POST", "/v1/checkouts", `{"subject":"acme",`+fiftyMonthly+`}`)), "504 provider_timeout")

		w.API.Set(w.Polar)
		w.API.SetRetryAfter(time.Minute)
		w.API.FailNext(1, 429)
		for range 2 {
			want(t, "a provider that is busy", verdict(asApp(w, "POST", "/v1/checkouts", `{"subject":"acme",`+fiftyMonthly+`}`)), "503 provider_busy")
		}
		want(t, "checkouts", len(w.Polar.State().Checkouts), 0)
	}, apptest.WithToken)
}

func TestABuyersCallGoesBeforeABacklogOfReads(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for i := range 20 {
			w.Buy("team-"+strconv.Itoa(i), apptest.Monthly, 10)
		}
		w.Deliver(only(w, "subscription.active")...)
		w.Pass(2 * time.Second)
		want(t, "reads before the budget holds them back", w.API.Count("/"), 8)
		mint(w, "acme", fiftyMonthly)
	}, apptest.WithToken, apptest.Connection(func(c *config.Connection) { c.APIRequestsPerMinute = 0 }))
}
