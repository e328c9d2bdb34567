package polarfake

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The statuses in which a checkout can be found. It is "confirmed" only in events.
const (
	Open      = "open"
	Succeeded = "succeeded"
	Expired   = "expired"
)

// A HostedCheckout is the true state of a checkout.
type HostedCheckout struct {
	ID, URL, Status, ProductID string
	// ExternalCustomerID is the one asked for, which the buyer may never get.
	ExternalCustomerID string
	// CustomerID is empty until the buyer is known, whose Email it then is.
	CustomerID, Email string
	// Quantity is zero on a fixed price, and its bounds are where they are not pinned.
	Quantity, MinQuantity, MaxQuantity int
	// NetAmount leaves out tax.
	NetAmount int64
	// SuccessURL has the id in place of {CHECKOUT_ID}.
	SuccessURL string
	Metadata   Metadata
}

// A Buyer is what is typed into the checkout page. All of it is optional.
type Buyer struct {
	// Email defaults to the checkout's. Like Name, it is ignored where a customer
	// has the checkout's external id.
	Email, Name string
	// Quantity defaults to the checkout's.
	Quantity int
}

func (c *checkout) statusAt(at instant) string {
	if c.status == Open && c.expiresAt <= at {
		return Expired
	}
	return c.status
}

func (c *checkout) secret() string { return "polar_c_" + c.id.String() }

func (f *Fake) checkoutURL(c *checkout) string { return f.opts.BaseURL + "/checkout/" + c.secret() }

func (f *Fake) successURL(c *checkout) string {
	return cmp.Or(strings.ReplaceAll(c.successURL, "{CHECKOUT_ID}", c.id.String()), f.checkoutURL(c)+"/confirmation")
}

func (f *Fake) checkoutSnapshot(c *checkout) HostedCheckout {
	snapshot := HostedCheckout{
		ID: c.id.String(), URL: f.checkoutURL(c), Status: c.statusAt(max(f.now, instantOf(f.opts.Now()))), ProductID: c.product.ID,
		ExternalCustomerID: c.externalCustomerID, Email: c.email,
		Quantity: c.quantity, MinQuantity: c.least, MaxQuantity: c.most, NetAmount: c.product.price(c.quantity),
		SuccessURL: f.successURL(c), Metadata: maps.Clone(c.metadata),
	}
	if c.customer != nil {
		snapshot.CustomerID, snapshot.Email = c.customer.id.String(), c.customer.address()
	}
	return snapshot
}

// Checkouts returns every checkout's true state, oldest first.
func (f *Fake) Checkouts() []HostedCheckout { return snapshotAll(f, &f.checkouts, f.checkoutSnapshot) }

// Pay completes an open checkout, and returns its order.
//
// It has Polar's trap: where no customer has the checkout's external id and the
// email is an existing customer's, the purchase goes to that customer, and the
// external id is dropped.
func (f *Fake) Pay(checkoutID string, buyer Buyer) (Order, error) {
	var o *order
	err := f.checkouts.act(f, checkoutID, func(c *checkout) error {
		email := cmp.Or(buyer.Email, c.email)
		payer := cmp.Or(c.customer, f.byExternalID[c.externalCustomerID], f.customerByEmail(email))
		if err := cmp.Or(f.checkPayer(c, payer), c.checkChoice(buyer.Quantity)); err != nil {
			return err
		}
		if email != "" && !isEmail(email) {
			return refuse("%q is not an email address", email)
		}
		remember(f, c)
		c.customer, c.email, c.name, c.quantity = payer, email, buyer.Name, cmp.Or(buyer.Quantity, c.quantity)
		o = f.complete(c)
		return nil
	})
	if err != nil {
		return Order{}, err
	}
	return f.Order(o.id.String())
}

func (f *Fake) checkPayer(c *checkout, payer *customer) error {
	switch status := c.statusAt(f.now); {
	case status != Open:
		return refuse("checkout %s has %s", c.id, status)
	case payer == nil:
		return nil
	case payer.deletedAt != 0:
		return refuse("customer %s is deleted", payer.id)
	case c.product.Interval != OneTime && !f.settings.AllowMultipleSubscriptions && slices.ContainsFunc(payer.subscriptions, (*subscription).running):
		return refuse("%s has a running subscription, and the organization's settings do not allow multiple subscriptions", payer.address())
	}
	return nil
}

// checkChoice checks a quantity, of which zero means no choice.
func (c *checkout) checkChoice(quantity int) error {
	if quantity == 0 {
		return nil
	}
	least, most := c.product.bounds()
	least, most = cmp.Or(c.least, least), cmp.Or(c.most, most)
	if c.product.Pricing != Fixed && (quantity < least || quantity > most) {
		return refuse("this checkout takes a quantity of %d to %d, not %d", least, most, quantity)
	}
	return c.product.checkQuantity(quantity)
}

