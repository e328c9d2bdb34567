package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/provider/polar/polarfake"
)

// wireObject is any of Polar's objects, as the witness reads it off the wire.
type wireObject struct {
	ID         string    `json:"id"`
	CreatedAt  time.Time `json:"created_at"`
	ModifiedAt time.Time `json:"modified_at"`
	ExternalID string    `json:"external_id"`

	Status     string      `json:"status"`
	CustomerID string      `json:"customer_id"`
	Customer   *wireObject `json:"customer"`
	ProductID  string      `json:"product_id"`
	Seats      int         `json:"seats"`
	Units      int         `json:"units"`

	PeriodEnd         time.Time `json:"current_period_end"`
	PastDueAt         time.Time `json:"past_due_at"`
	CancelAtPeriodEnd bool      `json:"cancel_at_period_end"`
	PauseAtPeriodEnd  bool      `json:"pause_at_period_end"`

	SubscriptionID string `json:"subscription_id"`
	OrderID        string `json:"order_id"`
	Amount         int64  `json:"amount"`
	NetAmount      int64  `json:"net_amount"`
}

func (o wireObject) terms() terms {
	return subscriptionTerms(polarfake.Subscription{
		Status: o.Status, ProductID: o.ProductID, Quantity: max(o.Seats, o.Units), PeriodEnd: o.PeriodEnd, PastDueAt: o.PastDueAt,
		CancelAtPeriodEnd: o.CancelAtPeriodEnd, PauseAtPeriodEnd: o.PauseAtPeriodEnd,
	})
}

// witness knows every copy that Paidup was delivered or served, and from those
// alone what Paidup may believe. That is one thing, except where the outcome is
// hidden (was the read committed?) or the rules leave a choice.
type witness struct {
	objects []*object
	// linked holds the customers whose external id was shown, and whether for sure.
	linked map[string]bool
	// unchecked holds the customers who were shown since their last check.
	unchecked []string
}

// An object is a subscription, a one-time order, a refund or a dispute.
type object struct {
	kind, id, customerID string
	// orderID is what a refund or a dispute is about.
	orderID string
	// amount is an order's or a refund's, without tax.
	amount  int64
	beliefs []belief
	// delivered is when its last event was applied. disturbed counts those of its
	// refunds too, which also put off a settled read.
	delivered, disturbed time.Time
	// doubt is set from a disagreement until it is checked or overtaken by news.
	doubt *doubt
}

// A doubt is a disagreement that Paidup was shown.
type doubt struct {
	// truth is what a settled read will find.
	truth terms
	// listed marks one that a reconciliation may have ended.
	listed bool
}

func newWitness() witness { return witness{linked: map[string]bool{}} }

func (w *witness) object(kind, id string) *object {
	i := slices.IndexFunc(w.objects, func(o *object) bool { return o.id == id })
	if i < 0 {
		i, w.objects = len(w.objects), append(w.objects, &object{kind: kind, id: id, beliefs: []belief{{}}})
	}
	return w.objects[i]
}

// show tells the witness of one copy.
func (r *run) show(kind string, wire wireObject, s sighting) {
	w, customer := &r.witness, cmp.Or(wire.Customer, &wireObject{ID: wire.CustomerID})
	if kind == "customer" {
		customer = &wire
	}
	if w.unchecked = append(w.unchecked, customer.ID); customer.ExternalID != "" {
		w.linked[customer.ID] = w.linked[customer.ID] || s.sure
	}
	if kind == "customer" || kind == "order" && wire.SubscriptionID != "" {
		return
	}
	o := w.object(kind, wire.ID)
	o.customerID, o.orderID, o.amount = customer.ID, wire.OrderID, cmp.Or(wire.NetAmount, wire.Amount)
	s.terms, s.version = wire.terms(), cmp.Or(wire.ModifiedAt, wire.CreatedAt)
	r.tracef("      shows %s %s of %s: %v, version %s", kind, short(o.id), r.buyerOf(o.customerID).subject, s.terms, s.version.Format("Jan 02 15:04:05.000000"))
	if kind == "refund" {
		w.object("order", o.orderID).disturbed = s.at
	}
	r.noteDoubt(o, s)
	w.merge(o, s)
}

