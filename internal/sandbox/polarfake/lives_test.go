package polarfake_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// A scene starts with a subscription of ten monthly seats and a one-time order,
// of one customer.
type scene struct {
	*world
	sub, order, customer string
}

func newScene(t *testing.T) *scene {
	w := newDocumentedWorld(t, books.Options{})
	s := w.subscribe("acme")
	return &scene{w, s.ID, w.buy("acme").ID, s.Customer.ID}
}

type step func(*scene) error

func onSub(a books.Action) step {
	return func(s *scene) error { a.Purchase = s.sub; return s.Do(a) }
}

func onOrder(a books.Action) step {
	return func(s *scene) error { a.Purchase = s.order; return s.Do(a) }
}

func do(verb books.Verb) step {
	if slices.Contains(books.OrderVerbs, verb) {
		return onOrder(books.Action{Verb: verb})
	}
	return onSub(books.Action{Verb: verb})
}

func tickAfter(d time.Duration) step {
	return func(s *scene) error { s.pass(d); s.Tick(); return nil }
}

func seats(n int64, when books.Proration) step {
	return onSub(books.Action{Verb: books.ChangeSeats, Quantity: n, Proration: when})
}

func moveTo(p books.Product, when books.Proration) step {
	return onSub(books.Action{Verb: books.ChangePlan, Product: p, Proration: when})
}

func refund(amount int64) step { return onOrder(books.Action{Verb: books.Refund, Amount: amount}) }

var (
	cancel, uncancel, revoke, reinstate = do(books.Cancel), do(books.Uncancel), do(books.Revoke), do(books.Reinstate)
	pause, resume, renew, failRenewal   = do(books.PauseLater), do(books.Resume), do(books.Renew), do(books.FailRenewal)
	recovery, exhaust, failRefund       = do(books.Recover), do(books.GiveUp), do(books.FailRefund)
	openDispute, extendTrial            = do(books.OpenDispute), onSub(books.Action{Verb: books.ExtendTrial, Until: start.Add(14 * day)})
)

// startTrial makes a new customer's trial the scene's subscription.
func startTrial(s *scene) error {
	s.sub = s.sell(books.Sale{Items: monthly.Times(3), Trial: 7 * day})
	s.customer = s.Subscription(s.sub).Customer.ID
	return nil
}

// firstPayment makes the subscription's first payment the scene's order.
func firstPayment(s *scene) error   { s.order = s.State().Payments[0].ID; return nil }
func deleteCustomer(s *scene) error { return s.DeleteCustomer(s.customer) }
func nameCustomer(s *scene) error   { return s.LinkCustomer(s.customer, "late") }

func errorOf[T any](_ T, err error) error { return err }

// run takes every step, and returns the events and the error of the last.
func (s *scene) run(steps []step) ([]books.Event, error) {
	for _, step := range steps[:len(steps)-1] {
		s.ok(step(s))
	}
	s.Take()
	err := steps[len(steps)-1](s)
	return s.Take(), err
}

// Events are written short: s. for subscription., o. for order., "state" for
// customer.state_changed, and after a colon the status in the data.
const (
	newBuyer  = "checkout.created:open checkout.updated:confirmed customer.created state "
	oldBuyer  = "checkout.created:open checkout.updated:confirmed customer.updated state "
	bornPaid  = "o.created:paid o.updated:paid o.paid:paid checkout.updated:succeeded o.updated:paid "
	cycled    = "s.cycled:active s.updated:active o.created:pending "
	paid      = "o.updated:paid o.paid:paid o.updated:paid " // the last is the invoice
	ended     = "s.updated:canceled s.canceled:canceled s.revoked:canceled "
	invoiced  = "o.created:pending s.updated:active " + paid
	monthOver = 28 * day
)

// shows gives, for the first event of each type, JSON that its data contains.
type shows map[string]string

