package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/provider"
)

type quoteCommand struct {
	Plan       string `arg:"" help:"The plan to price."`
	Quantity   int64  `required:"" placeholder:"N" help:"How many seats or units."`
	Offer      string `placeholder:"NAME" help:"Needed where the plan has several."`
	Currency   string `placeholder:"CODE" help:"Needed where the product has several."`
	Connection string `placeholder:"NAME" help:"Needed where there are several."`
	output
}

func (*quoteCommand) Help() string {
	return `Reads the tiers from the provider, and prices them exactly, before discounts and tax.

Example:

	paidup quote team --quantity 600 --offer monthly`
}

func (c *quoteCommand) Run(ctx context.Context, e *env) error {
	if c.Quantity < 1 {
		return usagef("--quantity must be 1 or more")
	}
	cfg, err := config.Load(e.configPath())
	if err != nil {
		return err
	}
	product, err := c.product(ctx, cfg)
	if err != nil {
		return err
	}
	price, err := c.price(product)
	if err != nil {
		return err
	}
	return c.print(e, c.asJSON(product, price), func(t *table) { c.show(t, product, price) })
}

// product returns what the offer sells, and fills in the flags that were left out.
func (c *quoteCommand) product(ctx context.Context, cfg config.Config) (none provider.Product, err error) {
	c.Connection, err = chooseOnWeb(cfg, cmp.Or(c.Connection, cfg.CheckoutConnection))
	if err != nil {
		return none, err
	}
	c.Plan, err = choose("the plan", c.Plan, "plans", slices.Sorted(maps.Keys(cfg.Plans)))
	if err != nil {
		return none, err
	}
	offers := cfg.Plans[c.Plan].Products[c.Connection]
	if len(offers) == 0 {
		return none, usagef("plan %s has no product on connection %s; name a plan that is sold there", c.Plan, c.Connection)
	}
	c.Offer, err = choose("--offer", c.Offer, "plan's offers", slices.Sorted(maps.Keys(offers)))
	if err != nil {
		return none, err
	}
	p, err := app.Provider(cfg, c.Connection)
	if err != nil {
		return none, err
	}
	lister, err := provider.Need(p, c.Connection, "quote a price", func(c provider.Capabilities) provider.ProductLister { return c.Catalog })
	if err != nil {
		return none, err
	}
	products, err := lister.Products(ctx)
	if err != nil {
		return none, err
	}
	id := offers[c.Offer][0]
	if i := slices.IndexFunc(products, func(p provider.Product) bool { return p.ID == id }); i >= 0 {
		return products[i], nil
	}
	if slices.ContainsFunc(products, func(p provider.Product) bool { return p.Group == id }) {
		return none, fmt.Errorf("%q is a product with prices of its own; list the one to quote first in the offer", id)
	}
	return none, fmt.Errorf(`the provider has no product %q; run "paidup doctor"`, id)
}

func (c *quoteCommand) price(product provider.Product) (none pricing.Price, err error) {
	if product.PriceErr != nil {
		return none, fmt.Errorf("the price of %q cannot be read: %w; upgrade Paidup, or check api_version", product.Name, product.PriceErr)
	}
	if !product.Counted() {
		return none, fmt.Errorf(`%q is not priced by seats or units; "paidup doctor" shows its price`, product.Name)
	}
	if product.Packaged {
		return none, fmt.Errorf("%q is priced by packages of units, which quote cannot work out; see the provider's dashboard", product.Name)
	}
	prices := map[string]pricing.Price{}
	for _, price := range product.Prices {
		prices[price.Currency] = price
	}
	currency, err := choose("--currency", strings.ToUpper(c.Currency), "product's currencies", slices.Sorted(maps.Keys(prices)))
	price := prices[currency]
	if err == nil && (c.Quantity < price.Min || c.Quantity > price.Max) {
		err = usagef("--quantity %d is not on sale; use %s", c.Quantity, price.OnSale())
	}
	return price, err
}

