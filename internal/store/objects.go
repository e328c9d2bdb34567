package store

import (
	"context"
	"encoding/json"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// Object is a provider's object as stored, with its owner and its reads.
type Object struct {
	ID         int64  `json:"-"`
	Connection string `json:"-"`
	billing.Object
	Reads billing.Reads `json:"reads,omitzero"`
	// Alerts holds a digest of each of the object's alerts by code, so that the
	// usual write, which changes none, need not look them up.
	Alerts map[string]string `json:"alerts,omitempty"`
	// Receipted likewise marks an order whose receipt has been queued.
	Receipted bool `json:"receipted,omitempty"`
	// KeyMailed marks a purchase whose licence key's mail has been queued.
	KeyMailed bool `json:"key_mailed,omitempty"`
	// Keyed marks a purchase that has had a licence key.
	Keyed bool `json:"keyed,omitempty"`
	// RefundedOrders names a subscription's payments whose alerts depend on it, so that
	// its end need not search for them.
	RefundedOrders []string `json:"refunded_orders,omitempty"`

	// Subject owns a purchase, for the reason in Attribution.
	Subject     string              `json:"-"`
	Attribution billing.Attribution `json:"-"`
	// Revision last judged the object. It is zero where no catalog can matter.
	Revision int64 `json:"-"`
	// ReadAt is when the provider is next asked, or zero.
	ReadAt time.Time `json:"-"`
}

const selectObjects = `SELECT id, connection, kind, provider_id, subject, attribution, revision, read_at, data FROM objects `

func objectFields(o *Object) []any {
	return []any{
		&o.ID, &o.Connection, &o.Kind, &o.Ref.ID, orZero(&o.Subject), orZero(&o.Attribution),
		orZero(&o.Revision), timeOf(&o.ReadAt), jsonOf(o),
	}
}

// Object returns a stored object, or a blank one with no ID where none is.
func (q Queries) Object(ctx context.Context, connection string, ref billing.Ref) (Object, error) {
	o, err := optional(ctx, q, objectFields, selectObjects+`WHERE provider_id = $1 AND connection = $2 AND kind = $3`,
		ref.ID, connection, string(ref.Kind))
	o.Connection, o.Ref = connection, ref
	return o, err
}

// ObjectByID returns an object by Paidup's id for it.
func (q Queries) ObjectByID(ctx context.Context, id int64) (Object, error) {
	return one(ctx, q, objectFields, selectObjects+`WHERE id = $1`, id)
}

// ObjectsByProviderID returns the objects of any connection and kind with an id.
func (q Queries) ObjectsByProviderID(ctx context.Context, providerID string) ([]Object, error) {
	return many(ctx, q, objectFields, selectObjects+`WHERE provider_id = $1 ORDER BY id`, providerID)
}

// ObjectsOfCheckout returns the purchases that a provider's checkout made.
func (q Queries) ObjectsOfCheckout(ctx context.Context, checkoutID string) ([]Object, error) {
	return many(ctx, q, objectFields, selectObjects+`WHERE checkout_id = $1 ORDER BY id`, checkoutID)
}

// objectKeys are the columns beside an object's data that can change, and keys are their values.
var objectKeys = []string{"customer_id", "subject", "attribution", "revision", "read_at", "imported_from", "checkout_id", "paid_at", "paid_for", "unknown_token"}

func (o *Object) keys() []any {
	// A payment's checkout is found by its subscription.
	checkout := o.Facts.CheckoutID
	if o.Revision == 0 {
		checkout = ""
	}
	token := o.Facts.StoreToken.Value
	if o.Minted != "" {
		token = ""
	}
	paidAt, paidFor := o.paymentKeys()
	return []any{
		null(o.Facts.CustomerID), null(o.Subject), null(string(o.Attribution)), null(o.Revision), micros(o.ReadAt),
		null(o.Facts.Origin()), null(checkout), paidAt, paidFor, null(token),
	}
}

// SaveObject stores an object that was loaded as was, and sets its ID if it is new.
func (tx *Tx) SaveObject(ctx context.Context, o, was *Object) error {
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	if o.ID == 0 {
		o.ID, err = tx.writer.insert(ctx, `
			INSERT INTO objects (customer_id, subject, attribution, revision, read_at, imported_from, checkout_id, paid_at, paid_for, unknown_token,
				data, connection, kind, provider_id)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
			append(o.keys(), string(data), o.Connection, string(o.Kind), o.Ref.ID)...)
		return err
	}
	// SQLite writes the index of every column that is set, even to the value that it has.
	set, values, before := "data = $2", []any{o.ID, string(data)}, was.keys()
	for i, value := range o.keys() {
		// A row from an earlier release lacks paid_for, and IndexPayments passes over one that has paid_at.
		if value != before[i] || objectKeys[i] == "paid_for" && strings.Contains(set, "paid_at") {
			values = append(values, value)
			set += ", " + objectKeys[i] + " = $" + strconv.Itoa(len(values))
		}
	}
	return tx.exec(ctx, `UPDATE objects SET `+set+` WHERE id = $1`, values...)
}

// OutdateImports puts the subscriptions that continue another behind
// every revision, so that the sweep judges them again.
func (tx *Tx) OutdateImports(ctx context.Context, providerID string) error {
	n, err := tx.count(ctx, `UPDATE objects SET revision = 0 WHERE imported_from = $1`, providerID)
	tx.news = tx.news || n > 0
	return err
}

// ObjectsOfSubject returns what a subject owns, oldest first.
func (q Queries) ObjectsOfSubject(ctx context.Context, subject string) ([]Object, error) {
	return many(ctx, q, objectFields, selectObjects+`WHERE subject = $1 ORDER BY id`, subject)
}

// ObjectsOfCustomer returns everything that names a customer, oldest first.
func (q Queries) ObjectsOfCustomer(ctx context.Context, connection, customerID string) ([]Object, error) {
	// The concatenation keeps SQLite from choosing an index on the connection.
	return many(ctx, q, objectFields, selectObjects+`WHERE customer_id = $1 AND connection || '' = $2 ORDER BY id`,
		customerID, connection)
}

// HasPurchases reports whether a connection has objects, or events that may yet
// become some.
func (q Queries) HasPurchases(ctx context.Context, connection string) (bool, error) {
	return one(ctx, q, value[bool], `
		SELECT EXISTS (SELECT 1 FROM objects WHERE connection = $1)
			OR EXISTS (SELECT 1 FROM events WHERE connection = $1 AND state <> 'ignored')`, connection)
}

// ObjectsAfter returns a page of a connection's objects, oldest first.
func (q Queries) ObjectsAfter(ctx context.Context, connection string, after int64, atMost int) ([]Object, error) {
	return many(ctx, q, objectFields, selectObjects+`WHERE connection || '' = $1 AND id > $2 ORDER BY id LIMIT $3`, connection, after, atMost)
}

// AllObjects walks a connection's objects, oldest first, a page at a time.
func (q Queries) AllObjects(ctx context.Context, connection string) iter.Seq2[Object, error] {
	return walk(func(last Object) ([]Object, error) { return q.ObjectsAfter(ctx, connection, last.ID, 1000) })
}

// ObjectsToRead returns the objects whose read is due, longest overdue first.
func (q Queries) ObjectsToRead(ctx context.Context, connection string, now time.Time, atMost int) ([]Object, error) {
	return many(ctx, q, objectFields, selectObjects+`WHERE connection = $1 AND read_at <= $2 ORDER BY read_at LIMIT $3`,
		connection, micros(now), atMost)
}

// ObjectsBehind returns objects last judged by an older revision than the newest.
func (q Queries) ObjectsBehind(ctx context.Context, atMost int) ([]Object, error) {
	return many(ctx, q, objectFields,
		selectObjects+`WHERE revision < (SELECT max(id) FROM revisions) ORDER BY revision LIMIT $1`, atMost)
}

// Purchase returns an object as the catalog takes it.
func (o *Object) Purchase() entitlement.Purchase {
	return entitlement.Purchase{Connection: o.Connection, Object: &o.Object, ID: o.ID}
}

// Purchases is Purchase for each.
func Purchases(objects []Object) []entitlement.Purchase {
	purchases := make([]entitlement.Purchase, len(objects))
	for i := range objects {
		purchases[i] = objects[i].Purchase()
	}
	return purchases
}
