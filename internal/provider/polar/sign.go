package polar

import (
	"time"

	"github.com/google/uuid"

	"github.com/paidup-dev/paidup/internal/provider"
)

func (r *receiver) SignOrder(t provider.TestOrder, signedAt time.Time) (provider.Delivery, error) {
	now := signedAt.Add(t.Ahead).UTC().Truncate(time.Microsecond)
	o := order{BillingReason: "purchase", Currency: "usd", Total: provider.TestAmount}
	o.ID, o.CreatedAt, o.Status, o.ProductID, o.Seats = t.ID, &now, "paid", t.Product, &t.Quantity
	o.CustomerID, o.Product.Name = t.CustomerID, "Test order"
	o.Customer = &customer{record: record{ID: t.CustomerID, CreatedAt: &now}, ExternalID: provider.Exact(t.Subject), Email: t.Email}
	eventType := "order.paid"
	if t.Refunded {
		eventType, o.Status, o.Refunded, o.ModifiedAt = "order.refunded", "refunded", provider.TestAmount, &now
	}
	id := uuid.NewSHA1(uuid.NameSpaceURL, []byte(eventType+" "+t.ID)).String()
	return r.Sign(id, struct {
		Type      string    `json:"type"`
		Timestamp time.Time `json:"timestamp"`
		Data      order     `json:"data"`
	}{eventType, now, o}, signedAt)
}
