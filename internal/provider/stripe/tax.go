package stripe

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/provider"
)

// The values of a connection's tax key. Without one, the account's own defaults decide.
const (
	managedPayments = "managed_payments"
	automaticTax    = "automatic"
	noTax           = "none"

	firstManagedVersion = "2026-04-22.dahlia"
)

// taxation is who sees to a connection's sales tax.
type taxation struct {
	choice string
	// canManage is false for an API version from before Managed Payments.
	canManage bool
}

func newTaxation(choice, version string) (taxation, error) {
	t := taxation{strings.ToLower(choice), version >= firstManagedVersion}
	switch {
	case !slices.Contains([]string{"", managedPayments, automaticTax, noTax}, t.choice):
		return t, &provider.SettingError{Key: "tax", Message: `use "managed_payments", "automatic" or "none"`}
	case t.choice == managedPayments && !t.canManage:
		return t, &provider.SettingError{Key: "tax", Message: "Managed Payments needs API version " + firstManagedVersion + " or later; remove api_version"}
	}
	return t, nil
}

// addTo says "false" too, since an account may have either on by default.
func (t taxation) addTo(session url.Values) {
	if t.choice != "" && t.canManage {
		session.Set("managed_payments[enabled]", strconv.FormatBool(t.choice == managedPayments))
	}
	if t.choice == automaticTax || t.choice == noTax {
		session.Set("automatic_tax[enabled]", strconv.FormatBool(t.choice == automaticTax))
	}
	if t.choice == automaticTax && session.Has("customer") {
		// A customer from before may have no address, without which Stripe refuses the session.
		session.Set("customer_update[address]", "auto")
	}
}

// ofUncoded returns what follows for a product that has no tax code.
func (t taxation) ofUncoded() []provider.Finding {
	f := provider.Finding{Code: "tax_code_missing", Remedy: "Choose a tax code on the product's page in Stripe."}
	switch t.choice {
	case noTax:
		return nil
	case managedPayments:
		f.Problem, f.Cause = true, "has no tax code, so Managed Payments refuses its checkouts."
	case automaticTax:
		f.Cause = "has no tax code, so it is taxed by the account's preset one."
	default:
		f.Cause, f.Remedy = "has no tax code, so its checkouts fail if the account has Managed Payments on by default.", f.Remedy+` Or set the connection's tax key.`
	}
	return []provider.Finding{f}
}

// doubledReceipts looks at recent charges, since the API does not show whether Stripe
// mails receipts. A charge has a receipt number only once one was sent.
func (c *client) doubledReceipts(ctx context.Context) ([]provider.Finding, error) {
	doubled := provider.Finding{Code: "receipts_doubled", Cause: "With Managed Payments Stripe mails a receipt, and so does Paidup.", Remedy: "Set receipts = false."}
	switch {
	case !c.receipts:
		return nil, nil
	case c.tax.choice == managedPayments:
		doubled.Problem = true
		return []provider.Finding{doubled}, nil
	}
	var recent list[struct {
		Receipt string `json:"receipt_number"`
	}]
	err := c.api.Do(ctx, look("charges", url.Values{"limit": {"20"}}), provider.Into(&recent))
	for _, charge := range recent.Data {
		if charge.Receipt != "" {
			doubled.Cause, doubled.Remedy = "Stripe mailed a receipt for one of the latest charges, and Paidup mails them too.", "Set receipts = false, or turn off Stripe's customer emails for successful payments."
			return []provider.Finding{doubled}, nil
		}
	}
	return nil, err
}