var lives = []struct {
	name   string
	steps  []step
	events string
	shows  shows
}{
	{"subscription by units", []step{func(s *scene) error {
		return errorOf(s.Sell(books.Sale{Items: units.Times(4), Customer: s.customer, Metadata: books.Metadata{"n": 7}}))
	}}, oldBuyer + "s.created:active s.active:active s.updated:active " + bornPaid + "state", shows{
		"s.updated": `{"modified_at":null,"seats":null,"units":4,"metadata":{"n":7},"current_period_end":"2027-02-28T12:00:00.000000Z"}`,
		"o.paid":    `{"modified_at":null,"billing_reason":"subscription_create","units":4,"net_amount":200,"metadata":{"n":7}}`,
	}},
	{"trial starts", []step{startTrial}, newBuyer + "s.created:trialing s.active:trialing s.updated:trialing " + bornPaid + "state", shows{
		"s.active": `{"seats":3,"trial_end":"2027-02-07T12:00:00.000000Z","current_period_end":"2027-02-07T12:00:00.000000Z"}`,
		"o.paid":   `{"total_amount":0,"seats":null}`, "customer.created": `{"type":"team","external_id":null}`,
	}},
	{"trial converts", []step{startTrial, tickAfter(7 * day)}, cycled + paid + "state", shows{
		"s.cycled": `{"current_period_end":"2027-03-07T12:00:00.000000Z"}`, "o.paid": `{"billing_reason":"subscription_cycle","net_amount":900}`,
	}},
	{"trial is extended", []step{startTrial, cancel, extendTrial}, "s.updated:trialing state", shows{
		"s.updated": `{"trial_end":"2027-02-14T12:00:00.000000Z","ends_at":"2027-02-14T12:00:00.000000Z"}`,
	}},
	{"nothing is due yet", []step{tickAfter(monthOver - time.Second)}, "", nil},
	{"renewal returns to its day after a short month", []step{tickAfter(monthOver)}, cycled + paid + "state", shows{
		"s.cycled":  `{"current_period_start":"2027-02-28T12:00:00.000000Z","current_period_end":"2027-03-31T12:00:00.000000Z"}`,
		"o.created": `{"paid":false,"checkout_id":null,"seats":null,"net_amount":3000}`,
	}},
	{"two periods pass", []step{tickAfter(60 * day)}, cycled + paid + "state " + cycled + paid + "state", nil},
	{"early renewal", []step{renew}, cycled + paid + "state", nil},
	{"cancel", []step{cancel}, "s.updated:active s.canceled:active state", shows{
		"s.canceled": `{"cancel_at_period_end":true,"canceled_at":"2027-01-31T12:00:00.000000Z","ends_at":"2027-02-28T12:00:00.000000Z","ended_at":null}`,
	}},
	{"canceled period ends", []step{cancel, tickAfter(40 * day)}, ended + "state", shows{
		"s.revoked": `{"cancel_at_period_end":true,"canceled_at":"2027-01-31T12:00:00.000000Z","ended_at":"2027-02-28T12:00:00.000000Z"}`,
		"state":     `{"active_subscriptions":[]}`,
	}},
	{"uncancel", []step{cancel, uncancel}, "s.updated:active s.uncanceled:active state", shows{
		"s.uncanceled": `{"cancel_at_period_end":false,"canceled_at":null,"ends_at":null}`,
	}},
	{"renewal fails", []step{failRenewal}, cycled + "s.updated:past_due s.past_due:past_due state", shows{
		"s.past_due": `{"past_due_at":"2027-01-31T12:00:00.000000Z","current_period_end":"2027-03-31T12:00:00.000000Z"}`,
	}},
	{"payment recovers", []step{failRenewal, tickAfter(20 * day), recovery}, "s.updated:active s.active:active " + paid + "state", shows{"s.active": `{"past_due_at":null}`}},
	{"retries are exhausted", []step{failRenewal, exhaust}, ended + "o.updated:void state", nil},
	{"retries run out by the clock", []step{failRenewal, tickAfter(21 * day)}, ended + "o.updated:void state", shows{
		"s.revoked": `{"past_due_at":"2027-01-31T12:00:00.000000Z","ended_at":"2027-02-21T12:00:00.000000Z"}`,
	}},
	{"revoke", []step{revoke}, ended + "state", shows{
		"s.revoked": `{"ends_at":"2027-01-31T12:00:00.000000Z","ended_at":"2027-01-31T12:00:00.000000Z","current_period_end":"2027-02-28T12:00:00.000000Z"}`,
	}},
	{"reinstate", []step{revoke, reinstate}, "s.updated:active s.active:active state", shows{"s.active": `{"canceled_at":null,"ends_at":null,"ended_at":null}`}},
	{"pause is scheduled", []step{pause}, "s.updated:active state", shows{"s.updated": `{"pause_at_period_end":true,"paused_at":null}`}},
	{"pause begins", []step{pause, tickAfter(monthOver)}, "s.updated:paused s.paused:paused state", shows{"s.paused": `{"paused_at":"2027-02-28T12:00:00.000000Z"}`}},
	{"resume", []step{pause, tickAfter(30 * day), resume}, "s.updated:active s.resumed:active o.created:pending " + paid + "state", shows{
		"s.resumed": `{"paused_at":null,"current_period_start":"2027-03-02T12:00:00.000000Z"}`,
	}},
	{"seats, prorated", []step{seats(20, books.BillLater)}, "s.updated:active state", shows{"s.updated": `{"seats":20,"amount":6000}`}},
	{"a change is billed with the next renewal", []step{tickAfter(14 * day), seats(20, books.BillLater), tickAfter(14 * day)}, cycled + paid + "state", shows{
		"o.paid": `{"net_amount":7500,"tax_amount":1500}`,
	}},
	{"a credit lasts until it is used", []step{seats(1, books.BillNow), renew, renew}, cycled + paid + "state", shows{"o.paid": `{"net_amount":0}`}},
	{"an ended trial is reactivated", []step{startTrial, do(books.EndTrial), do(books.Reactivate)}, "s.updated:active s.active:active o.created:pending " + paid + "state", shows{
		"s.active": `{"ended_at":null}`,
	}},
	{"seats, invoiced halfway", []step{tickAfter(14 * day), seats(20, books.BillNow)}, invoiced + "state", shows{
		"o.paid": `{"billing_reason":"subscription_update","net_amount":1500}`,
	}},
	{"seats, next period", []step{seats(20, books.NextPeriod)}, "s.updated:active state", shows{"s.updated": `{"seats":10,"pending_update":{"seats":20,"product_id":null}}`}},
	{"pending changes apply on renewal", []step{seats(20, books.NextPeriod), moveTo(yearly, books.NextPeriod), renew}, cycled + paid + "state", shows{
		"s.cycled": `{"seats":20,"recurring_interval":"year","pending_update":null}`,
	}},
	{"monthly to yearly is invoiced at once", []step{moveTo(yearly, books.BillLater)}, invoiced + "state", shows{
		"s.updated": `{"seats":10,"current_period_end":"2028-01-31T12:00:00.000000Z"}`, "o.paid": `{"net_amount":27000}`,
	}},
	{"free one-time purchase", []step{func(s *scene) error { return errorOf(s.Sell(books.Sale{Items: free.Times(1)})) }}, newBuyer + bornPaid, shows{
		"o.paid": `{"billing_reason":"purchase","subscription_id":null,"total_amount":0}`,
	}},
	{"partial refund", []step{refund(400)}, "refund.created:succeeded o.updated:partially_refunded o.refunded:partially_refunded", nil},
	{"refund of the rest", []step{refund(400), do(books.Refund)}, "refund.created:succeeded o.updated:refunded o.refunded:refunded", shows{
		"o.refunded": `{"paid":true,"total_amount":1200,"refunded_amount":1000,"refunded_tax_amount":200}`, "refund.created": `{"amount":600}`,
	}},
	{"only refund fails", []step{do(books.Refund), failRefund}, "refund.updated:failed o.updated:paid", shows{"o.updated": `{"refunded_amount":0}`}},
	{"second refund fails", []step{refund(400), refund(600), failRefund}, "refund.updated:failed o.updated:partially_refunded", nil},
	{"dispute opens", []step{openDispute}, "", nil},
	{"dispute of a one-time order is lost", []step{openDispute, do(books.LoseDispute)}, "", nil},
	{"even a won dispute revokes", []step{firstPayment, openDispute, do(books.WinDispute)}, ended + "state", nil},
	{"customer is deleted", []step{deleteCustomer}, "customer.deleted state " + ended + "state", shows{
		"s.revoked": `{"customer":{"external_id":"acme","deleted_at":"2027-01-31T12:00:00.000000Z"}}`,
	}},
	{"deletion spares a paused subscription", []step{pause, tickAfter(monthOver), deleteCustomer}, "customer.deleted state", nil},
	{"external id arrives", []step{startTrial, nameCustomer}, "customer.updated state", shows{"customer.updated": `{"external_id":"late"}`}},
}

