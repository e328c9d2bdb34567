package paddlefake

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// decode refuses a field that the fake does not know, which Paddle might apply or ignore.
func decode(r *http.Request, into any) bool {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return decoder.Decode(into) == nil
}

func create(w http.ResponseWriter, r *http.Request, collection, rest string, desk *books.Desk) {
	id, isPortal := strings.CutSuffix(rest, "/portal-sessions")
	switch buyer, known := books.ByID(desk.Customers, id); {
	case collection == "transactions" && rest == "":
		draft(w, r, desk)
	case collection == "customers" && rest == "":
		addCustomer(w, r, desk)
	case collection != "customers" || !isPortal || !known:
		refuse(w, http.StatusNotFound, "not_found")
	default:
		answer(w, http.StatusCreated, map[string]map[string]map[string]string{"urls": {"general": {"overview": desk.OpenPortal(buyer, "").URL}}})
	}
}

func addCustomer(w http.ResponseWriter, r *http.Request, desk *books.Desk) {
	var body struct{ Email, Name string }
	if !decode(r, &body) || !books.IsEmail(body.Email) {
		refuse(w, http.StatusBadRequest, "invalid_field")
	} else if _, taken := desk.CustomerAt(body.Email); taken {
		refuse(w, http.StatusConflict, "customer_already_exists")
	} else {
		// With no external id, nothing is refused.
		added, _ := desk.AddCustomer(books.Customer{Email: body.Email, Name: body.Name})
		answer(w, http.StatusCreated, customerOf(added))
	}
}

type askedItem struct {
	PriceID  string `json:"price_id"`
	Quantity int64  `json:"quantity"`
}

func draft(w http.ResponseWriter, r *http.Request, desk *books.Desk) {
	var body struct {
		CustomerID string         `json:"customer_id"`
		DiscountID string         `json:"discount_id"`
		Currency   string         `json:"currency_code"`
		CustomData books.Metadata `json:"custom_data"`
		Items      []askedItem    `json:"items"`
	}
	if !decode(r, &body) || len(body.Items) != 1 {
		refuse(w, http.StatusBadRequest, "invalid_field")
		return
	}
	quantity := body.Items[0].Quantity
	switch product, known := desk.Product(body.Items[0].PriceID); {
	case !slices.Contains([]string{"", "USD", "EUR"}, body.Currency):
		refuse(w, http.StatusBadRequest, "transaction_currency_code_not_valid")
	case !known || !product.OnSale():
		refuse(w, http.StatusBadRequest, "transaction_price_not_found")
	case quantity < 1 || quantity > maxQuantity:
		refuse(w, http.StatusBadRequest, "transaction_item_quantity_out_of_range")
	default:
		sale := books.Sale{Items: product.Times(quantity), Customer: body.CustomerID, Metadata: body.CustomData}
		made, err := desk.OpenCheckout(books.Checkout{Minted: true, Sale: sale}, "")
		if err != nil {
			refuse(w, http.StatusNotFound, "not_found")
			return
		}
		answer(w, http.StatusCreated, draftOf(made))
	}
}

// annotate takes only a draft's custom data.
func annotate(w http.ResponseWriter, r *http.Request, id string, desk *books.Desk) {
	var body struct {
		CustomData books.Metadata `json:"custom_data"`
	}
	c, drafted := books.ByID(desk.Checkouts, id)
	if !drafted || c.Payment.N != 0 || !decode(r, &body) {
		refuse(w, http.StatusBadRequest, "invalid_field")
		return
	}
	answer(w, http.StatusOK, draftOf(desk.Annotate(c, body.CustomData)))
}

func draftOf(c books.Checkout) transaction {
	unpaid := books.Payment{Record: c.Record, Items: c.Items, Metadata: c.Metadata, Currency: c.Currency, Minted: true, Total: books.Total(c.Items)}
	unpaid.Customer.ID = c.Customer
	t := transactionOf(unpaid)
	t.BilledAt, t.Payments, t.Checkout["url"] = stamp{}, t.Payments[:0], c.URL
	return t
}
