package books

import (
	"cmp"
	"slices"
	"strings"
)

// Pricing is what a price is counted in.
type Pricing string

// The pricings.
const (
	Flat    Pricing = ""
	PerSeat Pricing = "seat"
	PerUnit Pricing = "unit"
)

// Visibility is where a product can be bought.
type Visibility string

// A Draft cannot be checked out, and a Public product is offered in the portal too.
const (
	Private Visibility = ""
	Draft   Visibility = "draft"
	Public  Visibility = "public"
)

// maxQuantity is the most of a product that is sold at once, unless its tiers end sooner.
const maxQuantity = 10_000

// Product is something on sale.
type Product struct {
	// Key names it in tests. The account gives it an N, from 1, and an ID unless it has one.
	Key, ID string
	N       int
	Name    string
	// Months is the interval, and zero for a one-time product.
	Months  int
	Pricing Pricing
	// Amount is for each, before tax. Tiers take its place.
	Amount int64
	Tiers  []Tier
	// Graduated prices each seat by the tier that it lies in. Otherwise the tier that holds
	// the count prices them all.
	Graduated  bool
	TaxPercent int64
	// OtherPrices are shown by the API. All is sold in US dollars.
	OtherPrices []Price
	Visibility  Visibility
	Archived    bool
	// Consumable and NonRenewing are kinds of one-time product in an app store. One that is neither is for life.
	Consumable, NonRenewing bool
}

// Tier is the price of one seat, from Min to Max inclusive. Only the last may have no Max.
type Tier struct{ Min, Max, Amount int64 }

// Price is a Product's Amount or Tiers in one currency.
type Price struct {
	Currency string
	Amount   int64
	Tiers    []Tier
}

// The products of an account that names no others.
var (
	Monthly  = Product{Key: "team-monthly", Name: "Team", Months: 1, Pricing: PerSeat, Amount: 300, TaxPercent: 20}
	Yearly   = Product{Key: "team-yearly", Name: "Team, yearly", Months: 12, Pricing: PerSeat, Amount: 3000, TaxPercent: 20}
	Lifetime = Product{Key: "team-lifetime", Name: "Team for life", Pricing: PerUnit, Amount: 9000, TaxPercent: 20}
	Solo     = Product{Key: "solo-monthly", Name: "Solo", Months: 1, Amount: 900, TaxPercent: 20}
	Giveaway = Product{Key: "solo-giveaway", Name: "Solo giveaway"}
	AddOn    = Product{Key: "add-on", Name: "Add-on", Months: 1, Amount: 100, TaxPercent: 20}

	Products = []Product{Monthly, Yearly, Lifetime, Solo, Giveaway, AddOn}
)

func (d *Desk) stock(products []Product) {
	for i, p := range products {
		p.N, p.Key = i+1, cmp.Or(p.Key, p.ID)
		p.ID = cmp.Or(p.ID, d.dialect.ID(OfProduct, Record{Ref: Ref{p.N, p.Key}, Serial: ID("", p.N)}))
		d.Catalog = append(d.Catalog, p)
	}
}

// stocked returns the catalog's own copy of a product.
func (d *Desk) stocked(p Product) (Product, error) {
	i := slices.IndexFunc(d.Catalog, func(own Product) bool { return own.Key == p.Key })
	if i < 0 {
		return p, refuse("the catalog has no product %q", p.Key)
	}
	return d.Catalog[i], nil
}

// Product returns the one with an id.
func (s State) Product(id string) (Product, bool) {
	return Nth(s.Catalog, 1+slices.IndexFunc(s.Catalog, func(p Product) bool { return p.ID == id }))
}

// OnSale reports whether the product can be checked out.
func (p Product) OnSale() bool { return !p.Archived && p.Visibility != Draft }

// Prices starts with the one that is charged.
func (p Product) Prices() []Price {
	return append([]Price{{"usd", p.Amount, p.Tiers}}, p.OtherPrices...)
}

// AsTiers returns one tier where there are none.
func (p Price) AsTiers() []Tier {
	if len(p.Tiers) == 0 {
		return []Tier{{Min: 1, Amount: p.Amount}}
	}
	return p.Tiers
}

// IDs returns those of the product's price and of the product, where a provider tells the two
// apart by prefixes. An offer may name either.
func (p Product) IDs(pricePrefix, productPrefix string) (price, product string) {
	if name, ok := strings.CutPrefix(p.ID, productPrefix); ok {
		return pricePrefix + "of_" + name, p.ID
	}
	return p.ID, productPrefix + strings.TrimPrefix(p.ID, pricePrefix)
}

// Bounds returns the least and the most that can be bought.
func (p Product) Bounds() (least, most int64) {
	tiers := Price{Tiers: p.Tiers}.AsTiers()
	return tiers[0].Min, cmp.Or(tiers[len(tiers)-1].Max, maxQuantity)
}

// Times returns the items of a sale of just this product.
func (p Product) Times(quantity int64) []Item { return []Item{{p, quantity}} }

// Item is a number of one product.
type Item struct {
	Product
	Quantity int64
}

// Net is the item's price before tax. The first tier counts from one, whatever its Min.
func (i Item) Net() (net int64) {
	tiers, priced := Price{Amount: i.Amount, Tiers: i.Tiers}.AsTiers(), int64(0)
	for ; len(tiers) > 1 && i.Quantity > tiers[0].Max; tiers = tiers[1:] {
		if i.Graduated {
			net, priced = net+tiers[0].Amount*(tiers[0].Max-priced), tiers[0].Max
		}
	}
	return net + tiers[0].Amount*(i.Quantity-priced)
}

// Tax is on top of Net.
func (i Item) Tax() int64 { return i.Net() * i.TaxPercent / 100 }

// Total is what items cost for a period, tax included.
func Total(items []Item) (total int64) {
	for _, item := range items {
		total += item.Net() + item.Tax()
	}
	return total
}

// Interval is Months as a seller would enter it, and "" for a one-time product.
func (p Product) Interval() (interval string, count int) {
	switch {
	case p.Months == 0:
		return "", 0
	case p.Months%12 == 0:
		return "year", p.Months / 12
	}
	return "month", p.Months
}
