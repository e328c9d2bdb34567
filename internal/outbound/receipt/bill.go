package receipt

import (
	"reflect"
	"strings"
	"time"
	"unicode"

	"github.com/paidup-dev/paidup/internal/core/pricing"
)

// Bill is what is known of one payment.
type Bill struct {
	// Name, the buyer's, and Product may be empty.
	Seller, Name, Email, PaymentID, Product string
	// Quantity is 0 where the product has no seats or units.
	Quantity int64
	// Amount is what was paid: the bill, Tax included, less Credit. A negative Credit
	// is an earlier debt. All are in minor units, as the provider sends them.
	Amount, Tax, Credit int64
	// Currency is an ISO 4217 code in either case.
	Currency string
	PaidAt   time.Time
}

// samples take both sides of a template's usual conditions.
var samples = []Bill{
	{Seller: "Acme", Name: "Ada", Email: "ada@example.com", PaymentID: "ord_123", Product: "Team", Quantity: 3, Amount: 1200, Tax: 200, Credit: 600, Currency: "usd", PaidAt: sampleTime},
	{Seller: "Acme", Email: "ada@example.com", PaymentID: "ord_123", Product: "Pro", Quantity: 1, Amount: 900, Credit: -40, Currency: "eur", PaidAt: sampleTime},
	{Seller: "Acme", Email: "ada@example.com", PaymentID: "ord_123", Amount: 500, Currency: "jpy", PaidAt: sampleTime},
}

var sampleTime = time.Date(2027, time.March, 5, 12, 0, 0, 0, time.UTC)

// fields is what a template sees. Sellers' templates depend on these names.
type fields struct {
	Seller, Name, Email, PaymentID, Product string
	Quantity                                int64
	// Tax, Credit and Arrears are empty where there is none, so that a template can ask.
	Total, Tax, Subtotal string
	Credit, Arrears      string
	Currency             string
	Date                 string
	PaidAt               time.Time
}

func (r Bill) fields() fields {
	code := strings.ToUpper(oneLine(r.Currency))
	if r.Tax > r.Amount+r.Credit {
		// The first release queued receipts without their credit, so the bill is not known.
		r.Tax, r.Credit = 0, 0
	}
	f := fields{
		Seller: oneLine(r.Seller), Name: oneLine(r.Name), Email: oneLine(r.Email),
		PaymentID: oneLine(r.PaymentID), Product: oneLine(r.Product), Quantity: r.Quantity,
		Total: pricing.Format(r.Amount, code), Subtotal: pricing.Format(r.Amount+r.Credit-r.Tax, code), Currency: code,
		Date: r.PaidAt.UTC().Format("2 January 2006"), PaidAt: r.PaidAt.UTC(),
	}
	if r.Tax != 0 {
		f.Tax = pricing.Format(r.Tax, code)
	}
	if r.Credit > 0 {
		f.Credit = pricing.Format(r.Credit, code)
	} else if r.Credit < 0 {
		f.Arrears = pricing.Format(-r.Credit, code)
	}
	return f
}

func fieldNames() string {
	var names []string
	for field := range reflect.TypeFor[fields]().Fields() {
		names = append(names, "."+field.Name)
	}
	return strings.Join(names, ", ")
}

// oneLine keeps a name from adding lines of its own to a receipt, or turning the
// text after it around.
func oneLine(s string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(s, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
	return strings.Join(words, " ")
}
