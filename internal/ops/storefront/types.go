package storefront

import (
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/grant"
)

// Billing is what a subject's billing page shows.
type Billing struct {
	Subject          string            `json:"subject"`
	Subscriptions    []Subscription    `json:"subscriptions" nullable:"false" doc:"Those that have not ended come first, then the newest. One that was never paid for is left out."`
	OneTimePurchases []OneTimePurchase `json:"one_time_purchases" nullable:"false" doc:"The newest 100 one-time purchases."`
	Trial            *grant.Trial      `json:"trial" doc:"The running trial that needs no card, or null. Of several, it is the first to end."`
	TrialsAvailable  []PlanTrial       `json:"trials_available" nullable:"false" doc:"The trials that the subject can still start."`
	Payments         ids.Page[Payment] `json:"payments" doc:"Newest first."`
}

// Bought is what a purchase is for. Its plan, offer and quantity are those of its main item.
type Bought struct {
	Purchase   string       `json:"purchase" doc:"The purchase's id."`
	Connection string       `json:"connection"`
	Plan       *string      `json:"plan" doc:"Null where no plan names the product."`
	Offer      *string      `json:"offer"`
	Quantity   int64        `json:"quantity"`
	Items      []BoughtItem `json:"items" nullable:"false" doc:"All that has a plan, add-ons last."`
	Access     bool         `json:"access" doc:"Whether it gives access now."`
	Test       bool         `json:"test,omitempty" doc:"Marks an app store's test purchase on a live connection."`
	Shared     bool         `json:"shared,omitempty" doc:"Marks one that a family member pays for."`
	// AccessEndsAt is ledger.Purchase's EndsAt.
	AccessEndsAt *time.Time `json:"access_ends_at" doc:"When access would end if nobody did anything, grace included, or when it ended. Null where no end is set."`
}

// BoughtItem is one plan in a purchase.
type BoughtItem struct {
	Plan     string `json:"plan"`
	Offer    string `json:"offer"`
	Quantity int64  `json:"quantity"`
}

// Subscription is a subscription as its buyer sees it.
type Subscription struct {
	Bought
	Status            billing.Status `json:"status" doc:"trialing, active, past_due, paused or ended."`
	Amount            *int64         `json:"amount" doc:"What one period costs, in minor units: after discounts, and without usage or any tax that is added on top. Null where the provider does not tell."`
	Currency          *string        `json:"currency" doc:"An ISO 4217 code in lower case."`
	Interval          *string        `json:"interval" doc:"day, week, month or year."`
	IntervalCount     int            `json:"interval_count,omitempty"`
	PeriodStart       *time.Time     `json:"period_start"`
	PeriodEnd         *time.Time     `json:"period_end"`
	CancelAtPeriodEnd bool           `json:"cancel_at_period_end" doc:"Whether it has been cancelled, and will not renew again."`
	Provider          string         `json:"provider" doc:"Where it was bought and is managed, such as polar or appstore."`
	ManageURL         *string        `json:"manage_url" doc:"The app store's page where the buyer changes or cancels it. Null for one bought on the web, which has the portal."`
}

// OneTimePurchase is a one-time purchase as its buyer sees it.
type OneTimePurchase struct {
	Bought
	Status   string    `json:"status" doc:"paid, partially_refunded, refunded or charged_back."`
	BoughtAt time.Time `json:"bought_at"`
}

// Payment is money that a buyer paid once.
type Payment struct {
	ID             string    `json:"id"`
	Purchase       string    `json:"purchase" doc:"The id of the subscription or the one-time purchase that it paid for."`
	Connection     string    `json:"connection"`
	PaidAt         time.Time `json:"paid_at"`
	Amount         int64     `json:"amount" doc:"What was charged, in minor units, tax included."`
	Currency       string    `json:"currency"`
	Tax            int64     `json:"tax"`
	Description    string    `json:"description" doc:"The provider's words for what was paid for, or else the name of the purchase's plan."`
	Status         string    `json:"status" doc:"paid, partially_refunded, refunded or charged_back."`
	AmountRefunded int64     `json:"amount_refunded"`
}