func (w *witness) merge(o *object, s sighting) {
	maySettle := !s.signed && s.at.Sub(o.delivered) >= settleAfter
	_, refunded := w.refunds(o)
	var next []belief
	for _, b := range o.beliefs {
		if next = append(next, b.after(s)...); !s.sure {
			next = append(next, b)
		}
		if maySettle && b.status != "" {
			next = append(next, b.settledBy(s, refunded))
		}
	}
	o.beliefs = distinct(next)
	if s.signed {
		o.delivered, o.disturbed = s.at, s.at
	}
}

// noteDoubt records a copy that disagrees with whatever Paidup believes.
func (r *run) noteDoubt(o *object, s sighting) {
	agreeable := func(b belief) bool { return !b.contradictedBy(s) }
	switch {
	case !r.Token || o.orderID != "":
	case s.sure && !slices.ContainsFunc(o.beliefs, agreeable) && (s.signed || s.at.Sub(o.delivered) < settleAfter):
		o.doubt = &doubt{truth: r.trueTerms(o.id)}
	case o.doubt == nil:
	case s.signed && s.terms != o.doubt.truth && slices.ContainsFunc(o.beliefs, func(b belief) bool { return b.beatenBy(s) }):
		// A wrong copy with a newer version is believed, and raises no doubt of its own.
		o.doubt = nil
	case s.listed:
		o.doubt.listed = true
	}
}

// noteChanges drops the doubts about what has changed at Polar since: their
// settled read may have come before the change.
func (r *run) noteChanges() {
	for _, o := range r.witness.objects {
		if o.doubt != nil && o.doubt.truth != r.trueTerms(o.id) {
			o.doubt = nil
		}
	}
}

// refunds returns the sum of an order's refunds that stand, and the newest
// version of any. They come only signed and with true versions, so each has one belief.
func (w *witness) refunds(order *object) (sum int64, newest time.Time) {
	for _, o := range w.objects {
		if o.kind == "refund" && o.orderID == order.id {
			if newest = latest(newest, o.beliefs[0].version); o.beliefs[0].status == "succeeded" {
				sum += o.amount
			}
		}
	}
	return sum, newest
}

// takenBack reports whether refunds or a dispute may, and must, keep an order
// from giving access under a belief.
func (w *witness) takenBack(order *object, b belief) (may, must bool) {
	for _, o := range w.objects {
		if o.kind != "refund" && o.kind != "dispute" || o.orderID != order.id {
			continue
		}
		lost := func(b belief) bool { return b.status == polarfake.Lost }
		may = may || slices.ContainsFunc(o.beliefs, lost)
		must = must || !slices.ContainsFunc(o.beliefs, func(b belief) bool { return !lost(b) })
		// An order sums up the refunds before it, so only a later one can add anything.
		if refund := o.beliefs[0]; refund.status == "succeeded" && refund.version.After(b.highest) {
			if sum, _ := w.refunds(order); sum >= order.amount {
				return true, true
			}
		}
	}
	return may, must
}

// allowed returns every answer that Paidup may give about a buyer now.
func (r *run) allowed(who *buyer) []access {
	w, answers := &r.witness, []access{nothingHeld}
	sure, linked := w.linked[who.customerID]
	if !linked {
		return answers
	}
	for _, o := range w.objects {
		if o.customerID != who.customerID || o.orderID != "" {
			continue
		}
		var next []access
		for _, b := range o.beliefs {
			gives := b.giveAccess(r.clock.Now(), r.Grace)
			may, must := w.takenBack(o, b)
			for _, a := range answers {
				if gives && !must {
					next = append(next, a.with(b.terms))
				}
				if !gives || may {
					next = append(next, a)
				}
			}
		}
		answers = distinct(next)
	}
	if !sure {
		answers = append(answers, nothingHeld)
	}
	return answers
}
