package alert

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// sunsetWarning is how long before the end of an API version the alert comes.
const sunsetWarning = 90 * 24 * time.Hour

// failingAfter is how long the read of an applied event may fail before a person is told.
const failingAfter = time.Hour

// Update is a set of alerts to raise and to clear.
type Update struct {
	Raise []store.Alert
	Clear []store.AlertKey
}

// Set raises an alert where its cause holds, and otherwise clears it.
func (u *Update) Set(holds bool, a store.Alert) {
	if holds {
		u.Raise = append(u.Raise, a)
	} else {
		u.Clear = append(u.Clear, a.AlertKey)
	}
}

// Apply stores the update.
func (u *Update) Apply(ctx context.Context, tx *store.Tx) error {
	for _, key := range u.Clear {
		if err := tx.ClearAlert(ctx, key); err != nil {
			return err
		}
	}
	for _, a := range u.Raise {
		if err := tx.RaiseAlert(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

// About returns an alert about a whole connection.
func About(connection, code, message string) store.Alert {
	return store.Alert{AlertKey: store.AlertKey{Connection: connection, Code: code}, Message: message}
}

// OfFailing returns the alert for a connection's failing events.
func OfFailing(connection string, events int64) store.Alert {
	return About(connection, FailingEvents, fmt.Sprintf("Events that could not be applied, or whose read from the provider keeps failing: %d.", events))
}

// apply writes only what differs from the standing alerts of connections, so
// that the usual update, which changes nothing, costs no write.
func (s Alerts) apply(ctx context.Context, decide func(standing []store.Alert, u *Update) error) error {
	standing, err := s.DB.ConnectionAlerts(ctx)
	if err != nil {
		return err
	}
	var u Update
	if err := decide(standing, &u); err != nil {
		return err
	}
	u.Clear = slices.DeleteFunc(u.Clear, func(key store.AlertKey) bool {
		return !slices.ContainsFunc(standing, func(a store.Alert) bool { return a.AlertKey == key })
	})
	u.Raise = slices.DeleteFunc(u.Raise, func(b store.Alert) bool {
		return slices.ContainsFunc(standing, func(a store.Alert) bool {
			return a.AlertKey == b.AlertKey && a.Message == b.Message && a.Mark >= b.Mark
		})
	})
	if len(u.Raise)+len(u.Clear) == 0 {
		return nil
	}
	return s.DB.Write(ctx, u.Apply)
}

// review updates the alerts that follow from the inbox. Doing that every few seconds,
// and when somebody looks, spares every delivery a statement.
func (s Alerts) review(ctx context.Context) error {
	return s.apply(ctx, func(standing []store.Alert, u *Update) error {
		abandoned, err := s.DB.CountAbandoned(ctx)
		if err != nil {
			return err
		}
		for _, t := range abandoned {
			a := About(t.Name, AbandonedEvents, fmt.Sprintf("Events that are no longer retried: %d.", t.Count))
			a.Mark = t.Time.UnixMicro() + t.Count
			u.Raise = append(u.Raise, a)
		}
		failing, err := s.DB.CountFailing(ctx, s.DB.Now().Add(-failingAfter))
		if err != nil {
			return err
		}
		for _, t := range failing {
			a := OfFailing(t.Name, t.Count)
			// A database's passing fault is over by the first retry. The ledger itself
			// raises the alert for an event that cannot be read.
			retried := s.DB.Now().Sub(t.Time) > 2*billing.Backoff(1)
			if retried || slices.ContainsFunc(standing, func(b store.Alert) bool { return b.AlertKey == a.AlertKey }) {
				u.Raise = append(u.Raise, a)
			}
		}
		for _, a := range standing {
			if turnedAway[a.Code] != "" {
				if err := s.reviewTurnedAway(ctx, a, u); err != nil {
					return err
				}
			}
			gone := a.Code == AbandonedEvents && store.TallyOf(abandoned, a.Connection).Count == 0 ||
				a.Code == FailingEvents && store.TallyOf(failing, a.Connection).Count == 0
			if kinds[a.Code].endedByEvent {
				// The mark of such an alert is the newest event at the time.
				newer, err := s.DB.NewestEvent(ctx, a.Connection, a.Mark)
				if err != nil {
					return err
				}
				gone = newer != 0
			}
			if gone {
				u.Clear = append(u.Clear, a.AlertKey)
			}
		}
		return nil
	})
}

// Observe updates the alerts that follow from one call to a provider.
func (s Alerts) Observe(ctx context.Context, connection string, call provider.Call) error {
	return s.apply(ctx, func(_ []store.Alert, u *Update) error {
		noScope := About(connection, TokenRefused, fmt.Sprintf("The API token or key lacks the permission for %s.", call.Resource))
		noScope.About = call.Resource
		for cause, a := range map[provider.Cause]store.Alert{
			provider.TokenRefused: About(connection, TokenRefused, "The provider refuses the API token or key."),
			provider.RateLimited:  About(connection, RateLimited, "The provider answers that its rate limit is reached (429)."),
			provider.VersionGone:  About(connection, APIVersionGone, "The provider does not serve the API version that Paidup asks for (404)."),
			provider.ScopeMissing: noScope,
		} {
			// Any other failure says nothing about this cause.
			if call.Err == nil || call.Err.Cause == cause && !call.Optional {
				u.Set(call.Err != nil, a)
			}
		}
		if call.Err == nil {
			u.Set(!call.Sunset.IsZero() && call.Sunset.Sub(s.DB.RealNow()) < sunsetWarning, About(connection, APIVersionEnding,
				"The provider will remove this API version on "+call.Sunset.Format(time.DateOnly)+"."))
			u.Set(call.Replaced, About(connection, APIVersionReplaced,
				"The provider no longer serves the API version that this release was made for. Paidup goes on with the provider's current one."))
		}
		return nil
	})
}

// Retire clears the alerts that nothing could clear any more, because their
// connection has no API token now, or is gone.
func (s Alerts) Retire(ctx context.Context, hasToken func(connection string) bool) error {
	return s.apply(ctx, func(standing []store.Alert, u *Update) error {
		for _, a := range standing {
			if kinds[a.Code].needsToken && !hasToken(a.Connection) {
				u.Clear = append(u.Clear, a.AlertKey)
			}
		}
		return nil
	})
}
