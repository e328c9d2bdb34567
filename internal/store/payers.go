package store

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

const payerColumns = `status, charges, first_paying_at, churned_at`

func payerFields(p *entitlement.Payer) []any {
	return []any{orZero(&p.Status), jsonOf(&p.Charges), timeOf(&p.FirstPaying), timeOf(&p.Churned)}
}

// jsonList stores a list, and an empty one as NULL.
func jsonList[T any](list []T) (any, error) {
	if len(list) == 0 {
		return nil, nil
	}
	text, err := json.Marshal(list)
	return string(text), err
}

// PayerFilter picks subjects. A zero field picks all.
type PayerFilter struct {
	Plan     string
	Statuses []entitlement.Status
	// NewSince and ChurnedSince pick those who first paid, or stopped, at that moment or later.
	NewSince, ChurnedSince time.Time
	// After is the subject to continue after.
	After string
}

// ListedPayer is a subject with its plans, and how it pays.
type ListedPayer struct {
	Subject string
	Held    struct{ Plans []string }
	entitlement.Payer
}

// Payers returns subjects in the order of their ids' bytes.
func (q Queries) Payers(ctx context.Context, f PayerFilter, atMost int) ([]ListedPayer, error) {
	where, args := `subject > $2`, []any{atMost, f.After}
	arg := func(v any) string {
		args = append(args, v)
		return "$" + strconv.Itoa(len(args))
	}
	if f.Plan != "" {
		// The databases share no other exact search in a text. A plan's name needs no escape in JSON.
		where += ` AND replace(plans, ` + arg(`"`+f.Plan+`"`) + `, '') <> plans`
	}
	if len(f.Statuses) > 0 {
		where += ` AND status IN (` + arg(string(f.Statuses[0]))
		for _, s := range f.Statuses[1:] {
			where += `, ` + arg(string(s))
		}
		where += `)`
	}
	if !f.NewSince.IsZero() {
		where += ` AND first_paying_at >= ` + arg(micros(f.NewSince))
	}
	if !f.ChurnedSince.IsZero() {
		where += ` AND churned_at >= ` + arg(micros(f.ChurnedSince))
	}
	return many(ctx, q, func(p *ListedPayer) []any { return append(payerFields(&p.Payer), &p.Subject, jsonOf(&p.Held)) },
		`SELECT `+payerColumns+`, subject, entitlements FROM subjects WHERE `+where+` ORDER BY subject LIMIT $1`, args...)
}
