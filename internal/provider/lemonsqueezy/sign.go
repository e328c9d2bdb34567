package lemonsqueezy

import (
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

func (r *receiver) SignOrder(t provider.TestOrder, signedAt time.Time) (provider.Delivery, error) {
	now := signedAt.Add(t.Ahead).UTC().Truncate(time.Microsecond)
	m := meta{EventName: "order_created", TestMode: new(!r.live), CustomData: provider.TestMetadata(t.Subject)}
	a := attributes{
		origin: origin{StoreID: r.store, CustomerID: id(t.CustomerID), TestMode: m.TestMode, UserEmail: t.Email},
		Status: "paid", CreatedAt: now, UpdatedAt: now,
	}
	a.Currency, a.Total = "USD", provider.TestAmount
	a.OrderItem = orderItem{OrderID: id(t.ID), VariantID: id(t.Product), ProductName: "Test order", Quantity: &t.Quantity, TestMode: m.TestMode}
	if t.Refunded {
		m.EventName, a.Status, a.Refunded = "order_refunded", "refunded", provider.TestAmount
	}
	return r.Sign("", envelope[attributes]{m, object{orders, id(t.ID), a}}, signedAt)
}
