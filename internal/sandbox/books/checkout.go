package books

import (
	"cmp"
	"maps"
	"net/mail"
	"slices"
	"strings"
	"time"
)

// Sale is what a checkout sells, and to whom. Only Items is required.
type Sale struct {
	// Subject goes into the metadata under SubjectKey, unless it is empty.
	Subject string
	Items   []Item
	// Trial is for a subscription.
	Trial time.Duration
	// Delayed is for a one-time order, paid by a method that takes days.
	Delayed bool
	// StoreToken is what the app passes to an app store. The default is Options.StoreToken of the Subject.
	StoreToken string
	// Shared is a family member's access to what somebody else has paid for. Prepaid is a subscription that never renews.
	Shared, Prepaid bool
	// ImportedFrom is another provider's id for the subscription that this one continues.
	ImportedFrom string

	// Customer is the buyer's id. Without it the buyer is the customer with ExternalID,
	// or else a new one who is given that.
	Customer, ExternalID, Email, Name string
	// Currency is in lower case, and the default is "usd".
	Currency string
	Metadata Metadata
}

// One returns the sale of one product.
func One(subject string, p Product, quantity int64) Sale {
	return Sale{Subject: subject, Items: p.Times(quantity)}
}

// Checkout is a sale that waits for its payment, or has had it.
type Checkout struct {
	Record
	Sale
	// Minted is true of one that the API made.
	Minted bool
	// Least and Most bound the quantity, where the buyer may choose it, and are otherwise zero.
	Least, Most           int64
	SuccessURL, ReturnURL string

	URL       string
	ExpiresAt time.Time
	// Payment is set once it is paid.
	Payment Ref
}

// StatusAt returns Open, Succeeded or Expired.
func (c Checkout) StatusAt(now time.Time) Status {
	switch {
	case c.Payment.N != 0:
		return Succeeded
	case !c.ExpiresAt.IsZero() && !now.Before(c.ExpiresAt):
		return Expired
	}
	return Open
}

// Buyer is what is typed into a checkout's page. All of it is optional.
type Buyer struct {
	Email, Name string
	Quantity    int64
	// Trial is one that the price has, which the checkout did not ask for.
	Trial time.Duration
	// Metadata takes the place of the checkout's, as a buyer's browser can make it do.
	Metadata Metadata
}

// Sell opens a checkout and pays it. It returns the provider's id for the purchase: the
// subscription if the first item recurs, and else the order.
func (a *Account) Sell(sale Sale) (id string, err error) {
	if ask := a.desk.opts.StoreToken; ask != nil && a.Setup().IsStore() && sale.StoreToken == "" && sale.Subject != "" {
		sale.StoreToken = ask(sale.Subject)
	}
	a.Locked(func(d *Desk) {
		var c Checkout
		c, err = d.OpenCheckout(Checkout{Sale: sale}, "")
		if err == nil {
			id = d.complete(c)
		}
	})
	return id, err
}

// Pay has a buyer pay an open checkout, and returns what Sell does.
func (a *Account) Pay(checkoutID string, buyer Buyer) (id string, err error) {
	a.Locked(func(d *Desk) {
		c, ok := ByID(d.Checkouts, checkoutID)
		if !ok {
			err = ErrNotFound
			return
		}
		c, err = d.fillIn(c, buyer)
		if err == nil {
			id = d.complete(c)
		}
	})
	return id, err
}

// OpenCheckout stores a checkout. Its id takes the place of the placeholder in its SuccessURL.
func (d *Desk) OpenCheckout(c Checkout, placeholder string) (Checkout, error) {
	rules := d.rules()
	if known, ok := d.CustomerLinked(c.ExternalID); ok && c.Customer == "" {
		c.Customer = known.ID
	}
	switch buyer, known := ByID(d.Customers, c.Customer); {
	case len(c.Items) == 0, len(c.Items) > 1 && rules.OneItem:
		return c, refuse("a sale cannot have %d items here", len(c.Items))
	case c.Delayed && !slices.Contains(rules.Verbs, Clear), c.ImportedFrom != "" && !rules.Imports,
		c.Shared && !rules.Shares, c.Prepaid && (!slices.Contains(rules.Verbs, TopUp) || c.Trial > 0):
		return c, refuse("the provider has no such sale")
	case c.Customer != "" && (!known || !buyer.DeletedAt.IsZero()):
		return c, refuse("there is no such customer")
	}
	c.Items = slices.Clone(c.Items)
	for i, item := range c.Items {
		product, err := d.stocked(item.Product)
		if err != nil {
			return c, err
		}
		c.Items[i] = d.ItemOf(product, item.Quantity)
	}
	c.Metadata = maps.Collect(maps.All(c.Metadata))
	if c.Subject != "" {
		c.Metadata[SubjectKey] = c.Subject
	}
	c.Record, c.Currency = d.record(OfCheckout), cmp.Or(c.Currency, "usd")
	c.URL = d.opts.BaseURL + d.dialect.Link(OfCheckout, c.Record)
	if placeholder != "" {
		c.SuccessURL = strings.ReplaceAll(c.SuccessURL, placeholder, c.ID)
	}
	if rules.CheckoutLife > 0 && c.ExpiresAt.IsZero() {
		c.ExpiresAt = d.Now.Add(rules.CheckoutLife)
	}
	d.commit(Occurrence{Verb: OpenCheckout, Checkout: &c})
	return c, nil
}

