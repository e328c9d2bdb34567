package ledger

import (
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

// A judge decides what a write stores, from what the write has loaded. It has no
// database and no clock.
type judge struct {
	Origin
	settings Connection
	revision *store.Revision
	now      time.Time
	// realNow differs where the emulator has moved time on.
	realNow time.Time
}

// objectVerdict is what is to be stored with an object.
type objectVerdict struct {
	// receipt is the payment that needs one, or nil.
	receipt *billing.Payment
	// keyMail is set where the buyer is to be mailed a licence key.
	keyMail bool
	alerts  alert.Update
	notices []noticeVerdict
	// noticesMove is set where waiting notices have a new owner.
	noticesMove bool
}

// object plans a merged row's reads, in place, and decides on its receipt and its alerts.
func (j judge) object(r *row, buyer *store.Customer) (v objectVerdict) {
	conn, readable := j.revision.Connections[r.Connection], j.settings.canRead(r.Ref)
	r.Revision, r.ReadAt = 0, time.Time{}
	if MayBePurchase(&r.Object.Object) {
		r.Revision = j.revision.ID
	}
	if r.Contested() && r.learned() && readable {
		r.Reads.NeedsSettledRead = true
	}
	if j.needsMore(r) {
		r.Reads.Want(j.now)
	}
	if r.Facts.Store {
		r.Reads.PlanAcknowledgement(r.Facts.Unacknowledged() && r.Subject != "" && conn.Serves(&r.Object.Object, j.now), j.now)
	}
	v.receipt, v.keyMail = j.receipt(r, buyer, conn), j.keyMail(r, buyer)
	// Reads by the clock are planned even without a token, for when one is added.
	if !billing.MadeUp(r.Ref.ID) {
		r.ReadAt = r.Reads.Next(&r.Object.Object, conn.Rules, j.settings.SettleAfter).Truncate(time.Microsecond)
	}
	v.alerts = j.alerts(r, alert.OfObject(&r.Object, readable, &j.revision.Catalog, j.now))
	v.notices = j.notices(r)
	v.noticesMove = len(j.revision.Notices) > 0 && r.Kind == billing.Subscription && r.stored.Known() && r.Subject != r.stored.Subject
	return v
}

// needsMore reports whether news has left an object incomplete, in a way that a
// read has not just failed to mend. A reconciliation's listings show all that a read
// would, and tie charges to their orders; only old payments are not in them.
func (j judge) needsMore(r *row) bool {
	justRead := j.Source == store.FromRead && !r.happened.IsZero()
	incomplete := r.Incomplete() && r.learned() && j.Source != store.FromReconciliation
	return (incomplete || r.PaymentUnchecked()) && j.settings.canRead(r.Ref) && !justRead
}

func (j judge) receipt(r *row, buyer *store.Customer, conn entitlement.Connection) *billing.Payment {
	payment, paid := r.Payment()
	if !conn.Receipts || !paid || r.Receipted || !payment.NeedsReceipt(conn.ReceiptsSince, j.realNow) {
		return nil
	}
	if j.settings.canRead(r.Ref) {
		// The read that is due will say what was bought.
		if r.Incomplete() && !r.Reads.Wanted.IsZero() {
			return nil
		}
		// Some providers' events have no address. The receipt goes out when one arrives.
		if buyer.Email == "" && buyer.ErasedAt.IsZero() && j.Source == store.FromEvent {
			r.Reads.Want(j.now)
		}
	}
	r.Receipted = true
	return &payment
}

// alerts notes a row's alerts in it, and returns how they differ from those it had.
func (j judge) alerts(r *row, alerts []store.Alert) (u alert.Update) {
	r.Alerts = nil
	for _, a := range alerts {
		refund := a.Code == alert.RefundedPayment
		if refund && r.subscription.over {
			continue
		}
		if refund {
			a.ExpiresAt = r.subscription.until
		}
		if r.Alerts == nil {
			r.Alerts = map[string]string{}
		}
		r.Alerts[a.Code] = alert.Digest(a)
		early := r.happened.Before(j.HistoryBefore) || j.importsEvent()
		history := early && !r.stored.Known() && (refund || a.Code == alert.DisputedPayment) || refund && r.refundIsHistory
		if !history && r.Alerts[a.Code] != r.stored.Alerts[a.Code] {
			u.Raise = append(u.Raise, a)
		}
	}
	for code := range r.stored.Alerts {
		if r.Alerts[code] == "" {
			u.Clear = append(u.Clear, alert.KeyOf(&r.Object, code))
		}
	}
	return u
}

// subjectVerdict is what is to be stored of a subject.
type subjectVerdict struct {
	store.Subject
	// change is nil where the entitlements stay.
	change *store.Change
	// pushes names the targets that are to be told.
	pushes []string
	alerts alert.Update
}

// subject decides what follows from a subject's new totals, which are as of its ResolvedAt.
func (j judge) subject(before store.Subject, totals entitlement.Totals) (v subjectVerdict, err error) {
	v.Subject = before
	v.Revision, v.ExpiresAt = j.revision.ID, totals.Until
	entitled := j.revision.Entitle(totals)
	v.Plans, v.Payer = entitled.Plans, totals.Payer(before.Payer, before.ResolvedAt)
	v.Entitlements, err = encode(entitled)
	if err != nil {
		return v, err
	}
	text, err := json.Marshal(totals)
	v.Totals = string(text)

	twice := alert.OfSubject(before.Subject, totals)
	v.Alert = alert.Digest(twice)
	if v.Alert != before.Alert {
		v.alerts.Set(v.Alert != "", twice)
	}
	// A subject's first appearance is a change even if it gives nothing: after a
	// restore, the application may remember more than this database does.
	if v.Entitlements != before.Entitlements {
		// The real clock keeps versions rising across a restore, and into a new database.
		v.Version = max(v.Version+1, j.realNow.UnixMilli())
		v.change, v.pushes = &store.Change{
			Subject: before.Subject, Version: v.Version, Revision: v.Revision, At: v.ResolvedAt,
			Source: j.source(before), EventID: j.EventID, Entitlements: v.Entitlements,
		}, j.revision.Targets
		return v, err
	}
	for target, since := range j.revision.Returned {
		if before.Revision < since {
			v.pushes = append(v.pushes, target)
		}
	}
	return v, err
}

// source names the cause of a change, also of one that no write brought about.
func (j judge) source(before store.Subject) store.Source {
	switch {
	case j.Source != "":
		return j.Source
	case before.Revision != j.revision.ID:
		return store.FromCatalog
	}
	return store.FromClock
}

// encode returns the part of a subject's entitlements that a change stores.
func encode(e entitlement.Entitlements) (string, error) {
	text, err := json.Marshal(struct {
		Plans    []string                           `json:"plans"`
		Features map[string]entitlement.Entitlement `json:"features"`
	}{e.Plans, e.Features})
	return string(text), err
}
