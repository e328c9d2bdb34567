package ledger

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// Subject is a subject's entitlements, and what lies behind them.
type Subject struct {
	Subject      string                   `json:"subject"`
	Entitlements entitlement.Entitlements `json:"entitlements"`
	Purchases    []Purchase               `json:"purchases" nullable:"false"`
	Grants       []Grant                  `json:"grants" nullable:"false"`
	Next         *Next                    `json:"next,omitempty" doc:"The earliest of what will happen to the purchases and grants."`
}

// Purchase is a subscription or a one-time order, as people and applications see it.
type Purchase struct {
	ID          string              `json:"id"`
	Connection  string              `json:"connection"`
	Kind        billing.Kind        `json:"kind" enum:"subscription,order"`
	ProviderID  string              `json:"provider_id"`
	CustomerID  string              `json:"customer_id,omitempty" doc:"The provider's id for the buyer."`
	CheckoutID  string              `json:"checkout_id,omitempty" doc:"The provider's id for the checkout that made it. At Google Play, the number of its first order."`
	Subject     string              `json:"subject,omitempty"`
	Attribution billing.Attribution `json:"attribution,omitempty" doc:"The evidence that makes it this subject's."`
	Status      billing.Status      `json:"status"`
	Test        bool                `json:"test,omitempty" doc:"Marks an app store's test purchase on a live connection, which gives access only to test_subjects."`
	Shared      bool                `json:"shared,omitempty" doc:"Marks a purchase that a family member pays for."`
	Items       []Item              `json:"items" nullable:"false"`
	Access      bool                `json:"access" doc:"Whether the purchase gives access now."`
	Reason      billing.Reason      `json:"reason" doc:"The rule that gives or denies access."`
	StartedAt   time.Time           `json:"started_at,omitzero"`
	PeriodEnd   time.Time           `json:"period_end,omitzero"`
	EndsAt      time.Time           `json:"ends_at,omitzero" doc:"When access ends, or ended."`
	Next        *Next               `json:"next,omitempty"`
}

// Item is one product in a purchase.
type Item struct {
	Product  string `json:"product"`
	Price    string `json:"price,omitempty" doc:"Where the provider sells a product by several prices."`
	Quantity int64  `json:"quantity"`
	Refunded bool   `json:"refunded,omitempty" doc:"Marks an item that was refunded by itself, and gives nothing."`
	Empty    bool   `json:"empty,omitempty" doc:"Marks a per-unit item at quantity 0, which gives nothing."`
	Plan     string `json:"plan,omitempty" doc:"Absent where no plan names the product."`
	Offer    string `json:"offer,omitempty"`
}

// Next is what will happen to a purchase or a grant if nobody does anything.
type Next struct {
	What     string         `json:"what" enum:"access_ends,trial_ends,renews,grant_ends"`
	At       time.Time      `json:"at"`
	Reason   billing.Reason `json:"reason,omitempty" doc:"The rule that will end access."`
	Purchase string         `json:"purchase,omitempty"`
	Grant    string         `json:"grant,omitempty"`
}

// Subject returns a subject's purchases and grants, and what happens next and when.
func (l *Ledger) Subject(ctx context.Context, subject string) (Subject, error) {
	s := Subject{Subject: subject, Purchases: []Purchase{}, Grants: []Grant{}}
	if err := CheckSubject(subject); err != nil {
		return s, err
	}
	revision, err := l.Catalog(ctx)
	if err != nil {
		return s, err
	}
	objects, err := l.db.ObjectsOfSubject(ctx, subject)
	if err != nil {
		return s, err
	}
	now, purchases := l.db.Now(), store.Purchases(objects)
	terms := revision.Terms(purchases, now)
	for _, o := range objects {
		conn := revision.Connections[o.Connection]
		if !conn.IsPurchase(&o.Object) {
			continue
		}
		p := ShowPurchase(o, conn, terms, now)
		s.Purchases = append(s.Purchases, p)
		s.expect(p.Next)
	}
	grants, err := l.db.GrantsOfSubject(ctx, subject, 0, math.MaxInt32)
	if err != nil {
		return s, err
	}
	for _, stored := range grants {
		g := ShowGrant(stored, &revision.Catalog, now)
		s.Grants = append(s.Grants, g)
		if stored.RevokedAt.IsZero() && !g.Until.IsZero() && revision.Counts(stored.Grant, purchases, now) {
			s.expect(&Next{What: "grant_ends", At: g.Until, Grant: g.ID})
		}
	}
	// These come last, so that they count every purchase that is shown, even one that has just arrived.
	s.Entitlements, err = l.Entitlements(ctx, subject)
	return s, err
}

