package polarfake

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// An Interval is how often a product is billed.
type Interval string

// The intervals.
const (
	OneTime Interval = ""
	Monthly Interval = "month"
	Yearly  Interval = "year"
)

// Pricing is what a product's price is counted in.
type Pricing string

// The kinds of price, by Polar's amount_type.
const (
	Fixed   Pricing = "fixed"
	PerSeat Pricing = "seat_based"
	PerUnit Pricing = "unit_based"
)

// A Visibility says where a product can be bought.
type Visibility string

// A Draft cannot be checked out. A Public product is offered in the portal too.
const (
	Draft   Visibility = "draft"
	Private Visibility = "private"
	Public  Visibility = "public"
)

// A Product is sold at one price. Its zero value is a free one-time product.
type Product struct {
	// ID defaults to a UUID. Any text works here, though Polar's are all UUIDs.
	ID       string
	Name     string
	Interval Interval
	// Pricing defaults to [Fixed].
	Pricing Pricing
	// Amount is the price, or that of one seat or unit, in the currency's smallest unit.
	Amount int64
	// Tiers take the place of Amount on a price per seat or unit.
	Tiers []Tier
	// TierType defaults to [Volume].
	TierType TierType
	// Currency defaults to "usd".
	Currency string
	// OtherPrices are shown by the API. Nothing is sold at them.
	OtherPrices []Price
	// Visibility defaults to [Private].
	Visibility Visibility
	Archived   bool
}

type product struct {
	Product
	priceID   id
	createdAt instant
}

// AddProduct puts a product on sale, and returns it with its defaults filled in.
// It queues no event, as if the catalog were older than the endpoint.
func (f *Fake) AddProduct(p Product) (added Product, err error) {
	p.Name, p.Pricing, p.Currency = cmp.Or(p.Name, "Product"), cmp.Or(p.Pricing, Fixed), cmp.Or(p.Currency, "usd")
	p.TierType, p.Visibility = cmp.Or(p.TierType, Volume), cmp.Or(p.Visibility, Private)
	err = f.act(func() error {
		switch {
		case f.products[p.ID] != nil:
			return refuse("product %q exists already", p.ID)
		case !slices.Contains([]Interval{OneTime, Monthly, Yearly}, p.Interval):
			return refuse("unknown interval %q; use OneTime, Monthly or Yearly", p.Interval)
		case !slices.Contains([]Pricing{Fixed, PerSeat, PerUnit}, p.Pricing):
			return refuse("unknown pricing %q; use Fixed, PerSeat or PerUnit", p.Pricing)
		case p.TierType != Volume && p.TierType != Graduated:
			return refuse("unknown tier type %q; use Volume or Graduated", p.TierType)
		case !slices.Contains([]Visibility{Draft, Private, Public}, p.Visibility):
			return refuse("unknown visibility %q; use Draft, Private or Public", p.Visibility)
		}
		for _, price := range p.prices() {
			if err := price.check(p.Pricing); err != nil {
				return err
			}
		}
		p.ID = cmp.Or(p.ID, f.newID().String())
		f.products[p.ID] = &product{Product: p, priceID: f.newID(), createdAt: f.now}
		f.catalog = append(f.catalog, f.products[p.ID])
		added = p
		return nil
	})
	return added, err
}

func (f *Fake) findProduct(productID string) (*product, error) {
	if p := f.products[productID]; p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("%w: no product has the id %q; add it with AddProduct", ErrNotFound, productID)
}

func (p *product) checkQuantity(n int) error {
	switch least, most := p.bounds(); {
	case p.Pricing == Fixed:
		return refuse("product %q has a fixed price, so it takes no quantity", p.ID)
	case n < least || n > most:
		return refuse("a quantity is %d to %d, not %d", least, most, n)
	}
	return nil
}

// quantity returns what n becomes on this product: none on a fixed price, and
// otherwise at least the minimum.
func (p *product) quantity(n int) int {
	if p.Pricing == Fixed {
		return 0
	}
	least, _ := p.bounds()
	return max(n, least)
}

func (p *product) onSale() bool { return !p.Archived && p.Visibility != Draft }

func (f *Fake) getProduct(r *http.Request, _ instant) reply {
	if p := f.products[r.PathValue("id")]; p != nil {
		return reply{http.StatusOK, f.productBody(p)}
	}
	return missingObject
}

func (f *Fake) listProducts(r *http.Request, _ instant) reply {
	newestFirst := slices.Clone(f.catalog)
	slices.Reverse(newestFirst)
	return filter(r.URL.Query(), newestFirst, map[string]func(*product) string{
		"id":           func(p *product) string { return p.ID },
		"is_archived":  func(p *product) string { return strconv.FormatBool(p.Archived) },
		"is_recurring": func(p *product) string { return strconv.FormatBool(p.Interval != OneTime) },
		"visibility":   func(p *product) string { return string(p.Visibility) },
	}, func(p *product) any { return f.productBody(p) })
}

func (p *product) months() int {
	if p.Interval == Yearly {
		return 12
	}
	return 1
}
