package provider

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// CheckPayments completes the read of a subscription that is past due with its last
// payment, since only that tells a new failure from an old one that was never mended.
// r lists its paid payments, newest first, and paidAt is zero for one that is no evidence.
func CheckPayments[T any](ctx context.Context, c *billing.Copy, page Pager, r Request, paidAt func(*T) time.Time) error {
	if c.State == nil || c.State.Status != billing.PastDue {
		return nil
	}
	r.Continues = true
	items, _, err := page(ctx, r, "")
	if CauseOf(err) == ScopeMissing {
		// The copy still counts, and alerts say what is lacking.
		return nil
	}
	if err != nil {
		return err
	}
	for _, item := range items {
		var payment T
		if err := Decode(item, &payment); err != nil {
			return malformedRow(r, err)
		}
		if at := paidAt(&payment); at.After(c.Facts.LastPaid) && writable(at) {
			c.Facts.LastPaid = at
		}
	}
	c.Facts.PaymentsChecked = c.State.PeriodStart
	return nil
}
