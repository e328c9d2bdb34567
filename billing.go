package paidup

import (
	"context"
	"time"
)

// Billing is what a subject's billing page shows. Its JSON is that of the HTTP API.
// Amounts are in minor units, and currencies are ISO 4217 codes in lower case.
type Billing struct {
	Subject string `json:"subject"`
	// Subscriptions start with those that have not ended, and then go by the newest.
	Subscriptions []Subscription `json:"subscriptions"`
	// OneTimePurchases are the newest 100.
	OneTimePurchases []OneTimePurchase `json:"one_time_purchases"`
	// Trial is nil where none runs. Of several, it is the first to end.
	Trial           *RunningTrial `json:"trial"`
	TrialsAvailable []PlanTrial   `json:"trials_available"`
	Payments        PaymentPage   `json:"payments"`
}

// Bought is what a purchase is for.
type Bought struct {
	// Purchase is the ID of the [Purchase].
	Purchase   string `json:"purchase"`
	Connection string `json:"connection"`
	// Plan, Offer and Quantity are those of the first of Items. Without one, Plan and Offer are nil.
	Plan     *string `json:"plan"`
	Offer    *string `json:"offer"`
	Quantity int64   `json:"quantity"`
	// Items are all that has a plan, add-ons last.
	Items []BoughtItem `json:"items"`
	// Access is whether it gives access now.
	Access bool `json:"access"`
	// Test and Shared are as in [Purchase].
	Test   bool `json:"test,omitempty"`
	Shared bool `json:"shared,omitempty"`
	// AccessEndsAt is when access would end if nobody did anything, grace included, or
	// when it ended. It is nil where no end is set.
	AccessEndsAt *time.Time `json:"access_ends_at"`
}

// BoughtItem is one plan in a purchase.
type BoughtItem struct {
	Plan     string `json:"plan"`
	Offer    string `json:"offer"`
	Quantity int64  `json:"quantity"`
}

// Subscription is a subscription as its buyer sees it. What the provider does not tell is nil.
type Subscription struct {
	Bought
	Status PurchaseStatus `json:"status"`
	// Amount is what one period costs: after discounts, and without usage or any tax that is added on top.
	Amount   *int64  `json:"amount"`
	Currency *string `json:"currency"`
	// Interval is "day", "week", "month" or "year". IntervalCount of them make a period.
	Interval      *string    `json:"interval"`
	IntervalCount int        `json:"interval_count,omitempty"`
	PeriodStart   *time.Time `json:"period_start"`
	PeriodEnd     *time.Time `json:"period_end"`
	// CancelAtPeriodEnd is whether it has been cancelled, and will not renew again.
	CancelAtPeriodEnd bool `json:"cancel_at_period_end"`
	// Provider is where it was bought and is managed, such as "polar" or "appstore".
	Provider string `json:"provider"`
	// ManageURL is the app store's page where the buyer changes or cancels it. It is nil on the web, which has [Paidup.Portal].
	ManageURL *string `json:"manage_url"`
}

// OneTimePurchase is a one-time purchase as its buyer sees it.
type OneTimePurchase struct {
	Bought
	Status   PaymentStatus `json:"status"`
	BoughtAt time.Time     `json:"bought_at"`
}

// PaymentStatus is "paid", "partially_refunded", "refunded" or "charged_back".
type PaymentStatus string

// PaymentPage is one page of a subject's payments, newest first.
type PaymentPage struct {
	Items []Payment `json:"items"`
	// NextCursor continues the list, and is nil on the last page.
	NextCursor *string `json:"next_cursor"`
}

// Payment is money that a buyer paid once.
type Payment struct {
	_ [0]func()

	ID string `json:"id"`
	// Purchase is the ID of the subscription or the one-time purchase that it paid for.
	Purchase   string    `json:"purchase"`
	Connection string    `json:"connection"`
	PaidAt     time.Time `json:"paid_at"`
	// Amount is what was charged, tax included.
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	Tax      int64  `json:"tax"`
	// Description is the provider's words for what was paid for, or else the name of the purchase's plan.
	Description    string        `json:"description"`
	Status         PaymentStatus `json:"status"`
	AmountRefunded int64         `json:"amount_refunded"`
}

// Page chooses a page of a list. The zero Page is the first 50, unless the call says otherwise.
type Page struct {
	// Cursor is the NextCursor of the page before.
	Cursor string
	// Limit is at most 500.
	Limit int
}

// Billing returns a subject's subscriptions, purchases and trials, and one page of its
// payments. It reads the database and asks no provider.
func (p *Paidup) Billing(ctx context.Context, subject string, payments Page) (Billing, error) {
	return publicOf[Billing](p.app.Storefront.Billing(ctx, subject, payments.Cursor, payments.Limit))
}

// InvoiceURL asks the provider for a link to the invoice of one of a subject's payments.
// The link opens for whoever has it, and may expire within minutes: send the buyer there
// at once, and do not store it. For another subject's payment, [ErrorCode] gives "unknown_payment".
func (p *Paidup) InvoiceURL(ctx context.Context, subject, paymentID string) (string, error) {
	invoice, err := p.app.Shop.Invoice(ctx, subject, paymentID)
	return invoice.URL, err
}
