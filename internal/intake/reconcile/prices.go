package reconcile

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/intake/budget"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// A failed listing of products is tried again after firstRetry, then at doubling intervals.
const (
	firstRetry = 2 * time.Second
	lastRetry  = 10 * time.Minute
)

// Prices stores what one connection's products cost: for each run, and for each revision of
// the catalog. It works beside the run, so that neither can fail or hold up the other.
type Prices struct {
	*Reconciler
	Connection string
	Catalog    provider.ProductLister
}

// Due reports whether the stored list is behind, and the budget has a call for it.
func (p Prices) Due(ctx context.Context) (bool, error) {
	behind, err := p.DB.PriceListBehind(ctx, p.Connection, p.DB.Now())
	if err != nil || !behind {
		return false, err
	}
	opens, err := p.Connections[p.Connection].Budget.OpensAt(budget.WithPriority(ctx, budget.Background))
	return err == nil && !opens.After(p.DB.Now()), err
}

// Step lists the products. Where that fails, the old prices stay, with the cause beside them.
func (p Prices) Step(ctx context.Context) error {
	revision, err := p.Ledger.Catalog(ctx)
	if err != nil {
		return err
	}
	last, err := p.DB.LastRun(ctx, store.RunScope{Connection: p.Connection})
	if err != nil {
		return err
	}
	products, cause := p.Catalog.Products(budget.WithPriority(ctx, budget.Background))
	switch {
	case errors.Is(cause, budget.ErrSpent):
		return nil
	case cause != nil && provider.CauseOf(cause) == "":
		return cause
	}
	var list store.PriceList
	err = p.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		list = store.PriceList{ListedAt: tx.Now, Products: listed(products, revision.Connections[p.Connection])}
		if cause != nil {
			list, err = tx.PriceList(ctx, p.Connection)
			list.Error, list.RetryAt = cause.Error(), tx.Now.Add(min(lastRetry, firstRetry<<min(list.Failures, 16)))
			list.Failures++
		}
		if err != nil {
			return err
		}
		list.Revision, list.RunID = revision.ID, last.ID
		return tx.SavePriceList(ctx, p.Connection, list)
	})
	if err == nil && list.Failures == 1 {
		p.Log.WarnContext(ctx, "the products could not be listed, so plans keep the prices that they had; Paidup tries again",
			"connection", p.Connection, "error", cause)
	}
	return err
}

// listed keeps the products that the catalog names, by themselves or by their group.
func listed(products []provider.Product, conn entitlement.Connection) map[string]store.ListedProduct {
	kept := map[string]store.ListedProduct{}
	for id := range conn.Products {
		kept[id] = store.ListedProduct{Error: "the provider lists nothing to sell under this id; run paidup doctor"}
	}
	for _, p := range products {
		if conn.Products[p.ID].Plan == "" && conn.Products[p.Group].Plan == "" {
			continue
		}
		l := store.ListedProduct{Interval: cmp.Or(p.Interval.Unit, entitlement.OnceOffer), Count: p.Interval.Count, OnSale: p.NotOnSale == "", Prices: p.Prices}
		switch {
		case p.PriceErr != nil:
			l.Prices, l.Error = nil, "the price could not be read: "+p.PriceErr.Error()
		case p.Packaged:
			l.Prices, l.Error = nil, "the price is for packages of several units, which Paidup does not show"
		}
		kept[p.ID] = l
	}
	return kept
}
