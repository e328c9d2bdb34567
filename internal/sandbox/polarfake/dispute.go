package polarfake

import "time"

// The statuses that the fake gives a dispute.
const (
	NeedsResponse = "needs_response"
	Won           = "won"
	Lost          = "lost"
)

// A Dispute is the true state of a chargeback.
type Dispute struct {
	ID, OrderID           string
	Status                string
	CreatedAt, ModifiedAt time.Time
}

type dispute struct {
	row[dispute]
	status    string
	order     *order
	paymentID id
	amount    int64
}

func (d *dispute) snapshot() Dispute {
	return Dispute{
		ID: d.id.String(), OrderID: d.order.id.String(), Status: d.status,
		CreatedAt: d.createdAt.time(), ModifiedAt: d.modifiedAt.time(),
	}
}

// Dispute returns one dispute's true state, whatever the faults.
func (f *Fake) Dispute(disputeID string) (Dispute, error) {
	return snapshotOne(f, &f.disputes, disputeID, (*dispute).snapshot)
}

// Disputes returns every dispute's true state, oldest first.
func (f *Fake) Disputes() []Dispute { return snapshotAll(f, &f.disputes, (*dispute).snapshot) }

// OpenDispute has the buyer contest what is left of an order. Polar has no event
// for it, so only the API shows it.
func (f *Fake) OpenDispute(orderID string) (opened Dispute, err error) {
	err = f.orders.act(f, orderID, func(o *order) error {
		if o.disputed || o.refundable() == 0 {
			return refuse("order %s is disputed already, or holds no money", o.id)
		}
		o.disputed = true // No body shows this, so the order keeps its version.
		d := &dispute{status: NeedsResponse, order: o, paymentID: f.newID(), amount: o.refundable()}
		opened = f.disputes.insert(f, d).snapshot()
		return nil
	})
	return opened, err
}

// CloseDispute settles a dispute as [Won] or [Lost]. Either way the order stays
// as it is, and its subscription, if it has one, is revoked.
func (f *Fake) CloseDispute(disputeID, outcome string) error {
	return f.disputes.act(f, disputeID, func(d *dispute) error {
		switch {
		case outcome != Won && outcome != Lost:
			return refuse("unknown outcome %q; use Won or Lost", outcome)
		case d.status != NeedsResponse:
			return refuse("dispute %s is %s already", d.id, d.status)
		}
		touch(f, d)
		d.status, d.order.disputed = outcome, outcome == Lost
		if s := d.order.subscription; s != nil && s.running() {
			f.revoke(s, f.now)
		}
		return nil
	})
}
