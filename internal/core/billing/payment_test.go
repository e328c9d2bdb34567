package billing_test

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

func TestAReceiptIsDueForARecentPaymentInEveryOrder(t *testing.T) {
	created := func(on int, status billing.Status, amount int64) billing.State {
		return billing.State{Status: status, StartedAt: day(on), Money: billing.Money{Amount: amount}}
	}
	since, now := day(10), day(20)
	for name, tt := range map[string]struct {
		arrivals []arrival
		want     bool
	}{
		"paid a week ago":           {[]arrival{signed(13, created(13, billing.Paid, 5))}, true},
		"paid eight days ago":       {[]arrival{signed(12, created(12, billing.Paid, 5))}, false},
		"an old order, touched now": {[]arrival{read(19, created(2, billing.Paid, 5))}, false},
		"an old order, paid now":    {[]arrival{signed(2, created(2, billing.Pending, 5)), signed(19, created(2, billing.Paid, 5))}, true},
		"paid long after, touched":  {[]arrival{signed(2, created(2, billing.Pending, 5)), signed(5, created(2, billing.Paid, 5)), signed(19, created(2, billing.Paid, 5))}, false},
		"paid on a slow clock":      {[]arrival{signed(15, created(15, billing.Pending, 5)), signed(9, created(15, billing.Paid, 5))}, true},
		"paid and then refunded":    {[]arrival{signed(18, created(18, billing.Paid, 5)), signed(19, created(18, billing.Refunded, 5))}, true},
		"not paid":                  {[]arrival{signed(19, created(19, billing.Pending, 5))}, false},
		"paid with nothing to pay":  {[]arrival{signed(19, created(19, billing.Paid, 0))}, false},
	} {
		inEveryOrder(tt.arrivals, func(arrivals []arrival) {
			p, paid := merged(order, arrivals...).Payment()
			if got := paid && p.NeedsReceipt(since, now); got != tt.want {
				t.Errorf("%s: due = %t", name, got)
			}
		})
	}
	if (billing.Payment{PaidAt: day(9)}).NeedsReceipt(since, day(11)) {
		t.Error("a payment from before receipts were turned on is due one")
	}
}
