package store

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Customer is a provider's customer as stored.
type Customer struct {
	Connection string
	billing.Customer
	// ErasedAt is set once the customer's details were erased; none are kept again.
	ErasedAt time.Time
	// Stored is false for a customer who has no row yet.
	Stored bool
}

const selectCustomers = `
	SELECT connection, provider_id, external_id, external_id_version, version, name, email, erased_at FROM customers `

func customerFields(c *Customer) []any {
	return []any{
		&c.Connection, &c.ID, orZero(&c.ExternalID.Subject), timeOf(&c.ExternalID.Version), timeOf(&c.Version),
		orZero(&c.Name), orZero(&c.Email), timeOf(&c.ErasedAt),
	}
}

// Customer returns a stored customer, or a blank one where none is.
func (q Queries) Customer(ctx context.Context, connection, id string) (Customer, error) {
	c, err := optional(ctx, q, customerFields, selectCustomers+`WHERE connection = $1 AND provider_id = $2`, connection, id)
	c.Stored = c.ID != ""
	c.Connection, c.ID = connection, id
	return c, err
}

// SaveCustomer stores a customer, without name or email once erased.
func (tx *Tx) SaveCustomer(ctx context.Context, c Customer) error {
	if !c.ErasedAt.IsZero() {
		c.Name, c.Email = "", ""
	}
	return tx.exec(ctx, `
		INSERT INTO customers (connection, provider_id, external_id, external_id_version, version, name, email, erased_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (connection, provider_id) DO UPDATE
		SET external_id = $3, external_id_version = $4, version = $5, name = $6, email = $7, erased_at = $8`,
		c.Connection, c.ID, null(c.ExternalID.Subject), micros(c.ExternalID.Version), micros(c.Version),
		prose(c.Name), prose(c.Email), micros(c.ErasedAt))
}

// CustomersOfSubject returns the customers who made a subject's purchases, or
// whose external id it is.
func (q Queries) CustomersOfSubject(ctx context.Context, subject string) ([]Customer, error) {
	return many(ctx, q, customerFields, selectCustomers+`WHERE external_id = $1 UNION `+selectCustomers+`
		WHERE (connection, provider_id) IN (SELECT connection, customer_id FROM objects WHERE subject = $1)
		ORDER BY 1, 2`, subject)
}

// CustomersByEmail returns the customers who have an address, in any letter case.
//
// The index folds only ASCII. For any other address it gives those that start alike
// and leave ASCII at the same place, which are then compared here.
func (q Queries) CustomersByEmail(ctx context.Context, email string, atMost int) ([]Customer, error) {
	first, last := email, email
	if i := strings.IndexFunc(email, func(r rune) bool { return r > unicode.MaxASCII }); i >= 0 {
		first, last = email[:i]+"\u0080", email[:i]+string(unicode.MaxRune)
	}
	found, err := many(ctx, q, customerFields,
		selectCustomers+`WHERE lower(substr(email, 1, 320)) BETWEEN $1 AND $2 AND email IS NOT NULL`, strings.ToLower(first), strings.ToLower(last))
	found = slices.DeleteFunc(found, func(c Customer) bool { return !strings.EqualFold(c.Email, email) })
	return found[:min(len(found), atMost)], err
}
