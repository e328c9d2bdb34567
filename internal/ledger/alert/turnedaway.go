package alert

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
)

var turnedAway = map[string]string{
	WrongURL:     "Deliveries with this connection's signature come to another address than its own, and are turned away.",
	BadSignature: "Deliveries that name your products or checkouts are turned away, since their signature does not match or is out of date.",
	Mismatched:   "Deliveries that the store has signed are turned away, since they are for another app, audience or account than this connection names, or are out of date.",
	BodyTooLarge: "Deliveries that name your products, checkouts or app are turned away, since they are larger than max_body_bytes.",
	NotStored:    "A delivery could not be taken or stored, and none has been since.",
}

const getInAgain = "Deliveries get in again. A purchase whose deliveries were turned away may still be unknown."

// OfTurnedAway returns the alert for a provider's delivery that was turned away at a time.
func OfTurnedAway(connection, code string, at time.Time) store.Alert {
	a := About(connection, code, turnedAway[code])
	a.Mark = at.UnixMicro()
	return a
}

// reviewTurnedAway ends such an alert when deliveries get in again, and a reconciliation has
// read what was turned away. After a passing fault, the provider's own retry sees to that.
func (s Alerts) reviewTurnedAway(ctx context.Context, a store.Alert, u *Update) error {
	at := time.UnixMicro(a.Mark)
	stored, err := s.DB.LastStoredDelivery(ctx, a.Connection)
	if err != nil || stored.Before(at) {
		return err
	}
	run, err := s.DB.LastRun(ctx, store.RunScope{Connection: a.Connection})
	madeGood := a.Code == NotStored || run.State == store.Complete && !run.StartedAt.Before(at)
	// Raising one that was dismissed would change nothing, at the cost of a write.
	if madeGood || a.DismissedBy == "" {
		a.Message = getInAgain
		u.Set(!madeGood, a)
	}
	return err
}
