package ledger

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// Origin says what a write is on behalf of.
type Origin struct {
	Source  store.Source
	EventID int64
	// Actor and Reason are set for an operator's action.
	Actor, Reason string
	// HistoryBefore is set in a reconciliation. A refund or a dispute older than that, of an
	// order that it is the first to find, raises no alert.
	HistoryBefore time.Time
	// Import marks a connection's first reconciliation, and an event from before it that was recovered.
	Import  bool
	Caution Caution
	// replay marks an event that was finished before.
	replay bool
}

// importsEvent reports whether the write is for an event from before the first reconciliation.
func (o Origin) importsEvent() bool { return o.Source == store.FromEvent && o.Import }

// A write is one pass through the write path, for one connection.
//
// It locks objects and then subjects, each in order of name, so that two writes wait
// for each other instead of deadlocking. Names start with the kind, which puts charges
// first, as they must be, since their refunds and disputes name nothing else; and
// customers next. Whoever changes an object holds its customer's lock as well as its own.
type write struct {
	Origin

	ledger     *Ledger
	tx         *store.Tx
	connection string
	settings   Connection

	locked    map[string]bool
	customers map[string]*store.Customer
	// linked holds the external ids that this write has given to customers. Their
	// subjects are locked too, so that an erasure and a new customer see each other.
	linked  []string
	rows    []*row
	entries []entry
	// changes counts those to entitlements that finish has recorded.
	changes int
}

// row is an object being written, beside what is stored.
type row struct {
	store.Object
	stored store.Object
	// happened is when the provider made what a read found, as far as can be told.
	happened time.Time
	// subscription is set only for a subscription's payment that was refunded, and
	// refundIsHistory where an import found that too old for an alert.
	subscription    term
	refundIsHistory bool
	// handle is a copy's. submitter has handed in the proof of the purchase, and may not be its owner.
	handle, submitter string
}

// entry is a line of history that waits for its object's id and owner.
type entry struct {
	store.Entry
	row *row
}

// transact runs work in a transaction of its own, and finishes the write.
func (l *Ledger) transact(ctx context.Context, connection string, origin Origin, work func(context.Context, *write) error) error {
	transact := l.db.Write
	if origin.Source == store.FromRead {
		// Reads come in floods, as the events that ask for them do.
		transact = l.db.Share
	}
	return transact(ctx, func(ctx context.Context, tx *store.Tx) error {
		w := l.begin(tx, connection, origin)
		if err := work(ctx, w); err != nil {
			return err
		}
		return w.finish(ctx)
	})
}

// begin starts a write in the caller's transaction. Objects and subjects are stored by finish.
func (l *Ledger) begin(tx *store.Tx, connection string, origin Origin) *write {
	return &write{
		Origin: origin, ledger: l, tx: tx, connection: connection, settings: l.connection(connection),
		locked: map[string]bool{}, customers: map[string]*store.Customer{},
	}
}

// lockAll takes, in one step, the locks for all that the observations name, and the
// caller's own.
func (w *write) lockAll(ctx context.Context, observations []billing.Observation, own ...string) error {
	keys := slices.Clone(own)
	for _, s := range observations {
		keys = append(keys, w.customerKey(s.Customer.ID))
		for _, c := range s.Copies {
			keys = append(keys, w.customerKey(c.Facts.CustomerID), w.objectKey(c.Ref), w.objectKey(c.Facts.Adjusts()))
		}
	}
	return w.lock(ctx, keys...)
}

func (w *write) lock(ctx context.Context, keys ...string) error {
	var wanted []string
	for _, key := range keys {
		if key != "" && !w.locked[key] {
			w.locked[key] = true
			wanted = append(wanted, key)
		}
	}
	return w.tx.Lock(ctx, wanted...)
}

func (w *write) customerKey(id string) string {
	return w.objectKey(billing.Ref{Kind: "customer", ID: id})
}

func (w *write) objectKey(ref billing.Ref) string {
	if ref.ID == "" {
		return ""
	}
	return w.connection + " " + ref.String()
}

