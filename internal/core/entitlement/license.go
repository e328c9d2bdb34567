package entitlement

import (
	"maps"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Licensed reports whether an object is a purchase of a plan whose buyers need no account.
// An app store tells no address to mail a key to, so its buyers always need one.
func (c *Catalog) Licensed(connection string, o *billing.Object) bool {
	conn := c.Connections[connection]
	return !o.Facts.Store && conn.IsPurchase(o) && slices.ContainsFunc(o.Items(), func(item billing.Item) bool {
		offer, _ := conn.OfferOf(o.Kind, item)
		return c.Plans[offer.Plan].License
	})
}

// SellsLicenses reports whether any plan's buyers need no account.
func (c *Catalog) SellsLicenses() bool {
	for _, plan := range c.Plans {
		if plan.License {
			return true
		}
	}
	return false
}

// Ends returns when each feature that a subject has now is due to end, where that is by a
// horizon. Subscriptions are taken to renew, so lapse_after ends none.
func (c *Catalog) Ends(purchases []Purchase, grants []Grant, now, horizon time.Time) map[string]time.Time {
	purchases = slices.DeleteFunc(slices.Clone(purchases), func(p Purchase) bool {
		return p.Object.Access(c.Connections[p.Connection].Rules, now).Reason == billing.Lapsed
	})
	renewing := *c
	renewing.Connections = maps.Clone(c.Connections)
	for name, conn := range renewing.Connections {
		conn.Rules.LapseAfter = nil
		renewing.Connections[name] = conn
	}
	totals := renewing.Tally(purchases, grants, now).Totals
	held, ends := c.Entitle(totals), map[string]time.Time{}
	for at := totals.Until; at.After(now) && !at.After(horizon); now, at = at, totals.Until {
		totals = renewing.Tally(purchases, grants, at).Totals
		for name, f := range held.Features {
			if f.Granted && ends[name].IsZero() && !c.EntitleTo(totals, name).Granted {
				ends[name] = at
			}
		}
	}
	return ends
}
