package polarfake

import (
	"cmp"
	"fmt"
	"slices"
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

// A Product has one price. Its zero value is a free one-time product.
type Product struct {
	// ID defaults to a UUID. Any text works here, though Polar's are all UUIDs.
	ID       string
	Name     string
	Interval Interval
	// Pricing defaults to [Fixed].
	Pricing Pricing
	// Amount is the price, or that of one seat or unit, in the currency's smallest unit.
	Amount int64
	// Currency defaults to "usd".
	Currency string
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
	err = f.act(func() error {
		switch {
		case f.products[p.ID] != nil:
			return refuse("product %q exists already", p.ID)
		case !slices.Contains([]Interval{OneTime, Monthly, Yearly}, p.Interval):
			return refuse("unknown interval %q; use OneTime, Monthly or Yearly", p.Interval)
		case !slices.Contains([]Pricing{Fixed, PerSeat, PerUnit}, p.Pricing):
			return refuse("unknown pricing %q; use Fixed, PerSeat or PerUnit", p.Pricing)
		case p.Amount < 0:
			return refuse("a price cannot be negative")
		}
		p.ID = cmp.Or(p.ID, f.newID().String())
		f.products[p.ID] = &product{Product: p, priceID: f.newID(), createdAt: f.now}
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
	switch {
	case p.Pricing == Fixed:
		return refuse("product %q has a fixed price, so it takes no quantity", p.ID)
	case n < 1 || n > 10_000:
		return refuse("a quantity is 1 to 10000, not %d", n)
	}
	return nil
}

// quantity returns what n becomes on this product: none on a fixed price, and
// otherwise at least one.
func (p *product) quantity(n int) int {
	if p.Pricing == Fixed {
		return 0
	}
	return max(n, 1)
}

func (p *product) price(quantity int) int64 { return p.Amount * int64(max(quantity, 1)) }

func (p *product) months() int {
	if p.Interval == Yearly {
		return 12
	}
	return 1
}
