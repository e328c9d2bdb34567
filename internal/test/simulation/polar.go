package simulation

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// polarRun is the market of Polar alone, in depth: its witness reads every copy off
// the wire, so versions may tie, lag and run backwards.
type polarRun struct {
	*run
	polar   *polarfake.Fake
	buyers  []*buyer
	witness witness
	// shownPaid holds when Paidup first surely saw each order paid.
	shownPaid map[string]time.Time
	// disputesRead is true if the last listing of disputes was answered.
	disputesRead bool
}

// Polar plays one seed at Polar alone, on an empty database, which may be migrated already.
func Polar(t testing.TB, seed uint64, database string) Result {
	r := &polarRun{run: newRun(t, seed, 0, 0, time.Hour, 3*day), witness: newWitness(), shownPaid: map[string]time.Time{}}
	r.polar = apptest.NewPolar(polarfake.Options{Seed: seed, Now: r.clock.Now, TaxPercent: 20, Events: r.chooseEvents()})
	return r.live(r, seed, database)
}

// chooseEvents returns the types that the endpoint gets: those that tell of every
// change, and some of the others, which say the same again or nothing of use.
func (r *polarRun) chooseEvents() []string {
	types := []string{"subscription.updated", "order.updated", "customer.updated"}
	for _, other := range []string{
		"subscription.created", "subscription.active", "subscription.canceled", "subscription.uncanceled",
		"subscription.cycled", "subscription.past_due", "subscription.paused", "subscription.resumed",
		"subscription.revoked", "order.created", "order.paid", "order.refunded", "customer.created",
		"customer.state_changed", "checkout.updated",
	} {
		if r.chance(0.15) {
			types = append(types, other)
		}
	}
	if r.chance(0.7) {
		types = append(types, "refund.created", "refund.updated")
	}
	return types
}

func (r *polarRun) config(database string) config.Config {
	cfg := apptest.Config(database, r.polar.Secret(), "http://127.0.0.1")
	c := cfg.Connections["polar"]
	c.APIToken = r.polar.Token()
	cfg.Connections["polar"] = c
	return cfg
}

func (r *polarRun) act()         { play(r.run, r, polarActions) }
func (r *polarRun) misbehave()   { play(r.run, r, polarFaults) }
func (r *polarRun) doWhatIsDue() { r.polar.Tick() }
func (r *polarRun) healAPI()     { r.polar.Heal() }
func (r *polarRun) endLag()      { r.polar.SetLag(0) }

// followUp has nothing to do: Polar's listings show every owner and every refund.
func (r *polarRun) followUp() {}

func (r *polarRun) take() (letters []*letter) {
	r.noteChanges()
	for _, e := range r.polar.Take() {
		letters = append(letters, &letter{Event: books.Event(e), from: "polar"})
	}
	return letters
}

func (r *polarRun) request(url string, l *letter) *http.Request {
	return r.polar.Request(context.Background(), url, polarfake.Event(l.Event))
}

func (r *polarRun) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.disputesRead = r.disputesRead && req.URL.Path != "/v1/disputes/"
	r.polar.ServeHTTP(w, req)
}

func (r *polarRun) witnessEvent(l *letter) {
	var body struct {
		Timestamp time.Time  `json:"timestamp"`
		Data      wireObject `json:"data"`
	}
	r.must(json.Unmarshal(l.Body, &body))
	// Checkouts and the customer's summary are ignored by design.
	if kind, _, _ := strings.Cut(l.Type, "."); kind != "checkout" && l.Type != "customer.state_changed" {
		r.show(kind, body.Data, shownCopy{signed: true, sure: true, at: r.clock.Now(), arrived: l.received, sent: body.Timestamp})
	}
}

func (r *polarRun) witnessAnswer(path string, body []byte, s shownCopy) {
	collection, id, _ := strings.Cut(strings.TrimPrefix(path, "/v1/"), "/")
	var objects page[wireObject]
	switch {
	case collection == "webhooks":
		r.showLosses()
	case id == "":
		s.listed, r.disputesRead = true, r.disputesRead || collection == "disputes"
		r.must(json.Unmarshal(body, &objects))
	default:
		objects.Items = make([]wireObject, 1)
		r.must(json.Unmarshal(body, &objects.Items[0]))
	}
	for _, o := range objects.Items {
		r.show(strings.TrimSuffix(collection, "s"), o, s)
	}
}

// notePayment records that Paidup was shown an order as paid.
func (r *polarRun) notePayment(kind string, wire wireObject, s shownCopy) {
	paid := wire.Status == polarfake.Paid || wire.Status == polarfake.PartiallyRefunded || wire.Status == polarfake.Refunded
	if _, known := r.shownPaid[wire.ID]; kind == "order" && paid && s.sure && !known {
		r.shownPaid[wire.ID] = s.at
	}
}

// checkReceipts allows no order two receipts, and none for money not taken. It
// requires one where Paidup saw the payment within a day, which leaves the rest of
// the week to the skew of versions.
func (r *polarRun) checkReceipts() {
	sent := r.outside.resend.Sent()
	for _, o := range r.polar.Orders() {
		mails := 0
		for _, m := range sent {
			if strings.Contains(m.Text, o.ID) {
				mails++
			}
		}
		shown, wasShown := r.shownPaid[o.ID]
		taken := o.NetAmount > 0 && o.Status != polarfake.Pending && o.Status != polarfake.Void
		due := taken && wasShown && shown.Sub(o.CreatedAt) < day
		if mails > 1 || mails == 1 && !taken || mails == 0 && due {
			r.failf(Mailed, "order %s (%s, %s, %d) got %d receipts", short(o.ID), o.BillingReason, o.Status, o.NetAmount, mails)
		}
		r.Counts["receipts"] += mails
	}
}
