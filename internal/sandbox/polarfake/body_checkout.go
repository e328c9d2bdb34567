package polarfake

import (
	"cmp"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// checkoutBody holds a client secret and an IP address, as Polar's does, so that
// tests can show that neither leaks.
type checkoutBody struct {
	stamps
	counts
	pins
	PaymentProcessor         string                 `json:"payment_processor"`
	Status                   string                 `json:"status"`
	ClientSecret             string                 `json:"client_secret"`
	URL                      string                 `json:"url"`
	ExpiresAt                instant                `json:"expires_at"`
	SuccessURL               string                 `json:"success_url"`
	ReturnURL                *string                `json:"return_url"`
	EmbedOrigin              null                   `json:"embed_origin"`
	Amount                   int64                  `json:"amount"`
	DiscountAmount           int64                  `json:"discount_amount"`
	NetAmount                int64                  `json:"net_amount"`
	TaxAmount                int64                  `json:"tax_amount"`
	TaxBehavior              null                   `json:"tax_behavior"`
	TotalAmount              int64                  `json:"total_amount"`
	Currency                 string                 `json:"currency"`
	AllowTrial               bool                   `json:"allow_trial"`
	ActiveTrialInterval      null                   `json:"active_trial_interval"`
	ActiveTrialIntervalCount null                   `json:"active_trial_interval_count"`
	TrialInterval            null                   `json:"trial_interval"`
	TrialIntervalCount       null                   `json:"trial_interval_count"`
	TrialEnd                 instant                `json:"trial_end"`
	OrganizationID           string                 `json:"organization_id"`
	ProductID                string                 `json:"product_id"`
	ProductPriceID           string                 `json:"product_price_id,omitempty"`
	DiscountID               null                   `json:"discount_id"`
	AllowDiscountCodes       bool                   `json:"allow_discount_codes"`
	RequireBillingAddress    bool                   `json:"require_billing_address"`
	IsDiscountApplicable     bool                   `json:"is_discount_applicable"`
	IsFreeProductPrice       bool                   `json:"is_free_product_price"`
	IsPaymentRequired        bool                   `json:"is_payment_required"`
	IsPaymentSetupRequired   bool                   `json:"is_payment_setup_required"`
	IsPaymentFormRequired    bool                   `json:"is_payment_form_required"`
	CustomerID               *string                `json:"customer_id"`
	ExternalCustomerID       *string                `json:"external_customer_id"`
	IsBusinessCustomer       bool                   `json:"is_business_customer"`
	CustomerName             *string                `json:"customer_name"`
	CustomerEmail            *string                `json:"customer_email"`
	CustomerIPAddress        string                 `json:"customer_ip_address"`
	CustomerBillingName      null                   `json:"customer_billing_name"`
	CustomerBillingAddress   null                   `json:"customer_billing_address"`
	CustomerTaxID            null                   `json:"customer_tax_id"`
	CustomerMetadata         emptyObject            `json:"customer_metadata"`
	PaymentMethodType        null                   `json:"payment_method_type"`
	PaymentProcessorMetadata emptyObject            `json:"payment_processor_metadata"`
	BillingAddressFields     addressFields          `json:"billing_address_fields"`
	Metadata                 books.Metadata         `json:"metadata"`
	Products                 []productBody          `json:"products"`
	Product                  productBody            `json:"product"`
	ProductPrice             priceBody              `json:"product_price"`
	Prices                   map[string][]priceBody `json:"prices"`
	Discount                 null                   `json:"discount"`
	SubscriptionID           null                   `json:"subscription_id"` // stays null after a purchase
	AttachedCustomFields     emptyList              `json:"attached_custom_fields"`
}

// pins bound the quantity that the buyer may choose.
type pins struct {
	MinSeats *int64 `json:"min_seats,omitempty"`
	MaxSeats *int64 `json:"max_seats,omitempty"`
	MinUnits *int64 `json:"min_units,omitempty"`
	MaxUnits *int64 `json:"max_units,omitempty"`
}

type addressFields struct {
	Country    string `json:"country"`
	State      string `json:"state"`
	City       string `json:"city"`
	PostalCode string `json:"postal_code"`
	Line1      string `json:"line1"`
	Line2      string `json:"line2"`
}

func (v view) checkoutOf(c books.Checkout) checkoutBody {
	const off = "disabled"
	item := c.Items[0]
	p, net := v.productOf(item.Product), item.Net()
	body := checkoutBody{
		stamps: stampsOf(c.Record), counts: countsOf(item),
		PaymentProcessor: "stripe", Status: string(c.StatusAt(v.Now)), OrganizationID: organizationID,
		ClientSecret: clientSecret(c.Record), URL: c.URL, SuccessURL: cmp.Or(c.SuccessURL, c.URL+"/confirmation"), ReturnURL: books.OrNull(c.ReturnURL),
		ExpiresAt: instant(c.ExpiresAt), CustomerEmail: books.OrNull(c.Email), pins: pins{MinSeats: books.OrNull(c.Least), MaxSeats: books.OrNull(c.Most)},
		Amount: net, NetAmount: net, TaxAmount: item.Tax(), TotalAmount: net + item.Tax(), Currency: c.Currency,
		AllowTrial: true, IsFreeProductPrice: net == 0,
		IsPaymentRequired: net > 0 && c.Trial == 0, IsPaymentSetupRequired: net > 0 && p.IsRecurring, IsPaymentFormRequired: net > 0,
		ExternalCustomerID: books.OrNull(c.ExternalID), CustomerIPAddress: "192.0.2.1", Metadata: c.Metadata,
		BillingAddressFields: addressFields{"required", off, off, off, off, off},
		ProductID:            p.ID, Product: p, Products: []productBody{p},
		ProductPrice: p.Prices[0], Prices: map[string][]priceBody{p.ID: p.Prices},
	}
	if c.Trial > 0 {
		body.TrialEnd = instant(c.Created.Add(c.Trial))
	}
	if v.old() {
		body.ProductPriceID = p.Prices[0].ID
	}
	if item.Pricing == books.PerUnit {
		body.pins = pins{MinUnits: body.MinSeats, MaxUnits: body.MaxSeats}
	}
	if buyer, ok := books.ByID(v.Customers, c.Customer); ok {
		body.CustomerID, body.CustomerName, body.CustomerEmail = &buyer.ID, books.OrNull(buyer.Name), &buyer.Email
	}
	return body
}
