package alert

import (
	"fmt"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// storePatience is how long after a payment a store's API may lag or fail before a person is told.
const storePatience = 10 * time.Minute

// A finding is an alert's code, and what its message says after the purchase's name.
type finding struct{ code, text string }

// ofStorePurchase returns what needs a person in an app store's purchase that would give access.
func ofStorePurchase(o *store.Object, catalog *entitlement.Catalog, now time.Time) (found []finding) {
	add := func(code, format string, args ...any) {
		found = append(found, finding{code, fmt.Sprintf(format, args...)})
	}
	switch unknown := o.UnknownReference(); {
	case o.Subject == "" && unknown:
		add(NoSubject, "is paid for, but has a store token that this database has not handed out. Nobody has access until that token's subject asks for it again, or an app submits the purchase.")
	case o.Subject == "" && !o.Facts.Shared:
		// Each of a family is sent a purchase, whether or not they ever open the app.
		add(NoSubject, "is paid for, but has no store token. Nobody has access until an app submits the purchase.")
	case unknown:
		add(UnknownReference, "has a store token that this database has not handed out. It belongs to %q on weaker evidence (%s), which may be wrong.", o.Subject, o.Attribution)
	}

	plans, overdue := catalog.Connections[o.Connection].Plans(&o.Object), now.Sub(o.State.StartedAt) >= storePatience
	deadline := o.Facts.AcknowledgeBy.Format(time.RFC3339)
	switch {
	case !o.Facts.Unacknowledged():
	case o.Subject == "" || len(plans) == 0:
		add(Unacknowledged, "is not acknowledged, since it lacks an owner or a plan. The store's deadline is %s.", deadline)
	case overdue && o.Reads.Failures+o.Reads.AcknowledgeFailures > 0:
		add(Unacknowledged, "is not acknowledged, since the calls to the store fail. Its deadline is %s.", deadline)
	}
	// Testers can clear their purchases.
	if o.Reads.NotFound && overdue && !o.Facts.Test {
		add(PurchaseMissing, "is not found when the store is asked for it. Its access is unchanged.")
	}
	if o.Facts.ForATime && slices.ContainsFunc(plans, func(plan string) bool { return catalog.Plans[plan].Lasts == 0 }) {
		add(TermMissing, "was sold as a subscription that does not renew, but its plan has no length, so it never ends.")
	}
	return found
}