func (f *Fake) customerByEmail(email string) *customer {
	for _, c := range f.customers.rows {
		if c.deletedAt == 0 && strings.EqualFold(c.address(), email) {
			return c
		}
	}
	return nil
}

func isEmail(text string) bool {
	address, err := mail.ParseAddress(text)
	return err == nil && address.Address == text
}

func isHTTP(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

type checkoutCreate struct {
	counts
	pins
	// Products has the preselected one first. The fake's buyer never picks another.
	Products           []string `json:"products"`
	CustomerID         string   `json:"customer_id"`
	ExternalCustomerID string   `json:"external_customer_id"`
	CustomerEmail      string   `json:"customer_email"`
	Metadata           Metadata `json:"metadata"`
	SuccessURL         string   `json:"success_url"`
	ReturnURL          string   `json:"return_url"`
	Currency           string   `json:"currency"`
	// The fake takes the interval of a trial to be a day.
	TrialDays int `json:"trial_interval_count"`
}

func (f *Fake) postCheckout(_ *http.Request, in checkoutCreate) reply {
	if len(in.Products) == 0 {
		return invalid("body", "products", "", "Field required")
	}
	for _, productID := range in.Products {
		switch p := f.products[productID]; {
		case p == nil:
			return invalid("body", "products", productID, "Product does not exist.")
		case p.Archived:
			return invalid("body", "products", productID, "Product is archived.")
		case p.Visibility == Draft:
			return invalid("body", "products", productID, "Product is a draft.")
		}
	}
	c := &checkout{
		product: f.products[in.Products[0]], customer: f.byExternalID[in.ExternalCustomerID],
		externalCustomerID: in.ExternalCustomerID, email: in.CustomerEmail, metadata: in.Metadata,
		successURL: in.SuccessURL, returnURL: in.ReturnURL,
	}
	if in.CustomerID != "" {
		var err error
		if c.customer, err = f.customers.find(in.CustomerID); err != nil {
			return invalid("body", "customer_id", in.CustomerID, "Customer does not exist.")
		}
	}
	switch {
	case in.CustomerEmail != "" && !isEmail(in.CustomerEmail):
		return invalid("body", "customer_email", in.CustomerEmail, "Input should be a valid email address")
	case in.SuccessURL != "" && !isHTTP(in.SuccessURL):
		return invalid("body", "success_url", in.SuccessURL, "Input should be a valid URL")
	case in.ReturnURL != "" && !isHTTP(in.ReturnURL):
		return invalid("body", "return_url", in.ReturnURL, "Input should be a valid URL")
	case cmp.Or(in.Currency, c.product.Currency) != c.product.Currency:
		return invalid("body", "currency", in.Currency, "Product is not available in this currency.")
	case in.Metadata.check() != nil:
		return invalid("body", "metadata", "", "At most 50 keys of 40 characters, each with a number, a boolean or 1 to 500 characters")
	}
	if refusal, refused := c.setQuantity(in); refused {
		return refusal
	}
	if in.TrialDays > 0 {
		c.trialEnd = f.now.add(time.Duration(in.TrialDays) * 24 * time.Hour)
	}
	return reply{http.StatusCreated, f.checkoutBody(f.open(c), f.now)}
}

// listDiscounts has one, which takes nothing off.
func listDiscounts(r *http.Request, _ instant) reply {
	return page(r.URL.Query(), 1, func(int) any {
		return map[string]string{"id": "00000000-0000-4000-8000-0000000000d1", "code": "LAUNCH"}
	})
}

// setQuantity narrows the product's bounds field by field, so that each is
// checked against those before it.
func (c *checkout) setQuantity(in checkoutCreate) (refusal reply, refused bool) {
	least, most := c.product.bounds()
	for _, field := range []struct {
		name    string
		pricing Pricing
		value   *int
		into    *int
	}{
		{"min_seats", PerSeat, in.MinSeats, &c.least}, {"max_seats", PerSeat, in.MaxSeats, &c.most}, {"seats", PerSeat, in.Seats, &c.quantity},
		{"min_units", PerUnit, in.MinUnits, &c.least}, {"max_units", PerUnit, in.MaxUnits, &c.most}, {"units", PerUnit, in.Units, &c.quantity},
	} {
		if field.value == nil {
			continue
		}
		switch n := *field.value; {
		case field.pricing != c.product.Pricing:
			return invalid("body", field.name, strconv.Itoa(n), fmt.Sprintf("This can only be set for %s pricing.", field.pricing)), true
		case n < least || n > most:
			return invalid("body", field.name, strconv.Itoa(n), fmt.Sprintf("Input should be from %d to %d.", least, most)), true
		}
		*field.into = *field.value
		least, most = cmp.Or(c.least, least), cmp.Or(c.most, most)
	}
	c.quantity = c.product.quantity(cmp.Or(c.quantity, least))
	return reply{}, false
}