func (s *Subject) expect(next *Next) {
	if next != nil && (s.Next == nil || next.At.Before(s.Next.At)) {
		s.Next = next
	}
}

// ShowPurchase returns a stored purchase as it is seen at a moment, given its subject's terms.
func ShowPurchase(o store.Object, conn entitlement.Connection, terms []entitlement.Term, now time.Time) Purchase {
	access := o.Access(conn.Rules, now)
	p := Purchase{
		ID: ids.Purchase.Format(o.ID), Connection: o.Connection, Kind: o.Kind, ProviderID: o.Ref.ID,
		CustomerID: o.Facts.CustomerID, CheckoutID: o.Facts.CheckoutID, Subject: o.Subject, Attribution: o.Attribution,
		Status: o.Status(), Test: o.Facts.Test, Shared: o.Facts.Shared, Items: []Item{}, Access: access.Granted, Reason: access.Reason,
		StartedAt: o.State.StartedAt, PeriodEnd: o.State.PeriodEnd, EndsAt: access.End,
	}
	items := o.Items()
	if held := o.Held(); len(items) == 1 && len(held) == 1 {
		// Some of its units may have been refunded.
		items = held
	}
	for _, item := range items {
		offer, _ := conn.OfferOf(o.Kind, item)
		p.Items = append(p.Items, Item{
			Product: item.Product, Price: item.Price, Quantity: item.Quantity, Refunded: o.LineRefunded(item), Empty: item.Empty, Plan: offer.Plan, Offer: offer.Name,
		})
	}

	periodRuns := o.State.PeriodEnd.After(now) && (access.End.IsZero() || o.State.PeriodEnd.Before(access.End))
	switch {
	case p.Status != o.State.Status:
		// It was replaced before the end that its state has.
	case !o.Live():
		p.EndsAt = o.State.EndsAt
		p.showTerm(o.ID, terms, now)
	case !access.Granted:
	case periodRuns && p.Status == billing.Trialing:
		p.Next = &Next{What: "trial_ends", At: o.State.PeriodEnd, Purchase: p.ID}
	case periodRuns && p.Status == billing.Active:
		p.Next = &Next{What: "renews", At: o.State.PeriodEnd, Purchase: p.ID}
	case !access.End.IsZero():
		p.Next = &Next{What: "access_ends", At: access.End, Reason: access.EndReason, Purchase: p.ID}
	}
	return p
}

// showTerm gives an order the last of its terms, unless it holds a plan for good too.
func (p *Purchase) showTerm(id int64, terms []entitlement.Term, now time.Time) {
	own := slices.DeleteFunc(slices.Clone(terms), func(t entitlement.Term) bool { return t.Purchase != id || t.Only != "" })
	forGood := slices.ContainsFunc(p.Items, func(item Item) bool {
		return item.Plan != "" && !item.Refunded && !slices.ContainsFunc(own, func(t entitlement.Term) bool { return t.Plan == item.Plan })
	})
	if len(own) == 0 || forGood {
		return
	}
	last := slices.MaxFunc(own, func(a, b entitlement.Term) int { return a.Until.Compare(b.Until) })
	p.EndsAt, p.Access = last.Until, slices.ContainsFunc(own, func(t entitlement.Term) bool { return t.Runs(now) })
	switch {
	case !now.Before(last.Until):
		p.Reason = billing.TermOver
		return
	case !p.Access:
		p.Reason = billing.TermAhead
	}
	// Access does not end where a renewal follows, and no pack renews another.
	if last.Pack || !slices.ContainsFunc(terms, func(t entitlement.Term) bool { return t.Plan == last.Plan && t.Only == "" && t.Until.After(last.Until) }) {
		p.Next = &Next{What: "access_ends", At: last.Until, Reason: billing.TermOver, Purchase: p.ID}
	}
}
