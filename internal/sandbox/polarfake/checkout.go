package polarfake

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

type checkoutCreate struct {
	counts
	pins
	// Products has the preselected one first. The fake's buyer never picks another.
	Products           []string       `json:"products"`
	CustomerID         string         `json:"customer_id"`
	ExternalCustomerID string         `json:"external_customer_id"`
	CustomerEmail      string         `json:"customer_email"`
	Metadata           books.Metadata `json:"metadata"`
	SuccessURL         string         `json:"success_url"`
	ReturnURL          string         `json:"return_url"`
	Currency           string         `json:"currency"`
	// The fake takes the interval of a trial to be a day.
	TrialDays int `json:"trial_interval_count"`
}

func postCheckout(c call, in checkoutCreate) reply {
	if len(in.Products) == 0 {
		return invalid("body", "products", "", "Field required")
	}
	for _, id := range in.Products {
		switch p, ok := c.Product(id); {
		case !ok:
			return invalid("body", "products", id, "Product does not exist.")
		case p.Archived:
			return invalid("body", "products", id, "Product is archived.")
		case p.Visibility == books.Draft:
			return invalid("body", "products", id, "Product is a draft.")
		}
	}
	switch {
	case in.CustomerEmail != "" && !books.IsEmail(in.CustomerEmail):
		return invalid("body", "customer_email", in.CustomerEmail, "Input should be a valid email address")
	case in.SuccessURL != "" && !books.IsHTTP(in.SuccessURL):
		return invalid("body", "success_url", in.SuccessURL, "Input should be a valid URL")
	case in.ReturnURL != "" && !books.IsHTTP(in.ReturnURL):
		return invalid("body", "return_url", in.ReturnURL, "Input should be a valid URL")
	case cmp.Or(in.Currency, "usd") != "usd":
		return invalid("body", "currency", in.Currency, "Product is not available in this currency.")
	case !fits(in.Metadata):
		return invalid("body", "metadata", "", "At most 50 keys of 40 characters, each with a number, a boolean or 1 to 500 characters")
	}
	product, _ := c.Product(in.Products[0])
	checkout := books.Checkout{Minted: true, SuccessURL: in.SuccessURL, ReturnURL: in.ReturnURL, Sale: books.Sale{
		Items: product.Times(0), Trial: time.Duration(in.TrialDays) * 24 * time.Hour,
		Customer: in.CustomerID, ExternalID: in.ExternalCustomerID, Email: in.CustomerEmail, Metadata: in.Metadata,
	}}
	if refusal, refused := in.setQuantity(&checkout); refused {
		return refusal
	}
	checkout, err := c.desk.OpenCheckout(checkout, "{CHECKOUT_ID}")
	if err != nil {
		return invalid("body", "customer_id", in.CustomerID, "Customer does not exist.")
	}
	return reply{http.StatusCreated, c.checkoutOf(checkout)}
}

// setQuantity narrows the product's bounds field by field, so that each is checked
// against those before it.
func (in checkoutCreate) setQuantity(c *books.Checkout) (refusal reply, refused bool) {
	item := &c.Items[0]
	if item.Pricing != books.Flat {
		c.Least, c.Most = item.Bounds()
	}
	for _, field := range []struct {
		name        string
		pricing     books.Pricing
		value, into *int64
	}{
		{"min_seats", books.PerSeat, in.MinSeats, &c.Least}, {"max_seats", books.PerSeat, in.MaxSeats, &c.Most}, {"seats", books.PerSeat, in.Seats, &item.Quantity},
		{"min_units", books.PerUnit, in.MinUnits, &c.Least}, {"max_units", books.PerUnit, in.MaxUnits, &c.Most}, {"units", books.PerUnit, in.Units, &item.Quantity},
	} {
		if field.value == nil {
			continue
		}
		switch n := *field.value; {
		case field.pricing != item.Pricing:
			return invalid("body", field.name, strconv.FormatInt(n, 10), fmt.Sprintf("This can only be set for %s pricing.", amountTypes[field.pricing])), true
		case n < c.Least || n > c.Most:
			return invalid("body", field.name, strconv.FormatInt(n, 10), fmt.Sprintf("Input should be from %d to %d.", c.Least, c.Most)), true
		}
		*field.into = *field.value
	}
	item.Quantity = cmp.Or(item.Quantity, c.Least)
	return reply{}, false
}

func fits(m books.Metadata) bool {
	within := func(s string, most int) bool { return s != "" && utf8.RuneCountInString(s) <= most }
	fit := len(m) <= 50
	for key, value := range m {
		switch value := value.(type) {
		case string:
			fit = fit && within(key, 40) && within(value, 500)
		case bool, float64:
			fit = fit && within(key, 40)
		default:
			fit = false
		}
	}
	return fit
}
