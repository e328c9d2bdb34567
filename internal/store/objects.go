package store

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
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

// SaveObject stores an object, and sets its ID if it is new.
func (tx *Tx) SaveObject(ctx context.Context, o *Object) error {
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	// A payment's checkout is found by its subscription.
	checkout := o.Facts.CheckoutID
	if o.Revision == 0 {
		checkout = ""
	}
	values := []any{
		null(o.Facts.CustomerID), null(o.Subject), null(string(o.Attribution)), null(o.Revision), micros(o.ReadAt), string(data),
		null(o.Facts.ImportedFrom), null(checkout),
	}
	if o.ID != 0 {
		return tx.exec(ctx, `
			UPDATE objects SET customer_id = $1, subject = $2, attribution = $3, revision = $4, read_at = $5, data = $6,
				imported_from = $7, checkout_id = $8
			WHERE id = $9`, append(values, o.ID)...)
	}
	o.ID, err = tx.writer.insert(ctx, `
		INSERT INTO objects (customer_id, subject, attribution, revision, read_at, data, imported_from, checkout_id, connection, kind, provider_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
		append(values, o.Connection, string(o.Kind), o.Ref.ID)...)
	return err
}

// OutdateImports puts the subscriptions imported from one of a connection's behind
// every revision, so that the sweep judges them again.
func (tx *Tx) OutdateImports(ctx context.Context, connection, providerID string) error {
	n, err := tx.count(ctx, `UPDATE objects SET revision = 0 WHERE imported_from = $1 AND connection <> $2`, providerID, connection)
	tx.news = tx.news || n > 0
	return err
}

// ObjectsOfSubject returns what a subject owns, oldest first.
func (q Queries) ObjectsOfSubject(ctx context.Context, subject string) ([]Object, error) {
	return many(ctx, q, objectFields, selectObjects+`WHERE subject = $1 ORDER BY id`, subject)
}

// OtherObjectsOfSubject is ObjectsOfSubject without those that the caller has in hand,
// which need not be decoded.
func (q Queries) OtherObjectsOfSubject(ctx context.Context, subject string, known func(id int64) bool) ([]Object, error) {
	all, err := many(ctx, q, func(o *Object) []any {
		into := objectFields(o)
		into[len(into)-1] = scanner(func(data any) error {
			if known(o.ID) {
				return nil
			}
			return jsonOf(o).Scan(data)
		})
		return into
	}, selectObjects+`WHERE subject = $1`, subject)
	return slices.DeleteFunc(all, func(o Object) bool { return known(o.ID) }), err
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

// AllObjects walks a connection's objects, oldest first, a page at a time.
func (q Queries) AllObjects(ctx context.Context, connection string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for after := int64(0); ; {
			page, err := many(ctx, q, objectFields,
				selectObjects+`WHERE connection || '' = $1 AND id > $2 ORDER BY id LIMIT 1000`, connection, after)
			if err != nil {
				yield(Object{}, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
			for _, o := range page {
				if !yield(o, nil) {
					return
				}
				after = o.ID
			}
		}
	}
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