func (c *quoteCommand) show(t *table, product provider.Product, price pricing.Price) {
	amount := func(minor *big.Rat) string { return pricing.FormatExact(minor, price.Currency) }
	t.row(fmt.Sprintf("%d of %q, billed %s, in %s tiers, before discounts and tax", c.Quantity, product.Name, product.Interval, price.TierType))
	t.row()
	t.row("TIER", "COUNT", "EACH", "AMOUNT")
	for _, line := range price.Lines(c.Quantity) {
		t.row(line.String(), number(line.To-line.From+1), each(line.Tier, price.Currency), amount(line.Amount))
	}
	if price.Fixed != 0 {
		t.row("fixed", "-", "-", pricing.Format(price.Fixed, price.Currency))
	}
	t.row()
	t.row("Total", amount(price.Total(c.Quantity)))
	t.row("Blended rate", amount(c.blended(price))+" each")
	t.row("As graduated", amount(price.As(pricing.Graduated).Total(c.Quantity)))
	t.row("As volume", amount(price.As(pricing.Volume).Total(c.Quantity)))
	if larger, ok := price.Cheaper(c.Quantity); ok {
		t.row("Cheaper", fmt.Sprintf("%d cost %s", larger, amount(price.Total(larger))))
	}
	if price.Variable {
		t.row("Not included", "a part of the price that a meter or the buyer decides")
	}
	t.field("Not on sale", product.NotOnSale)
}

// each says what a tier costs.
func each(t pricing.Tier, currency string) string {
	rate := pricing.FormatExact(t.Rate, currency)
	if t.Flat == 0 {
		return rate
	}
	return pricing.Format(t.Flat, currency) + " once, and " + rate
}

// blended is the one rounded figure, since a quotient may have no last digit.
func (c *quoteCommand) blended(price pricing.Price) *big.Rat {
	rounded, _ := new(big.Rat).SetString(price.Blended(c.Quantity).FloatString(2))
	return rounded
}

// In JSON an amount is a decimal string of the currency's smallest unit, because
// a rate may be a fraction of it.
type (
	quoteJSON struct {
		Plan        string           `json:"plan"`
		Offer       string           `json:"offer"`
		Product     string           `json:"product"`
		Quantity    int64            `json:"quantity"`
		Currency    string           `json:"currency"`
		TierType    pricing.TierType `json:"tier_type"`
		Lines       []tierJSON       `json:"lines"`
		Fixed       string           `json:"fixed"`
		Variable    bool             `json:"variable"`
		Total       string           `json:"total"`
		BlendedRate string           `json:"blended_rate"`
		Graduated   string           `json:"graduated"`
		Volume      string           `json:"volume"`
		Cheaper     *cheaperJSON     `json:"cheaper"`
	}
	tierJSON struct {
		From int64 `json:"from"`
		// To is null where there is no bound.
		To     *int64 `json:"to"`
		Rate   string `json:"rate"`
		Flat   string `json:"flat,omitempty"`
		Amount string `json:"amount,omitempty"`
	}
	cheaperJSON struct {
		Quantity int64  `json:"quantity"`
		Total    string `json:"total"`
	}
)

func (c *quoteCommand) asJSON(product provider.Product, price pricing.Price) quoteJSON {
	q := quoteJSON{
		Plan: c.Plan, Offer: c.Offer, Product: product.ID, Quantity: c.Quantity, Currency: price.Currency, TierType: price.TierType,
		Fixed: number(price.Fixed), Variable: price.Variable, Total: exact(price.Total(c.Quantity)), BlendedRate: exact(c.blended(price)),
		Graduated: exact(price.As(pricing.Graduated).Total(c.Quantity)), Volume: exact(price.As(pricing.Volume).Total(c.Quantity)),
	}
	for _, line := range price.Lines(c.Quantity) {
		tier := tierOf(line.Span, line.Tier)
		tier.Amount = exact(line.Amount)
		q.Lines = append(q.Lines, tier)
	}
	if larger, ok := price.Cheaper(c.Quantity); ok {
		q.Cheaper = &cheaperJSON{larger, exact(price.Total(larger))}
	}
	return q
}

func tierOf(s pricing.Span, t pricing.Tier) tierJSON {
	tier := tierJSON{From: s.From, Rate: exact(t.Rate)}
	if t.Flat != 0 {
		tier.Flat = number(t.Flat)
	}
	if s.To != pricing.Unbounded {
		tier.To = &s.To
	}
	return tier
}

func exact(decimal *big.Rat) string {
	digits, _ := decimal.FloatPrec()
	return decimal.FloatString(digits)
}