func TestLivesSendPolarsSequences(t *testing.T) {
	short := strings.NewReplacer("subscription.", "s.", "order.", "o.", "customer.state_changed", "state")
	for _, life := range lives {
		t.Run(life.name, func(t *testing.T) {
			s := newScene(t)
			events, err := s.run(life.steps)
			s.ok(err)
			got, first := []string{}, map[string]json.RawMessage{}
			for _, event := range events {
				body := decode[struct {
					Type string
					Data json.RawMessage
				}](t, event.Body)
				same(t, "type", body.Type, event.Type)
				name := short.Replace(event.Type)
				got = append(got, strings.TrimSuffix(name+":"+decode[object](t, body.Data).Status, ":"))
				if first[name] == nil {
					first[name] = body.Data
				}
			}
			same(t, "events", got, strings.Fields(life.events))
			for name, want := range life.shows {
				contains(t, name, decode[any](t, first[name]), decode[any](t, []byte(want)))
			}
		})
	}
}

func contains(t *testing.T, path string, got, want any) {
	t.Helper()
	wantFields, ok := want.(map[string]any)
	if !ok {
		same(t, path, got, want)
		return
	}
	gotFields, _ := got.(map[string]any)
	for name := range wantFields {
		if _, ok := gotFields[name]; !ok {
			t.Errorf("%s lacks %s", path, name)
		}
		contains(t, path+"."+name, gotFields[name], wantFields[name])
	}
}

