package scenario

import (
	"slices"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// withBalance is a bill of $100 and $20 of tax, to which Polar applied a balance.
func withBalance(cents int) fields {
	return fields{"net_amount": 10000, "tax_amount": 2000, "total_amount": 12000, "applied_balance_amount": cents, "due_amount": 12000 + cents}
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestAReceiptShowsTheBillsOwnFiguresAndTheBalanceApplied(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(paidNow(w, "credit", withBalance(-11500)), paidNow(w, "debt", withBalance(40)),
			paidNow(w, "untaxed", fields{"total_amount": 1000, "applied_balance_amount": -300}))
		w.Pass(0)
		sent := w.WantReceipts(3)
		wantText(t, "with a credit", words(sent[0].Text), "Subtotal: $100.00 Tax: $20.00 Credit: -$115.00 Total paid: $5.00")
		wantText(t, "its HTML", sent[0].HTML, "$100.00", "$20.00", "-$115.00", "$5.00")
		wantText(t, "with a debt", words(sent[1].Text), "Subtotal: $100.00 Tax: $20.00 Arrears: $0.40 Total paid: $120.40")
		wantText(t, "its HTML", sent[1].HTML, "$0.40")
		wantText(t, "with no tax", words(sent[2].Text), "Subtotal: $10.00 Credit: -$3.00 Total paid: $7.00")
	}, apptest.WithReceipts)
}

func TestWhatTheFirstReleaseStoredWithoutItsCreditStillWorks(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		e := paidNow(w, "acme", withBalance(-11500))
		w.Deliver(e)
		for _, table := range []string{"receipts", "objects"} {
			storetest.Exec(t, w.Config.Database, `UPDATE `+table+` SET data = replace(data, ',"credit":11500', '')`)
		}
		w.Pass(0)
		text := words(w.WantReceipts(1)[0].Text)
		wantText(t, "the receipt", text, "Total paid: $5.00")
		want(t, "figures that cannot be the bill's are shown", strings.Contains(text, "Subtotal") || strings.Contains(text, "Tax"), false)

		// The same copy, now with its credit, is no disagreement to ask the provider about.
		w.Deliver(raw(e.Type, string(e.Body)))
		w.WantFinished()
	}, apptest.WithReceipts, apptest.WithToken)
}

func TestACreditAtStripeOrPaddleIsShownToo(t *testing.T) {
	for provider, tt := range map[string]struct {
		eventType string
		bill      books.Fields
	}{
		"stripe": {"invoice.paid", books.Fields{
			"data.object.total": 12000, "data.object.total_taxes": []fields{{"amount": 2000}}, "data.object.tax": nil,
			"data.object.amount_due": 500, "data.object.amount_paid": 500,
		}},
		"paddle": {"transaction.completed", books.Fields{"data.details.totals": fields{"tax": "2000", "total": "12000", "grand_total": "500"}}},
	} {
		t.Run(provider, func(t *testing.T) {
			newAccount := fakes.All[slices.IndexFunc(fakes.All, func(m books.Maker) bool { return fakes.Setup(m).Provider == provider })]
			apptest.OnBoth(t, newAccount, func(t *testing.T, s apptest.Shop) {
				_, sale := s.Sell(books.One("acme", books.Monthly, 5))
				s.Send(books.Named(sale, tt.eventType).With(tt.bill))
				s.Send(slices.DeleteFunc(sale, func(e books.Event) bool { return !strings.HasPrefix(e.Type, "customer.") })...)
				s.Pass(0)
				wantText(t, "the receipt", words(s.WantReceipts(1)[0].Text), "Subtotal: $100.00 Tax: $20.00 Credit: -$115.00 Total paid: $5.00")
			}, apptest.WithReceipts)
		})
	}
}
