package alert

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// KeyOf returns the key of an object's alert.
func KeyOf(o *store.Object, code string) store.AlertKey {
	return store.AlertKey{Connection: o.Connection, Code: code, About: o.String()}
}

// OfObject returns the alerts that an object calls for. Messages hold ids and no
// personal details. readable says that the provider can be asked about it. It is pure.
func OfObject(o *store.Object, readable bool, catalog *entitlement.Catalog, now time.Time) (alerts []store.Alert) {
	conn, configured := catalog.Connections[o.Connection]
	if !configured {
		return nil
	}
	raise := func(code string, mark int64, expires time.Time, format string, args ...any) {
		alerts = append(alerts, store.Alert{
			AlertKey: KeyOf(o, code), Subject: o.Subject, Mark: mark, ExpiresAt: expires,
			Message: "The " + o.String() + " " + fmt.Sprintf(format, args...),
		})
	}
	if status := o.UnknownStatus(); status != "" {
		until := ""
		if end := o.StatedEnd(); !end.IsZero() {
			until = " until the end that the provider states, " + end.Format(time.RFC3339)
		}
		raise(UnknownStatus, o.Unknown.Version.UnixMicro(), time.Time{},
			"has the status %q, which Paidup did not know when it arrived. Its last known state stands%s.", status, until)
	}

	purchase := conn.IsPurchase(&o.Object)
	if (purchase || o.Kind == billing.Charge && o.Facts.OrderID != "") && o.Contested() && !o.Reads.NeedsSettledRead {
		raise(ContestedOrder, o.Version.UnixMicro(), time.Time{},
			"is taken as %s, but a newer event says less, as after a failed refund.", o.State.Status)
	}
	switch payment := o.Kind == billing.Order && o.Known() && (o.Facts.Billing == billing.Recurring || o.Facts.SubscriptionID != ""); {
	case payment && o.RefundedInFull():
		raise(RefundedPayment, 0, time.Time{}, "was refunded in full. It paid for subscription %s, whose access is unchanged.", o.Facts.SubscriptionID)
	case payment && o.DisputeLost():
		raise(DisputedPayment, 0, time.Time{}, "was charged back. It paid for subscription %s, which keeps its access unless the provider ends it.", o.Facts.SubscriptionID)
	}
	if o.Kind == billing.Charge && o.Facts.OrderID == "" && !readable && (o.RefundedInFull() || o.DisputeLost()) {
		raise(UntracedPayment, 0, time.Time{}, "was refunded in full or charged back, and no event says what it paid for, so no access has ended.")
	}
	noReadWillTell := o.Reads.Wanted.IsZero() || o.Reads.Failures > 0
	if conn.Rules.PastDueGrace != nil && o.PaymentUnchecked() && noReadWillTell {
		raise(PaymentUnchecked, o.State.PeriodStart.UnixMicro(), time.Time{},
			"is past due in a new period. Its grace counts from %s, since no payment after that is known, but Paidup could not ask the provider for one.", o.PastDueSince().Format(time.RFC3339))
	}

	// What gives no access anyway needs nobody, and nor does what a read is about to tell.
	access := o.Access(conn.Rules, now)
	unanswered := o.Incomplete() && noReadWillTell
	switch {
	case !access.Granted:
	case purchase && o.Facts.Store:
		for _, f := range ofStorePurchase(o, catalog, now) {
			raise(f.code, 0, access.End, "%s", f.text)
		}
	case purchase:
		// The items may turn out to be a licence, which needs no subject.
		mayBeLicense := o.State.Lacks == billing.LacksItems && !noReadWillTell && catalog.SellsLicenses()
		if o.Subject == "" && !mayBeLicense {
			raise(NoSubject, 0, access.End, "of customer %s is paid for, but names no valid subject, so nobody has access.", o.Facts.CustomerID)
		}
		if o.UnknownReference() && o.Subject != "" {
			raise(UnknownReference, 0, access.End, "has a checkout's reference that this database did not make for it. It belongs to %q on weaker evidence (%s), which may be wrong.", o.Subject, o.Attribution)
		}
		if unanswered && o.State.Lacks == billing.LacksItems {
			raise(UnknownItems, 0, access.End, "is paid for, but its events do not list all that was bought, and the rest gives nothing.")
		}
		if o.Facts.FirstPaymentVoid {
			raise(FirstPaymentVoid, 0, access.End, "gives access, although its first payment failed and will not be tried again.")
		}
	case unanswered && o.Facts.Billing == "":
		raise(UnclassifiedOrder, 0, time.Time{}, "is paid, but nothing says whether it is a one-time purchase, so it gives nothing.")
	}
	if access.Granted && purchase {
		if products := conn.Unmapped(&o.Object); len(products) > 0 {
			raise(UnmappedProduct, 0, access.End, "is for product %s, which no plan names, so it gives nothing.", strings.Join(products, ", "))
		}
	}
	return alerts
}

// OfMisdated returns the alert for an entry of history whose date was not believed. A
// dismissal holds until a later date is claimed.
func OfMisdated(connection, about string, e store.Entry) store.Alert {
	return store.Alert{
		AlertKey: store.AlertKey{Connection: connection, Code: FutureDate, About: about}, Subject: e.Subject, ObjectID: e.ObjectID, Mark: e.Misdated.UnixMicro(),
		Message: fmt.Sprintf("What the provider said of the %s was dated %s, far ahead of the clock. It counts as of its event's own time, or else as older than all the rest.",
			about, e.Misdated.Format(time.RFC3339)),
	}
}

// Digest stands for an alert's content in the row that it is about. It is empty
// for an alert with no message.
func Digest(a store.Alert) string {
	if a.Message == "" {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %d", a.Message, a.Subject, a.Mark, a.ExpiresAt.UnixMicro()))
	return hex.EncodeToString(sum[:8])
}
