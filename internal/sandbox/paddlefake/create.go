package paddlefake

import (
	"net/http"
	"slices"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

type newPortal struct {
	Subscriptions []string `json:"subscription_ids"`
}

// open gives every link the same page, which has all the customer's subscriptions.
func (p newPortal) open(customerID string, desk *books.Desk) reply {
	buyer, known := books.ByID(desk.Customers, customerID)
	switch {
	case !known:
		return notFound
	case len(p.Subscriptions) > 25:
		return invalid("subscription_ids", "name at most 25")
	}
	portal := desk.OpenPortal(buyer, "")
	type links struct {
		General       map[string]string   `json:"general"`
		Subscriptions []map[string]string `json:"subscriptions"`
	}
	urls := links{map[string]string{"overview": portal.URL}, []map[string]string{}}
	for _, id := range p.Subscriptions {
		urls.Subscriptions = append(urls.Subscriptions, map[string]string{"id": id, "cancel_subscription": portal.URL, "update_subscription_payment_method": portal.URL})
	}
	return created(struct {
		ID         string `json:"id"`
		CustomerID string `json:"customer_id"`
		URLs       links  `json:"urls"`
		CreatedAt  stamp  `json:"created_at"`
	}{portal.ID, buyer.ID, urls, stamp(portal.Created)})
}

type newCustomer struct{ Email, Name string }

func (c newCustomer) add(desk *books.Desk) reply {
	if !books.IsEmail(c.Email) {
		return invalid("email", "is not an email address")
	}
	if _, taken := desk.CustomerAt(c.Email); taken {
		return failure(http.StatusConflict, "customer_already_exists", "Another customer has this email address.")
	}
	// With no external id, nothing is refused.
	added, _ := desk.AddCustomer(books.Customer{Email: c.Email, Name: c.Name})
	return created(customerOf(added))
}

const maxItems = 100

type askedItem struct {
	PriceID  string `json:"price_id"`
	Quantity int64  `json:"quantity"`
}

type newTransaction struct {
	annotation
	CustomerID string      `json:"customer_id"`
	DiscountID string      `json:"discount_id"`
	Currency   string      `json:"currency_code"`
	Items      []askedItem `json:"items"`
}

func (t newTransaction) draft(desk *books.Desk) reply {
	switch {
	case len(t.Items) == 0 || len(t.Items) > maxItems:
		return invalid("items", "send 1 to 100")
	case !slices.Contains([]string{"", "USD", "EUR"}, t.Currency):
		return refuse("transaction_currency_code_not_valid", "The account sells in USD and EUR.")
	case t.DiscountID != "" && t.DiscountID != discountID:
		return refuse("transaction_discount_not_found", "The account has no discount with this id.")
	}
	sale := books.Sale{Customer: t.CustomerID, Metadata: t.CustomData}
	for _, asked := range t.Items {
		product, known := desk.Product(asked.PriceID)
		switch {
		case !known || !product.OnSale():
			return refuse("transaction_price_not_found", "The account has no active price with this id.")
		case asked.Quantity < 1 || asked.Quantity > maxQuantity:
			return refuse("transaction_item_quantity_out_of_range", quantities)
		case product.Months > 0 && slices.ContainsFunc(sale.Items, func(i books.Item) bool { return i.Months > 0 && i.Months != product.Months }):
			return refuse("transaction_price_different_billing_cycle", "Recurring prices must share one billing cycle.")
		}
		sale.Items = append(sale.Items, product.Times(asked.Quantity)...)
	}
	// The books want those that recur first.
	slices.SortStableFunc(sale.Items, func(a, b books.Item) int { return b.Months - a.Months })
	made, err := desk.OpenCheckout(books.Checkout{Minted: true, Sale: sale}, "")
	if err != nil {
		return notFound
	}
	return created(draftOf(made))
}

// An annotation is all that the fake changes of a transaction.
type annotation struct {
	CustomData books.Metadata `json:"custom_data"`
}

func (a annotation) apply(id string, desk *books.Desk) reply {
	if _, billed := books.ByID(desk.Payments, id); billed {
		return refuse("transaction_immutable", "A transaction cannot change once it is billed.")
	}
	c, drafted := books.ByID(desk.Checkouts, id)
	if !drafted {
		return notFound
	}
	return ok(draftOf(desk.Annotate(c, a.CustomData)))
}

func draftOf(c books.Checkout) transaction {
	unpaid := books.Payment{Record: c.Record, Items: c.Items, Metadata: c.Metadata, Currency: c.Currency, Minted: true, Total: books.Total(c.Items)}
	unpaid.Customer.ID = c.Customer
	t := transactionOf(unpaid)
	t.BilledAt, t.Payments, t.Checkout["url"] = stamp{}, t.Payments[:0], c.URL
	return t
}
