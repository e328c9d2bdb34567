package stripe

import (
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

// SignOrder puts the line items into the session, since nobody can be asked for them.
func (r *receiver) SignOrder(t provider.TestOrder, signedAt time.Time) (provider.Delivery, error) {
	created, customer, intent := seconds(signedAt.Add(t.Ahead).Unix()), link{ID: t.CustomerID}, link{ID: t.ID}
	item := line{Quantity: &t.Quantity, Description: "Test order"}
	item.Price.ID, item.Price.Product.ID = t.Product, t.Product
	bought := &session{
		ID: t.ID, Mode: "payment", Status: "complete", PaymentStatus: "paid", Created: created, Metadata: provider.TestMetadata(t.Subject),
		Customer: customer, PaymentIntent: intent, Currency: "usd", Total: provider.TestAmount, Lines: list[line]{Data: []line{item}},
	}
	bought.Buyer.Email = t.Email

	event, data := envelope{Object: "event", Type: "checkout.session.completed", Livemode: &r.live}, provider.Object(bought)
	if t.Refunded {
		event.Type, data = "charge.refunded", &charge{movement{t.ID, "succeeded", intent, provider.TestAmount, "usd"}, customer, provider.TestAmount}
	}
	event.ID = event.Type + ":" + t.ID
	// Neither can fail to encode.
	event.Created, _ = json.Marshal(created)
	event.Data.Object, _ = json.Marshal(data)
	return r.Sign("", event, signedAt)
}
