package console

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

func (c *console) overview(ctx context.Context, query url.Values) (page, error) {
	o, err := c.Overseer.Overview(ctx)
	if err != nil {
		return page{}, err
	}
	return page{title: "Overview", section: home, body: overviewView(o, newChart(o, query.Get("by") == "hour"))}, nil
}

func (c *console) alerts(ctx context.Context, query url.Values) (page, error) {
	alerts, err := c.Alerts.List(ctx, query.Get("cursor"), 0)
	buyers := map[string]ledger.Buyer{}
	for _, a := range alerts.Items {
		if err == nil {
			buyers[a.ID], err = c.buyerOfAlert(ctx, a)
		}
	}
	suggested, errSuggest := c.suggestions(ctx, alerts.Items)
	return page{title: "Alerts", section: "alerts", body: alertsView(alerts, buyers, suggested, c.Reconciler.Reconcilable())}, cmp.Or(err, errSuggest)
}

// buyerOfAlert is empty for an alert that is about neither a purchase nor a receipt.
func (c *console) buyerOfAlert(ctx context.Context, a alert.Alert) (ledger.Buyer, error) {
	if a.Receipt == "" {
		return c.Ledger.Buyer(ctx, a.Purchase)
	}
	r, err := c.Receipts.Get(ctx, a.Receipt)
	if err != nil {
		return ledger.Buyer{}, err
	}
	return c.Ledger.Customer(ctx, r.Connection, r.CustomerID)
}

func (c *console) events(ctx context.Context, query url.Values) (page, error) {
	f := inbox.Filter{State: query.Get("state"), Connection: query.Get("connection"), Type: query.Get("type"), Cursor: query.Get("cursor")}
	events, errList := c.Inbox.List(ctx, f)
	types, errTypes := c.Inbox.Types(ctx)
	revision, errCatalog := c.Ledger.Catalog(ctx)
	if err := cmp.Or(errList, errTypes, errCatalog); err != nil {
		return page{}, err
	}
	return page{
		title: "Events", section: "events", live: unfinished(f.State) && slices.ContainsFunc(events.Items, pending),
		body: eventsView(events, f, names(revision.Connections), types),
	}, nil
}

func pending(e inbox.Event) bool { return e.State == store.Pending }

func (c *console) event(ctx context.Context, query url.Values) (page, error) {
	e, err := c.Inbox.Event(ctx, query.Get("id"))
	if err != nil {
		return page{}, err
	}
	about, err := c.Explainer.Search(ctx, e.ID)
	return page{title: "Event " + e.ID, section: "events", live: pending(e), body: eventView(e, about.Items, listOf(query))}, err
}

func running(run reconcile.Run) bool { return run.State == store.Running }

func (c *console) reconciliations(ctx context.Context, query url.Values) (page, error) {
	runs, err := c.Reconciler.List(ctx, query.Get("cursor"), 20)
	return page{
		title: "Reconciliation", section: "reconciliations", live: slices.ContainsFunc(runs.Items, running),
		body: runsView(runs, len(c.Reconciler.Reconcilable()) > 0),
	}, err
}

func (c *console) reconciliation(ctx context.Context, query url.Values) (page, error) {
	run, err := c.Reconciler.Run(ctx, query.Get("id"))
	return page{title: "Reconciliation " + run.ID, section: "reconciliations", live: running(run), body: runView(run, slices.Contains(c.Reconciler.Reconcilable(), run.Connection))}, err
}

func (c *console) catalog(ctx context.Context, _ url.Values) (page, error) {
	revision, err := c.Ledger.Catalog(ctx)
	return page{title: "Catalog", section: "catalog", body: catalogView(revision, c.Shop)}, err
}
