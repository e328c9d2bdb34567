package console

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/outbound/receipt"
	"github.com/paidup-dev/paidup/internal/store"
)

func (c *console) pushes(ctx context.Context, _ url.Values) (page, error) {
	targets, err := c.Pushes.Targets(ctx)
	live := slices.ContainsFunc(targets.Items, func(t push.Target) bool { return pushing(t, visiting(ctx).now) })
	return page{title: "Pushes", section: "pushes", live: live, body: pushesView(targets.Items)}, err
}

// pushing reports whether a target has a push that waits for no back-off.
func pushing(t push.Target, now time.Time) bool {
	due := func(f push.Failure) bool { return !f.RetryAt.After(now) }
	return t.PausedUntil.IsZero() && (t.Queued > int64(len(t.Failures)) || slices.ContainsFunc(t.Failures, due))
}

// receiptList is a page of receipts.
type receiptList struct {
	ids.Page[receipt.Receipt]
	state string
	// buyers is by the receipt's id.
	buyers map[string]ledger.Buyer
	// on says that some connection sends receipts.
	on bool
}

func (c *console) receipts(ctx context.Context, query url.Values) (page, error) {
	state := query.Get("state")
	receipts, errList := c.Receipts.List(ctx, state, query.Get("cursor"), 0)
	revision, errCatalog := c.Ledger.Catalog(ctx)
	if err := cmp.Or(errList, errCatalog); err != nil {
		return page{}, err
	}
	list := receiptList{Page: receipts, state: state, buyers: map[string]ledger.Buyer{}}
	for _, connection := range revision.Connections {
		list.on = list.on || connection.Receipts
	}
	live := false
	for _, r := range receipts.Items {
		buyer, err := c.Ledger.Customer(ctx, r.Connection, r.CustomerID)
		if err != nil {
			return page{}, err
		}
		list.buyers[r.ID] = buyer
		live = live || c.Receipts.HasMail && inTransit(r)
	}
	return page{title: "Receipts", section: "receipts", live: live, body: receiptsView(list)}, nil
}

func inTransit(r receipt.Receipt) bool { return r.State == store.Queued || r.State == store.Sending }

// receiptAmount names what a mail holds.
func receiptAmount(r receipt.Receipt) string {
	switch r.Kind {
	case receipt.LicenseKey:
		return "Licence key"
	case receipt.LostKey:
		return "Replacement licence key"
	}
	return pricing.Format(r.Amount, strings.ToUpper(r.Currency))
}
