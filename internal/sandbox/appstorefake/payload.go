package appstorefake

// Notification is a signedPayload before it is signed. Times here are Unix milliseconds.
type Notification struct {
	Type       string `json:"notificationType"`
	Subtype    string `json:"subtype,omitempty"`
	UUID       string `json:"notificationUUID"`
	Data       Data   `json:"data,omitzero"`
	AppData    Data   `json:"appData,omitzero"`
	Summary    Data   `json:"summary,omitzero"`
	Version    string `json:"version"`
	SignedDate int64  `json:"signedDate"`

	// These go into Data when they are signed.
	Transaction *Transaction `json:"-"`
	Renewal     *Renewal     `json:"-"`
}

// Data says which app a notification is for, and holds its purchase.
type Data struct {
	AppAppleID        int64  `json:"appAppleId,omitempty"`
	BundleID          string `json:"bundleId"`
	Environment       string `json:"environment"`
	SignedTransaction string `json:"signedTransactionInfo,omitempty"`
	SignedRenewal     string `json:"signedRenewalInfo,omitempty"`
	Status            int    `json:"status,omitempty"`
}

// The statuses of a subscription.
const (
	Active = iota + 1
	Expired
	BillingRetry
	Grace
	Revoked
)

// Transaction is one payment. Its Price is in thousandths.
type Transaction struct {
	ID                   string `json:"transactionId"`
	OriginalID           string `json:"originalTransactionId"`
	BundleID             string `json:"bundleId"`
	ProductID            string `json:"productId"`
	Group                string `json:"subscriptionGroupIdentifier,omitempty"`
	PurchaseDate         int64  `json:"purchaseDate"`
	OriginalPurchaseDate int64  `json:"originalPurchaseDate"`
	ExpiresDate          int64  `json:"expiresDate,omitempty"`
	Quantity             int64  `json:"quantity"`
	Type                 string `json:"type"`
	AppAccountToken      string `json:"appAccountToken,omitempty"`
	Ownership            string `json:"inAppOwnershipType"`
	SignedDate           int64  `json:"signedDate"`
	RevocationDate       int64  `json:"revocationDate,omitempty"`
	RevocationType       string `json:"revocationType,omitempty"`
	RevocationPercentage int    `json:"revocationPercentage,omitempty"`
	IsUpgraded           bool   `json:"isUpgraded,omitempty"`
	OfferType            int    `json:"offerType,omitempty"`
	OfferDiscountType    string `json:"offerDiscountType,omitempty"`
	Environment          string `json:"environment"`
	Reason               string `json:"transactionReason"`
	Storefront           string `json:"storefront"`
	Price                int64  `json:"price"`
	Currency             string `json:"currency"`
	AppTransactionID     string `json:"appTransactionId"`
}

// Renewal is what a subscription will do next.
type Renewal struct {
	OriginalID             string `json:"originalTransactionId"`
	ProductID              string `json:"productId"`
	AutoRenewProductID     string `json:"autoRenewProductId"`
	AutoRenewStatus        int    `json:"autoRenewStatus"`
	ExpirationIntent       int    `json:"expirationIntent,omitempty"`
	InBillingRetry         bool   `json:"isInBillingRetryPeriod"`
	GracePeriodExpiresDate int64  `json:"gracePeriodExpiresDate,omitempty"`
	RenewalDate            int64  `json:"renewalDate"`
	RenewalPrice           int64  `json:"renewalPrice,omitempty"`
	Currency               string `json:"currency,omitempty"`
	AppAccountToken        string `json:"appAccountToken,omitempty"`
	SignedDate             int64  `json:"signedDate"`
	Environment            string `json:"environment"`
}
