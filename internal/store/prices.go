package store

import (
	"context"
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/pricing"
)

// PriceList is what a connection's provider last said of the catalog's products.
type PriceList struct {
	// Revision and RunID are those that the last try was for.
	Revision, RunID int64
	// ListedAt dates Products, and is zero until a try has succeeded.
	ListedAt time.Time
	Products map[string]ListedProduct
	// Failures counts the tries that have failed since, and Error is the cause of the last.
	Failures int64
	Error    string
	RetryAt  time.Time
}

// ListedProduct is one product of a PriceList.
type ListedProduct struct {
	// Interval is "once" for a one-time product, and empty for one that the provider does not have.
	Interval string          `json:"interval,omitempty"`
	Count    int             `json:"count,omitempty"`
	OnSale   bool            `json:"on_sale,omitempty"`
	Prices   []pricing.Price `json:"prices,omitempty"`
	// Error says why Prices is empty, where they cannot be shown.
	Error string `json:"error,omitempty"`
}

// Rate returns a subscription's rate, with the amount filled in where it goes by the list
// and the list has every item's price.
func (l PriceList) Rate(o *billing.Object) billing.Rate {
	rate, sum := o.State.Rate, new(big.Rat)
	if !rate.ByList {
		return rate
	}
	for _, item := range o.Items() {
		prices := l.Products[item.ID()].Prices
		i := slices.IndexFunc(prices, func(p pricing.Price) bool { return strings.EqualFold(p.Currency, rate.Currency) })
		// At quantity 0, a provider may charge the first tier's flat fee or not.
		if i < 0 || item.Quantity == 0 && !item.Empty {
			return rate
		}
		sum.Add(sum, prices[i].Total(item.Quantity))
	}
	if sum.IsInt() && sum.Num().IsInt64() {
		rate.Amount, rate.Priced = sum.Num().Int64(), true
	}
	return rate
}

// PriceListBehind reports whether a connection's products are to be listed: for the first time,
// for a newer revision or reconciliation, or again after a failure.
func (q Queries) PriceListBehind(ctx context.Context, connection string, now time.Time) (bool, error) {
	return one(ctx, q, value[bool], `SELECT NOT EXISTS (
		SELECT 1 FROM price_lists WHERE connection = $1 AND (retry_at IS NULL OR retry_at > $2)
			AND revision = (SELECT max(id) FROM revisions)
			AND reconciliation = (SELECT coalesce(max(id), 0) FROM reconciliations WHERE connection = $1 AND subject = '' AND dry_run = 0))`,
		connection, micros(now))
}

// PriceList returns a connection's price list, which is zero before the first try.
func (q Queries) PriceList(ctx context.Context, connection string) (PriceList, error) {
	return optional(ctx, q, func(l *PriceList) []any {
		return []any{&l.Revision, &l.RunID, timeOf(&l.ListedAt), &l.Failures, orZero(&l.Error), timeOf(&l.RetryAt), jsonOf(&l.Products)}
	}, `SELECT revision, reconciliation, listed_at, failures, error, retry_at, data FROM price_lists WHERE connection = $1`, connection)
}

// SavePriceList stores a connection's price list.
func (tx *Tx) SavePriceList(ctx context.Context, connection string, l PriceList) error {
	data, err := json.Marshal(l.Products)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `
		INSERT INTO price_lists (connection, revision, reconciliation, listed_at, failures, error, retry_at, data) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (connection) DO UPDATE SET revision = $2, reconciliation = $3, listed_at = $4, failures = $5, error = $6, retry_at = $7, data = $8`,
		connection, l.Revision, l.RunID, micros(l.ListedAt), l.Failures, prose(l.Error), micros(l.RetryAt), string(data))
}
