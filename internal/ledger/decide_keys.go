package ledger

import (
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// WorthAKey reports whether a purchase was paid for or is on trial, and has neither ended nor been taken back.
func WorthAKey(o *billing.Object) bool {
	if o.Kind == billing.Order {
		// For an order, this depends on no rule and no time.
		return o.Access(billing.Rules{}, time.Time{}).Granted
	}
	return o.Live() || o.State.Status == billing.Paused
}

// keyMail decides whether a purchase's buyer is now to be mailed its key, and marks the row if so.
func (j judge) keyMail(r *row, buyer *store.Customer) bool {
	o, conn := &r.Object.Object, j.revision.Connections[r.Connection]
	// A subscription that moved here from another provider was not bought again.
	if !j.revision.MailsKeys || r.KeyMailed || !MayBePurchase(o) || !conn.IsPurchase(o) || !WorthAKey(o) || o.Facts.ImportedFrom != "" {
		return false
	}
	bought := j.licenseBought(r)
	r.KeyMailed = slices.ContainsFunc(conn.Plans(o), func(name string) bool {
		plan := j.revision.Plans[name]
		return plan.License && bought.NeedsReceipt(plan.LicenseSince, j.realNow)
	})
	// Some providers' events have no address. The mail goes out when one arrives.
	if r.KeyMailed && buyer.Email == "" && buyer.ErasedAt.IsZero() && j.settings.canRead(r.Ref) && j.Source != store.FromRead {
		r.Reads.Want(j.now)
	}
	return r.KeyMailed
}

// licenseBought dates a licence by its payment, its subscription's start, or the change from a plan without one.
func (j judge) licenseBought(r *row) billing.Payment {
	bought, _ := r.Payment()
	before := &r.stored.Object
	if r.Kind == billing.Subscription && len(before.Items()) > 0 && !j.revision.Licensed(r.Connection, before) {
		bought.PaidAt = r.StateVersion
	}
	return bought
}
