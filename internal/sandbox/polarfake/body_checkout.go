package polarfake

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
	OrganizationID           id                     `json:"organization_id"`
	ProductID                string                 `json:"product_id"`
	ProductPriceID           id                     `json:"product_price_id,omitzero"`
	DiscountID               null                   `json:"discount_id"`
	AllowDiscountCodes       bool                   `json:"allow_discount_codes"`
	RequireBillingAddress    bool                   `json:"require_billing_address"`
	IsDiscountApplicable     bool                   `json:"is_discount_applicable"`
	IsFreeProductPrice       bool                   `json:"is_free_product_price"`
	IsPaymentRequired        bool                   `json:"is_payment_required"`
	IsPaymentSetupRequired   bool                   `json:"is_payment_setup_required"`
	IsPaymentFormRequired    bool                   `json:"is_payment_form_required"`
	CustomerID               id                     `json:"customer_id"`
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
	Metadata                 Metadata               `json:"metadata"`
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
	MinSeats *int `json:"min_seats,omitempty"`
	MaxSeats *int `json:"max_seats,omitempty"`
	MinUnits *int `json:"min_units,omitempty"`
	MaxUnits *int `json:"max_units,omitempty"`
}

type addressFields struct {
	Country    string `json:"country"`
	State      string `json:"state"`
	City       string `json:"city"`
	PostalCode string `json:"postal_code"`
	Line1      string `json:"line1"`
	Line2      string `json:"line2"`
}

func (f *Fake) checkoutBody(c *checkout, at instant) checkoutBody {
	const off = "disabled"
	p, net := f.productBody(c.product), c.product.price(c.quantity)
	body := checkoutBody{
		stamps: c.stamps(), counts: c.product.counts(c.quantity),
		PaymentProcessor: "stripe", Status: c.statusAt(at), OrganizationID: f.organizationID,
		ClientSecret: c.secret(), URL: f.checkoutURL(c), SuccessURL: f.successURL(c), ReturnURL: orNull(c.returnURL), ExpiresAt: c.expiresAt,
		CustomerEmail: orNull(c.email), pins: pins{MinSeats: orNull(c.least), MaxSeats: orNull(c.most)},
		Amount: net, NetAmount: net, TaxAmount: f.tax(net), TotalAmount: net + f.tax(net), Currency: c.product.Currency,
		AllowTrial: true, TrialEnd: c.trialEnd, IsFreeProductPrice: net == 0,
		IsPaymentRequired: net > 0 && c.trialEnd == 0, IsPaymentSetupRequired: net > 0 && p.IsRecurring, IsPaymentFormRequired: net > 0,
		ExternalCustomerID: orNull(c.externalCustomerID), CustomerIPAddress: "192.0.2.1", Metadata: c.metadata,
		BillingAddressFields: addressFields{"required", off, off, off, off, off},
		ProductID:            p.ID, Product: p, Products: []productBody{p},
		ProductPrice: p.Prices[0], Prices: map[string][]priceBody{p.ID: p.Prices},
	}
	if f.oldShapes {
		body.ProductPriceID = c.product.priceID
	}
	if c.product.Pricing == PerUnit {
		body.pins = pins{MinUnits: orNull(c.least), MaxUnits: orNull(c.most)}
	}
	if buyer := c.customer; buyer != nil {
		body.CustomerID, body.CustomerName, body.CustomerEmail = buyer.id, orNull(buyer.name), new(buyer.address())
	}
	return body
}
