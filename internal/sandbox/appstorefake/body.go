package appstorefake

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// snapshot shows a purchase with its last transaction.
func (d *dialect) snapshot(s books.State, purchase string) (Notification, bool) {
	if sub, ok := books.ByID(s.Subscriptions, purchase); ok {
		return d.about(s, s.LastPaid(sub), s.Now), true
	}
	if p, ok := books.ByID(s.Payments, purchase); ok && p.Cause == books.Buy {
		return d.about(s, p, s.Now), true
	}
	return Notification{}, false
}

func (d *dialect) envelope(at time.Time) Notification {
	return Notification{Version: "2.0", SignedDate: at.UnixMilli(), Data: Data{AppAppleID: d.appAppleID(), BundleID: d.bundleID, Environment: d.environment}}
}

// about shows a payment, and how its subscription stands if it has one.
func (d *dialect) about(s books.State, p books.Payment, at time.Time) Notification {
	n := d.envelope(at)
	n.Transaction = d.transaction(s, p, at)
	if sub, ok := books.Nth(s.Subscriptions, p.Subscription.N); ok {
		last := d.transaction(s, s.LastPaid(sub), at)
		n.Data.Status, n.Renewal = status(sub, last), renewal(sub, last)
	}
	return n
}

func status(sub books.Subscription, last *Transaction) int {
	switch {
	case last.RevocationDate != 0:
		return Revoked
	case sub.Live():
		return Active
	case sub.Held:
		return BillingRetry
	case sub.Status == books.PastDue:
		return Grace
	}
	return Expired
}

func (d *dialect) transaction(s books.State, p books.Payment, at time.Time) *Transaction {
	item := p.Items[0]
	t := &Transaction{
		ID: p.ID, OriginalID: p.ID, BundleID: d.bundleID, ProductID: item.ID, Quantity: item.Quantity, Type: typeOf(item.Product),
		PurchaseDate: p.PaidAt.UnixMilli(), OriginalPurchaseDate: p.PaidAt.UnixMilli(), SignedDate: at.UnixMilli(),
		Ownership: "PURCHASED", Environment: d.environment, Reason: "PURCHASE", Storefront: "USA",
		Price: thousandths(p.Total), Currency: strings.ToUpper(p.Currency), AppTransactionID: p.Customer.ID,
	}
	if p.Shared {
		t.Ownership = "FAMILY_SHARED"
	}
	if i := slices.IndexFunc(p.Refunds, func(r books.Adjustment) bool { return r.Status == books.Succeeded }); i >= 0 {
		t.revoke(p.Refunds[i].Created)
	}
	checkout := p.Checkout
	if sub, ok := books.Nth(s.Subscriptions, p.Subscription.N); ok {
		checkout = sub.Checkout
		t.ofSubscription(s, sub, p)
	}
	if token := s.StoreToken(checkout); len(token) == 36 && uuid.Validate(token) == nil {
		t.AppAccountToken = strings.ToLower(token)
	}
	return t
}

func (t *Transaction) ofSubscription(s books.State, sub books.Subscription, p books.Payment) {
	t.OriginalID, t.Group, t.ExpiresDate = sub.ID, books.ID("", sub.N), p.PeriodEnd.UnixMilli()
	t.OriginalPurchaseDate = s.Payments[sub.FirstPayment.N-1].PaidAt.UnixMilli()
	if p.Cause == books.Renew {
		t.Reason = "RENEWAL"
	}
	if p.Cause == books.Subscribe && !sub.TrialEnd.IsZero() {
		t.OfferType, t.OfferDiscountType = 1, "FREE_TRIAL"
	}
	later := s.Payments[p.N:sub.LastPayment.N]
	if i := slices.IndexFunc(later, func(l books.Payment) bool { return l.Subscription.N == sub.N && l.Status == books.Paid }); i >= 0 {
		t.IsUpgraded = later[i].Cause == books.ChangePlan
	} else if sub.EndedBy == books.Revoke {
		t.revoke(sub.StatusAt)
	}
}

func (t *Transaction) revoke(at time.Time) {
	t.RevocationDate, t.RevocationType, t.RevocationPercentage = at.UnixMilli(), "REFUND_FULL", 100_000
	if t.Ownership == "FAMILY_SHARED" {
		t.RevocationType, t.RevocationPercentage = "FAMILY_REVOKE", 0
	}
}

func typeOf(p books.Product) string {
	switch {
	case p.Months > 0:
		return "Auto-Renewable Subscription"
	case p.Consumable:
		return "Consumable"
	case p.NonRenewing:
		return "Non-Renewing Subscription"
	}
	return "Non-Consumable"
}

func thousandths(cents int64) int64 { return cents * 10 }

// The reasons for which a subscription expires.
const (
	customerCancelled = 1
	billingError      = 2
)

func renewal(sub books.Subscription, last *Transaction) *Renewal {
	r := &Renewal{
		OriginalID: sub.ID, ProductID: last.ProductID, AutoRenewProductID: sub.NextItems()[0].ID, RenewalDate: last.ExpiresDate,
		AppAccountToken: last.AppAccountToken, SignedDate: last.SignedDate, Environment: last.Environment,
	}
	if sub.Running() && sub.Scheduled == "" {
		r.AutoRenewStatus, r.RenewalPrice, r.Currency = 1, thousandths(sub.NextTotal()), last.Currency
	}
	switch {
	case sub.Status == books.PastDue:
		r.ExpirationIntent, r.InBillingRetry, r.GracePeriodExpiresDate = billingError, true, sub.GraceUntil.UnixMilli()
	case sub.EndedBy == books.GiveUp:
		r.ExpirationIntent = billingError
	case sub.EndedBy == books.Expire:
		r.ExpirationIntent = customerCancelled
	}
	return r
}
