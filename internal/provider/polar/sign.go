package polar

import (
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/webhook"
)

// testAmount is the price of a made-up order, in cents.
const testAmount = 1000

func (r *receiver) SignOrder(t provider.TestOrder, now time.Time) (provider.Delivery, error) {
	now = now.UTC().Truncate(time.Microsecond)
	o := order{BillingReason: "purchase", Currency: "usd", Total: testAmount}
	o.ID, o.CreatedAt, o.Status, o.ProductID, o.Seats = t.ID, &now, "paid", t.Product, &t.Quantity
	o.CustomerID, o.Product.Name = t.CustomerID, "Test order"
	o.Customer = &customer{record: record{ID: t.CustomerID, CreatedAt: &now}, ExternalID: t.Subject, Email: t.Email}
	eventType := "order.paid"
	if t.Refunded {
		eventType, o.Status, o.Refunded, o.ModifiedAt = "order.refunded", "refunded", testAmount, &now
	}
	body, err := json.Marshal(struct {
		Type      string    `json:"type"`
		Timestamp time.Time `json:"timestamp"`
		Data      order     `json:"data"`
	}{eventType, now, o})
	if err != nil {
		return provider.Delivery{}, err
	}
	id := uuid.NewSHA1(uuid.NameSpaceURL, []byte(eventType+" "+t.ID)).String()
	header, err := webhook.Sign(webhook.Polar(), webhook.Message{ID: id, Time: now, Body: body}, r.secrets...)
	return provider.Delivery{Header: header, Body: body}, err
}
