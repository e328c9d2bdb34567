package books

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// State returns a copy of the true state, whatever the faults.
func (a *Account) State() (s State) {
	a.Locked(func(d *Desk) {
		s = State{
			Now: d.Now, Customers: slices.Clone(d.Customers), Checkouts: slices.Clone(d.Checkouts), Subscriptions: slices.Clone(d.Subscriptions),
			Payments: slices.Clone(d.Payments), Portals: slices.Clone(d.Portals), Counts: maps.Clone(d.Counts), Linked: maps.Clone(d.Linked),
			Catalog: d.Catalog, Endpoints: slices.Clone(d.Endpoints),
		}
	})
	return s
}

// Subscription returns the truth about one, or the zero value.
func (a *Account) Subscription(id string) (s Subscription) {
	a.Locked(func(d *Desk) { s, _ = ByID(d.Subscriptions, id) })
	return s
}

// Restore has a new account go on from another's State, as JSON. It keeps its own
// catalog and endpoint.
func (a *Account) Restore(saved json.RawMessage) (err error) {
	a.Locked(func(d *Desk) {
		// The endpoints are numbered afresh.
		endpoints := d.Counts[OfEndpoint]
		err = json.Unmarshal(saved, &d.State)
		d.Counts[OfEndpoint] = endpoints
	})
	return err
}

// Purchase is the truth about a subscription or a one-time order.
type Purchase struct {
	ID, Subject string
	OneTime     bool
	Items       []Item
	// InForce is true of a subscription that is trialing, active, or past due and not held, and of
	// an order that is paid, not wholly refunded, and has no lost dispute.
	InForce bool
	// StopsAt is a scheduled cancellation or pause.
	PeriodEnd, StopsAt time.Time
	// PastDueAt is set while a subscription is past due.
	PastDueAt time.Time
}

// Purchases returns the truth about the subscriptions and one-time orders.
func (a *Account) Purchases() (all []Purchase) {
	a.Locked(func(d *Desk) {
		subject := func(m Metadata, buyer Customer) string {
			if named, ok := m[SubjectKey].(string); ok {
				return named
			}
			return d.Customers[buyer.N-1].ExternalID
		}
		for _, s := range d.Subscriptions {
			p := Purchase{ID: s.ID, Subject: subject(s.Metadata, s.Customer), Items: s.Items, InForce: s.Running() && !s.Held, PeriodEnd: s.PeriodEnd}
			if s.Scheduled != "" {
				p.StopsAt = s.PeriodEnd
			}
			if s.Status == PastDue {
				p.PastDueAt = s.StatusAt
			}
			all = append(all, p)
		}
		for _, p := range d.Payments {
			if p.Cause == Buy {
				inForce := p.Status == Paid && !p.Disputed(Lost) && (p.Total == 0 || p.Refunded() < p.Total)
				all = append(all, Purchase{ID: p.ID, Subject: subject(p.Metadata, p.Customer), OneTime: true, Items: p.Items, InForce: inForce})
			}
		}
	})
	return all
}

// Charged returns the provider's ids of the payments that took money.
func (a *Account) Charged() (ids []string) {
	a.Locked(func(d *Desk) {
		for _, p := range d.Payments {
			if p.Status == Paid && p.Total > 0 && !p.Shared {
				ids = append(ids, p.ID)
			}
		}
	})
	return ids
}
