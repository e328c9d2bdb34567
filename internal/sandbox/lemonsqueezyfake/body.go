package lemonsqueezyfake

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// Links in bodies name hosts that cannot exist.
const (
	apiURL   = "https://api.lemonsqueezy.invalid/v1/"
	storeURL = "https://acme.lemonsqueezy.invalid/"
)

type (
	resource struct {
		Type          string                  `json:"type"`
		ID            string                  `json:"id"`
		Attributes    any                     `json:"attributes"`
		Relationships map[string]relationship `json:"relationships"`
		Links         links                   `json:"links"`
	}
	relationship struct {
		Links links `json:"links"`
	}
	links map[string]string
)

func wrap(collection string, id int, attributes any, related ...string) resource {
	self := apiURL + collection + "/" + strconv.Itoa(id)
	r := resource{collection, strconv.Itoa(id), attributes, map[string]relationship{}, links{"self": self}}
	for _, name := range related {
		r.Relationships[name] = relationship{links{"related": self + "/" + name, "self": self + "/relationships/" + name}}
	}
	return r
}

func signedLink(path string, now time.Time) string {
	return fmt.Sprintf("%s%s?expires=%d&signature=%s", storeURL, path, now.Add(6*time.Hour).Unix(), books.LinkSecret)
}

// stamp is a time, cut to the second although it prints six more digits, or null.
type stamp time.Time

func (s stamp) MarshalJSON() ([]byte, error) {
	if time.Time(s).IsZero() {
		return []byte("null"), nil
	}
	return []byte(time.Time(s).UTC().Format(`"2006-01-02T15:04:05`) + `.000000Z"`), nil
}

type dated struct {
	CreatedAt stamp `json:"created_at"`
	UpdatedAt stamp `json:"updated_at"`
}

// sale is what orders, subscriptions and invoices have in common.
type sale struct {
	StoreID         int    `json:"store_id"`
	CustomerID      int    `json:"customer_id"`
	UserName        string `json:"user_name"`
	UserEmail       string `json:"user_email"`
	Status          string `json:"status"`
	StatusFormatted string `json:"status_formatted"`
	URLs            links  `json:"urls"`
	TestMode        bool   `json:"test_mode"`
	dated
}

func saleOf(r books.Record, c books.Customer, status string, urls links) sale {
	formatted := strings.ToUpper(status[:1]) + strings.ReplaceAll(status[1:], "_", " ")
	return sale{storeID, c.N, c.Name, c.Email, status, formatted, urls, true, dated{stamp(r.Created), stamp(r.Updated)}}
}

type variant struct {
	ProductID   int    `json:"product_id"`
	VariantID   int    `json:"variant_id"`
	ProductName string `json:"product_name"`
	VariantName string `json:"variant_name"`
}

func variantOf(p books.Product) variant {
	return variant{productID(p), variantID(p), p.Name, "Default"}
}

type card struct {
	Brand    string `json:"card_brand"`
	LastFour string `json:"card_last_four"`
}

var visa = card{"visa", "4242"}
