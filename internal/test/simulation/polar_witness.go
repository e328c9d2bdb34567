package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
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
}

// An object is a subscription, a one-time order, a refund or a dispute.
type object struct {
	kind, id, customerID string
	// order is what a refund or a dispute is about.
	order *object
	// amount is an order's or a refund's, without tax.
	amount  int64
	beliefs []belief
	// delivered is when an event last told of it, or brought news of its refunds.
	delivered time.Time
	// doubt is set from a disagreement until it is checked or overtaken by news.
	doubt *doubt
	// refunds and disputes are an order's, in the order shown.
	refunds, disputes []*object
	// loss is a listed copy that a reconciliation may be keeping for its end, until other news comes.
	loss *shownCopy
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
func (r *polarRun) show(kind string, wire wireObject, s shownCopy) {
	// With no list of disputes, a reconciliation lets no new order in.
	if s.listed && kind == "order" && wire.SubscriptionID == "" && !r.disputesRead {
		s.sure = false
	}
	r.notePayment(kind, wire, s)
	w, customer := &r.witness, cmp.Or(wire.Customer, &wireObject{ID: wire.CustomerID})
	if kind == "customer" {
		customer = &wire
	}
	r.unchecked = append(r.unchecked, r.buyerOf(customer.ID).subject)
	if customer.ExternalID != "" {
		w.linked[customer.ID] = w.linked[customer.ID] || s.sure
	}
	if kind == "customer" || kind == "order" && wire.SubscriptionID != "" {
		return
	}
	o := w.object(kind, wire.ID)
	o.customerID, o.amount = customer.ID, cmp.Or(wire.NetAmount, wire.Amount)
	if o.order == nil && wire.OrderID != "" {
		o.attachTo(w.object("order", wire.OrderID))
	}
	s.terms, s.version = wire.terms(), s.dated(cmp.Or(wire.ModifiedAt, wire.CreatedAt))
	// Repair can apply an event at the very instant that a read begins, and nobody
	// can then say which came first.
	s.sure = s.sure && (s.signed || s.at.After(o.delivered))
	s.maySettle = !s.signed && s.at.Sub(o.delivered) >= settleAfter
	r.tracef("      shows %s %s of %s: %v, version %s",
		kind, short(o.id), r.buyerOf(o.customerID).subject, s.terms, s.version.Format("2006-01-02 15:04:05.000000"))

	o.loss = nil
	if s.listed && r.mayBeLoss(o, s) {
		o.loss = new(s)
		s.sure = false
	}
	r.believe(o, s)
}

// mayBeLoss reports whether a listed copy is news of a dispute, or may take access away.
func (r *polarRun) mayBeLoss(o *object, s shownCopy) bool {
	now := r.clock.Now()
	return slices.ContainsFunc(o.beliefs, func(b belief) bool {
		return o.order != nil && b.terms != s.terms || b.giveAccess(now, r.Grace) && !s.giveAccess(now, r.Grace)
	})
}

// showLosses is for the end of a reconciliation, which has merged them by then, unless the database refuses.
func (r *polarRun) showLosses() {
	for _, o := range r.witness.objects {
		if o.loss != nil && o.loss.at.After(o.delivered) {
			o.loss.sure = o.loss.sure && !r.broken()
			r.believe(o, *o.loss)
		}
		o.loss = nil
	}
}

func (r *polarRun) believe(o *object, s shownCopy) {
	before := o.beliefs[0]
	r.doubtCopy(o, s)
	o.merge(s)
	switch {
	case o.kind == "order" && !s.maySettle:
		r.doubtRefunds(o)
	case o.kind == "refund" && o.beliefs[0] != before:
		o.order.delivered = s.at
		r.doubtRefunds(o.order)
	}
}

func (o *object) attachTo(order *object) {
	o.order = order
	if o.kind == "refund" {
		order.refunds = append(order.refunds, o)
	} else {
		order.disputes = append(order.disputes, o)
	}
}

func (o *object) merge(s shownCopy) {
	var next []belief
	for _, b := range o.beliefs {
		next = append(next, b.after(s)...)
		if !s.sure {
			next = append(next, b)
		}
		// With nothing before it, a read has nothing to settle.
		if !s.maySettle || b.status == "" && o.delivered.IsZero() {
			continue
		}
		// It must overrule the refunds that it contradicts, and may sum up any others.
		b = b.settledBy(s)
		if !o.refundsContradict(b) {
			next = append(next, b)
		}
		b.overruled = len(o.refunds)
		next = append(next, b)
	}
	o.beliefs = distinct(next)
	if s.signed {
		o.delivered = s.at
	}
}

// refundsContradict reports whether an order's refunds add up to its amount, though
// its status does not say so. Refunds come only signed and with true versions, so
// each has one belief.
func (o *object) refundsContradict(b belief) bool {
	var sum int64
	for _, refund := range o.refunds[b.overruled:] {
		if refund.beliefs[0].status == "succeeded" {
			sum += refund.amount
		}
	}
	return o.amount > 0 && sum >= o.amount && b.status != polarfake.Refunded
}

// disputeLost reports whether Paidup may, and must, believe an order's dispute lost.
func (o *object) disputeLost() (may, must bool) {
	lost := func(b belief) bool { return b.status == polarfake.Lost }
	for _, d := range o.disputes {
		may, must = may || slices.ContainsFunc(d.beliefs, lost), must || d.surely(lost)
	}
	return may, must
}

// surely reports whether something holds whatever Paidup believes.
func (o *object) surely(holds func(belief) bool) bool {
	return !slices.ContainsFunc(o.beliefs, func(b belief) bool { return !holds(b) })
}

func (r *polarRun) allowed(subject string) []access {
	w, who, answers := &r.witness, r.buyer(subject), []access{nothingHeld}
	sure, linked := w.linked[who.customerID]
	if !linked {
		return answers
	}
	for _, o := range w.objects {
		if o.customerID != who.customerID || o.order != nil {
			continue
		}
		var next []access
		may, must := o.disputeLost()
		for _, b := range o.beliefs {
			gives := b.giveAccess(r.clock.Now(), r.Grace) && !o.refundsContradict(b)
			for _, a := range answers {
				if gives && !must {
					next = append(next, a.with(b.product, b.quantity))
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