func TestARefusedActionChangesNothing(t *testing.T) {
	for name, steps := range map[string][]step{
		"cancel twice":             {cancel, cancel},
		"uncancel with none due":   {uncancel},
		"uncancel after the end":   {cancel, tickAfter(monthOver), uncancel},
		"revoke twice":             {revoke, revoke},
		"reinstate a running one":  {reinstate},
		"renew when set to cancel": {cancel, renew},
		"recover when paid up":     {recovery},
		"resume before the pause":  {pause, resume},
		"pause at once":            {do(books.PauseNow)},
		"seats when set to cancel": {cancel, seats(5, books.BillLater)},
		"no seats":                 {seats(0, books.BillLater)},
		"the same seats":           {seats(10, books.BillNow)},
		"seats on a declined card": {do(books.Decline), seats(20, books.BillNow)},
		"move to the same product": {moveTo(monthly, books.BillLater)},
		"move to a flat price":     {moveTo(flat, books.BillLater)},
		"extend no trial":          {extendTrial},
		"extend to the same end":   {startTrial, extendTrial, extendTrial},
		"refund more than is left": {refund(400), refund(601)},
		"refund twice":             {do(books.Refund), do(books.Refund)},
		"refund a disputed order":  {openDispute, refund(1)},
		"fail no refund":           {failRefund},
		"dispute a refunded order": {do(books.Refund), openDispute},
		"close a dispute twice":    {openDispute, do(books.WinDispute), do(books.LoseDispute)},
		"change an external id":    {nameCustomer},
		"reuse an external id":     {func(s *scene) error { return errorOf(s.AddCustomer(books.Customer{ExternalID: "acme"})) }},
		"sell to a deleted buyer":  {deleteCustomer, func(s *scene) error { return errorOf(s.Sell(books.Sale{Items: free.Times(1), Customer: s.customer})) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			var before books.State
			last := len(steps) - 1
			events, err := s.run(append(steps[:last:last], func(s *scene) error { before = s.State(); return steps[last](s) }))
			if !errors.Is(err, books.ErrRefused) || len(events) > 0 {
				t.Errorf("got %v and %d events, want a refusal and none", err, len(events))
			}
			same(t, "state", s.State(), before)
		})
	}
}
