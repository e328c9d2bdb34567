package paddle

import (
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

// SignOrder includes the customer in the transaction, since nobody can be asked for it.
func (r *receiver) SignOrder(t provider.TestOrder, signedAt time.Time) (provider.Delivery, error) {
	now := signedAt.Add(t.Ahead).UTC().Truncate(time.Microsecond)
	made := func(id, status string) record { return record{id, status, now, now} }
	sums := totals{Total: provider.TestAmount, GrandTotal: provider.TestAmount}

	bought := transaction{Origin: "api", Currency: "USD", BilledAt: now, Customer: customer{record: made(t.CustomerID, "active"), Email: t.Email}}
	bought.sale = sale{made(t.ID, "completed"), t.CustomerID, provider.TestMetadata(t.Subject), []item{{Quantity: t.Quantity}}}
	bought.Items[0].Price.ID, bought.Items[0].Price.ProductID = t.Product, t.Product
	bought.Details.Totals, bought.Details.Lines = sums, []line{{ID: t.ID, PriceID: t.Product, Totals: sums}}
	bought.Details.Lines[0].Product.Name = "Test order"

	event := envelope[provider.Object]{Type: "transaction.completed", Data: &bought}
	if t.Refunded {
		event.Type, event.Data = "adjustment.updated", &adjustment{made(t.ID, "approved"), "refund", t.ID, t.CustomerID, "USD", sums, nil}
	}
	event.ID = event.Type + ":" + t.ID
	// A time always encodes.
	event.Occurred, _ = json.Marshal(now)
	return r.Sign("", event, signedAt)
}
