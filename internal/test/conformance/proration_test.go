package conformance

import (
	"fmt"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// Five seats become ten with half of the period left. A seat costs $3.60 with its tax.
func TestAProratedChangeIsBilledOnceAndGetsItsReceipt(t *testing.T) {
	for _, tt := range []struct {
		proration string
		// The totals of the receipts that follow the change, and the renewal after it.
		atOnce  []string
		renewal string
	}{
		{"now", []string{"9.00"}, "36.00"},
		{"next_invoice", nil, "45.00"},
	} {
		t.Run(tt.proration, func(t *testing.T) {
			eachWebShop(t, func(t *testing.T, s apptest.Shop) {
				if s.App.Shop.Providers[s.Account.Name].API().Changer == nil {
					t.Skip("the provider takes no changes from Paidup")
				}
				want := []string{"18.00"}
				wantReceipts := func(more ...string) {
					t.Helper()
					s.Flush()
					s.Settle()
					want = append(want, more...)
					for i, receipt := range s.WantReceipts(len(want)) {
						apptest.WantText(t, receipt.Subject+receipt.Text, "$"+want[i])
					}
					s.WantAlerts()
				}
				s.Sold("acme", books.Monthly, 5)
				wantReceipts()

				period := s.Account.State().Subscriptions[0]
				half := period.PeriodEnd.Sub(period.PeriodStart) / 2
				s.Clock.Advance(period.PeriodStart.Add(half).Sub(s.Clock.Now()))
				change(s, fmt.Sprintf(`{"quantity":10,"proration":%q}`, tt.proration))
				wantReceipts(tt.atOnce...)
				s.WantSeats("acme", 10)

				s.Send(s.Tick(half)...)
				wantReceipts(tt.renewal)
				s.WantSeats("acme", 10)
				apptest.Want(t, "purchases", len(s.Subject("acme").Purchases), 1)
			}, apptest.WithToken, apptest.WithReceipts)
		})
	}
}