// Annotate replaces a checkout's metadata.
func (d *Desk) Annotate(c Checkout, metadata Metadata) Checkout {
	c.Metadata = metadata
	d.commit(Occurrence{Checkout: &c})
	return c
}

// ItemOf returns what a quantity becomes on a product.
func (d *Desk) ItemOf(p Product, quantity int64) Item {
	switch least, _ := p.Bounds(); {
	case d.rules().NoSeats && !p.Consumable:
		return Item{p, 1}
	case !d.rules().PricingBinds:
		return Item{p, quantity}
	case p.Pricing == Flat:
		return Item{p, 1}
	default:
		return Item{p, max(quantity, least)}
	}
}

// fillIn has a trap: where the buyer types an existing customer's email, the purchase
// may go to that customer, and the checkout's external id is dropped.
func (d *Desk) fillIn(c Checkout, buyer Buyer) (Checkout, error) {
	c.Email, c.Name, c.Trial = cmp.Or(buyer.Email, c.Email), buyer.Name, cmp.Or(buyer.Trial, c.Trial)
	if buyer.Metadata != nil {
		c.Metadata = buyer.Metadata
	}
	payer, known := ByID(d.Customers, c.Customer)
	if linked, ok := d.CustomerLinked(c.ExternalID); !known && ok {
		payer, known = linked, true
	}
	if !known && d.rules().OneCustomerPerEmail {
		payer, known = d.CustomerAt(c.Email)
	}
	first := c.Items[0]
	least, most := cmp.Or(c.Least, first.Quantity), cmp.Or(c.Most, first.Quantity)
	first.Quantity = cmp.Or(buyer.Quantity, first.Quantity)
	switch status := c.StatusAt(d.Now); {
	case status == Succeeded:
		return c, refuse("this checkout is paid already")
	case status == Expired:
		return c, refuse("this checkout has expired; make a new one")
	case c.Email != "" && !IsEmail(c.Email):
		return c, refuse("%q is not an email address", c.Email)
	case buyer.Trial > 0 && first.Months == 0:
		return c, refuse("only a subscription can have a trial")
	case first.Quantity < least || first.Quantity > most:
		return c, refuse("this checkout takes a quantity of %d to %d, not %d", least, most, first.Quantity)
	case known && !payer.DeletedAt.IsZero():
		return c, refuse("this checkout's customer is deleted")
	case known && first.Months > 0 && d.rules().OneSubscriptionEach && d.subscribes(payer):
		return c, refuse("%s has a running subscription, and the account's settings do not allow multiple subscriptions", payer.Email)
	}
	c.Customer, c.Items = payer.ID, append([]Item{first}, c.Items[1:]...)
	return c, nil
}

// IsEmail reports whether a text is a bare email address.
func IsEmail(text string) bool {
	address, err := mail.ParseAddress(text)
	return err == nil && address.Address == text
}

// complete takes a checkout's payment.
func (d *Desk) complete(c Checkout) (purchaseID string) {
	buyer, known := ByID(d.Customers, c.Customer)
	if !known {
		buyer = d.newCustomer(Customer{Name: c.Name, Email: c.Email, ExternalID: c.ExternalID})
	}
	buyer.Team = buyer.Team || c.Items[0].Pricing == PerSeat
	p := Payment{
		Customer: buyer, Cause: Buy, Items: c.Items, Currency: c.Currency, Metadata: c.Metadata,
		Checkout: c.Ref, Minted: c.Minted, Delayed: c.Delayed, Shared: c.Shared,
	}
	sold := Occurrence{Verb: Buy, Customer: &buyer, Greets: !known, Checkout: &c, Payment: &p}
	if c.Items[0].Months == 0 {
		d.bill(&p, Total(c.Items))
		purchaseID = p.ID
	} else {
		sold.Verb, sold.Subscription = Subscribe, d.subscribe(c, &p)
		purchaseID = sold.Subscription.ID
	}
	if c.Delayed {
		p.Status, p.PaidAt = Pending, time.Time{}
	}
	c.Customer, c.Payment = buyer.ID, p.Ref
	d.commit(sold)
	return purchaseID
}