// customer locks and returns a customer; a blank one where id is empty.
func (w *write) customer(ctx context.Context, id string) (*store.Customer, error) {
	if c, ok := w.customers[id]; ok {
		return c, nil
	}
	var c store.Customer
	if id != "" {
		err := w.lock(ctx, w.customerKey(id))
		if err == nil {
			c, err = w.tx.Customer(ctx, w.connection, id)
		}
		if err != nil {
			return nil, err
		}
		// The first release stored any date.
		c.Customer = billing.Observation{Customer: c.Customer}.Redate(w.tx.Now, time.Time{}).Customer
	}
	w.customers[id] = &c
	return &c, nil
}

// row locks and returns an object, blank where it is new.
func (w *write) row(ctx context.Context, ref billing.Ref) (*row, error) {
	if r := w.loaded(ref); r != nil {
		return r, nil
	}
	for key := w.objectKey(ref); ; {
		if err := w.lock(ctx, key); err != nil {
			return nil, err
		}
		o, err := w.tx.Object(ctx, w.connection, ref)
		if err != nil {
			return nil, err
		}
		// Only the stored row may name the customer. That lock then comes out of
		// order, and the store runs the transaction again if it deadlocks.
		key = w.customerKey(o.Facts.CustomerID)
		if key == "" || w.locked[key] {
			return w.adopt(ctx, o)
		}
	}
}

// storedRow is row for an object that was looked up before the write.
func (w *write) storedRow(ctx context.Context, o store.Object) (*row, error) {
	if err := w.lockStored(ctx, o); err != nil {
		return nil, err
	}
	return w.row(ctx, o.Ref)
}

func (w *write) lockStored(ctx context.Context, objects ...store.Object) error {
	var s billing.Observation
	for _, o := range objects {
		s.Copies = append(s.Copies, billing.Copy{Ref: o.Ref, Facts: o.Facts})
	}
	return w.lockAll(ctx, []billing.Observation{s})
}

func (w *write) loaded(ref billing.Ref) *row {
	for _, r := range w.rows {
		if r.Ref == ref {
			return r
		}
	}
	return nil
}

// adopt takes a locked object into the write.
func (w *write) adopt(ctx context.Context, o store.Object) (*row, error) {
	r := &row{Object: o, stored: o}
	r.Reads.Rewind(w.tx.Now)
	w.rows = append(w.rows, r)
	if r.Frozen(w.tx.Now) {
		return r, w.thaw(ctx, r)
	}
	return r, nil
}

// adoptOfCustomer adopts those of a locked customer's objects that are wanted. The
// customer's lock covers them all.
func (w *write) adoptOfCustomer(ctx context.Context, id string, wanted func(*billing.Object) bool) error {
	objects, err := w.tx.ObjectsOfCustomer(ctx, w.connection, id)
	for i := 0; i < len(objects) && err == nil; i++ {
		if o := objects[i]; wanted(&o.Object) && w.loaded(o.Ref) == nil {
			_, err = w.adopt(ctx, o)
		}
	}
	return err
}

// learned reports whether the write changed what is believed about the object.
func (r *row) learned() bool { return !reflect.DeepEqual(r.Object.Object, r.stored.Object) }

// dirty reports whether the row needs storing. The time of the last read is no
// reason by itself, or every reconciliation would rewrite every row.
func (r *row) dirty() bool {
	now, before := r.Object, r.stored
	now.Reads.Last, before.Reads.Last = time.Time{}, time.Time{}
	return !reflect.DeepEqual(now, before)
}

// record adds a line to history.
func (w *write) record(r *row, e store.Entry) {
	e.Source, e.EventID, e.Actor, e.Reason = w.Source, w.EventID, w.Actor, w.Reason
	w.entries = append(w.entries, entry{Entry: e, row: r})
}

func (w *write) recorded(r *row) bool {
	return slices.ContainsFunc(w.entries, func(e entry) bool { return e.row == r })
}
