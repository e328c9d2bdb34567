package scenario

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

var update = flag.Bool("update", false, "rewrite the golden explanations")

// An account is a life whose explanation is kept as a golden file.
type account struct {
	token bool
	// who is what support asks for; the default is "acme".
	who  string
	live func(w *world)
}

const acme = buyer("acme")

// told delivers events a minute apart, with ids that are the same in every run.
func told(w *world, all ...event) {
	for _, e := range all {
		w.Pass(time.Minute)
		e.ID = fmt.Sprint("msg-", len(w.Events(""))+1)
		w.Deliver(e)
	}
}

// sold has acme subscribe at the fake, and delivers one event of that.
func sold(w *world, trial time.Duration) string {
	s, err := w.Polar.Sell(books.Sale{Items: books.Monthly.Times(10), ExternalID: "acme", Trial: trial})
	w.Must(err)
	told(w, only(w, "subscription.created")...)
	w.Pass(time.Hour)
	return s
}

func bought(w *world) string {
	id := w.Buy("acme", apptest.Lifetime, 25)
	told(w, only(w, "order.paid")...)
	return id
}

var accounts = map[string]account{
	"repeats": {live: func(w *world) {
		paid := acme.order("order.paid", t1, nil)
		paid.ID = "msg-1"
		w.Deliver(paid)
		told(w, acme.order("order.paid", t1, nil))
		w.Pass(time.Minute)
		w.Deliver(paid, paid)
	}},
	"refund-then-newer-paid": {live: func(w *world) {
		told(w, acme.order("order.refunded", t1, refundedInFull), acme.order("order.paid", t2, nil))
	}},
	"refund-in-part": {live: func(w *world) {
		told(w, acme.order("order.paid", t1, nil), acme.refund("r", t2, "succeeded", 300),
			acme.order("order.refunded", t2, fields{"status": "partially_refunded", "refunded_amount": 300}))
	}},
	"refund-fails": {token: true, live: func(w *world) {
		id := bought(w)
		w.Must(w.Polar.Act(books.Refund, id))
		told(w, only(w, "order.refunded")...)
		w.Must(w.Polar.Act(books.FailRefund, id))
		told(w, only(w, "order.updated")...)
		w.Settle()
	}},
	"free-order": {live: func(w *world) {
		told(w, acme.order("order.paid", t1, fields{"product_id": apptest.Free, "seats": nil, "net_amount": 0, "total_amount": 0}))
	}},
	"subscription-ends": {live: func(w *world) {
		told(w, acme.subscription("subscription.created", "s", nil, nil), acme.subscription("subscription.active", "s", t1, nil),
			acme.order("order.paid", t1, fields{"billing_reason": "subscription_create", "subscription_id": "acme-s", "product_id": apptest.Monthly}),
			acme.subscription("subscription.revoked", "s", t2, ended(t2)), acme.subscription("subscription.updated", "s", t2, ended(t2)))
	}},
	"canceled-until-period-end": {live: func(w *world) {
		told(w, acme.subscription("subscription.active", "s", t1, nil),
			acme.subscription("subscription.canceled", "s", t2, fields{"cancel_at_period_end": true, "ends_at": apptest.Start.Add(20 * day)}))
	}},
	"revoked-before-active": {live: func(w *world) {
		told(w, acme.subscription("subscription.revoked", "s", t2, ended(t2)), acme.subscription("subscription.active", "s", t1, nil))
	}},
	"monthly-beside-yearly": {live: func(w *world) {
		told(w, acme.subscription("subscription.active", "m", t1, fields{"seats": 50}), acme.subscription("subscription.updated", "m", t2, nil),
			acme.subscription("subscription.active", "y", t2, fields{"product_id": apptest.Yearly, "seats": 25}))
	}},
	"renewal-fails": {live: func(w *world) {
		w = w.Replica(apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(3 * day) }))
		told(w, acme.subscription("subscription.active", "s", t1, nil),
			acme.subscription("subscription.past_due", "s", t2, fields{"status": "past_due", "past_due_at": t2}))
		w.Pass(4 * day)
	}},
	"stale-read": {token: true, live: func(w *world) {
		id := sold(w, 0)
		w.Polar.SetLag(90 * time.Second)
		w.Must(w.Polar.ChangeSeats(id, 60, books.BillLater))
		told(w, only(w, "subscription.updated")...)
		w.Settle()
	}},
	"lost-undo": {token: true, live: func(w *world) {
		id := sold(w, 0)
		w.Must(w.Polar.Act(books.Cancel, id))
		told(w, only(w, "subscription.canceled")...)
		w.Settle()
		w.Must(w.Polar.Act(books.Uncancel, id))
		w.API.FailAll(http.StatusServiceUnavailable)
		w.Pass(30 * day)
		w.API.Heal()
		w.Polar.Tick()
		w.Pass(time.Hour)
	}},
	"api-refuses": {token: true, live: func(w *world) {
		w.API.FailAll(http.StatusUnauthorized)
		sold(w, 0)
	}},
	"trial-extended-in-silence": {token: true, live: func(w *world) {
		w.Must(w.Polar.Do(books.Action{Verb: books.ExtendTrial, Purchase: sold(w, 7*day), Until: apptest.Start.Add(14 * day)}))
		w.Pass(7 * day)
	}},
	"chargeback": {token: true, live: func(w *world) {
		chargeBack(w, bought(w), books.LoseDispute)
		w.Pass(time.Hour)
		w.Reconcile("")
	}},
	"second-team-of-one-buyer": {token: true, live: func(w *world) {
		pay(w, mint(w, "first", fiftyMonthly), "founder@example.com")
		pay(w, mint(w, "acme", `"plan":"team","offer":"once","quantity":7`), "founder@example.com")
		told(w, only(w, "order.paid")...)
	}},
	"no-subject": {who: "Acme@example.com", live: func(w *world) {
		told(w, acme.subscription("subscription.active", "s", t1, fields{"customer": acme.customer(fields{"external_id": nil})}))
	}},
	"assigned-and-granted": {live: func(w *world) {
		told(w, acme.subscription("subscription.active", "s", t1, fields{"customer": acme.customer(fields{"external_id": nil})}))
		w.Pass(time.Hour)
		w.Assign("acme-s", "acme")
		w.Pass(time.Hour)
		apptest.Call[ledger.Grant](w, http.MethodPost, "/v1/grants", `{"subject":"acme","feature":"seats","limit":15,"until":"2026-12-01T00:00:00Z","reason":"a pilot"}`)
	}},
	"ignored-unmapped-and-failed": {live: func(w *world) {
		told(w, body("customer_seat.assigned", fields{"id": "seat", "customer_id": "cus-acme"}), acme.order("order.paid", t1, fields{"product_id": apptest.Unmapped}),
			acme.subscription("subscription.active", "s", t1, fields{"seats": "ten"}))
	}},
	"endpoint-was-disabled": {token: true, live: func(w *world) {
		id := sold(w, 0)
		w.Must(w.Polar.Act(books.Revoke, id))
		w.Buy("acme", apptest.Lifetime, 25)
		w.Pass(day)
		w.Reconcile("")
	}},
	"never-seen": {live: func(*world) {}},
}

// Both databases must give the one text. "go test -run Golden -update" rewrites it.
func TestExplanationsMatchTheirGoldenFiles(t *testing.T) {
	for name, a := range accounts {
		var options []apptest.Option
		if a.token {
			options = append(options, apptest.WithToken)
		}
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, w *world) {
				a.live(w)
				got := strings.Join(explained(w, cmp.Or(a.who, "acme"), time.Time{}).Lines(), "\n") + "\n"
				path := filepath.Join("testdata", "explain", name+".txt")
				if *update {
					w.Must(os.WriteFile(path, []byte(got), 0o600))
				}
				golden, err := os.ReadFile(path)
				if w.Must(err); got != string(golden) {
					t.Errorf("got:\n%s\nwant:\n%s", got, golden)
				}
			}, options...)
		})
	}
}
