package checkout

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// PortalRequest asks for a link to the provider's portal.
type PortalRequest struct {
	Subject string `json:"subject"`
	// Connection defaults to that of the subject's newest running subscription.
	Connection string `json:"connection,omitempty" doc:"The default is that of the newest running subscription, or else of the newest purchase."`
	ReturnURL  string `json:"return_url,omitempty"`
}

// Portal returns a link that signs in as the customer who pays for a subject.
func (s *Shop) Portal(ctx context.Context, r PortalRequest) (session provider.PortalSession, err error) {
	if r.Connection != "" {
		_, err = choose("connection", r.Connection, s.Providers)
	}
	if err := errors.Join(ledger.CheckSubject(r.Subject), err, checkURL("return_url", r.ReturnURL)); err != nil {
		return session, err
	}
	p, err := s.portalPurchase(ctx, r.Subject, r.Connection)
	if err != nil {
		return session, err
	}
	if err := s.checkNotInStore(p, "open a portal"); err != nil {
		return session, err
	}
	portal, err := able(s, p.Connection, "open a portal", func(c provider.Capabilities) provider.Portal { return c.Portal })
	if err := cmp.Or(err, s.checkSoleOwner(ctx, p)); err != nil {
		return session, err
	}
	session, err = call(ctx, func(ctx context.Context) (provider.PortalSession, error) {
		return portal.OpenPortal(ctx, p.CustomerID, r.ReturnURL)
	})
	return session, s.failed(ctx, p.Connection, err)
}

// portalPurchase returns a subject's newest running subscription, or else its newest
// purchase, on one connection or, for "", on any. Of each, the web's come first.
func (s *Shop) portalPurchase(ctx context.Context, subject, connection string) (ledger.Purchase, error) {
	held, err := s.Ledger.Subject(ctx, subject)
	if err != nil {
		return ledger.Purchase{}, err
	}
	purchases := slices.DeleteFunc(held.Purchases, func(p ledger.Purchase) bool {
		return unbilled(p) || p.CustomerID == "" && !s.Providers[p.Connection].IsStore() || connection != "" && p.Connection != connection
	})
	if len(purchases) == 0 {
		return ledger.Purchase{}, fault.New(fault.NotFound, "no_customer", "the subject has bought nothing, so there is no portal; make a checkout")
	}
	slices.Reverse(purchases)
	return slices.MaxFunc(purchases, func(a, b ledger.Purchase) int { return s.portalRank(a) - s.portalRank(b) }), nil
}

// portalRank puts a running subscription first, and then the web before a store: billing
// has the stores' links, and nothing else leads to the web's portal.
func (s *Shop) portalRank(p ledger.Purchase) (rank int) {
	if running(p) {
		rank += 2
	}
	if !s.Providers[p.Connection].IsStore() {
		rank++
	}
	return rank
}

// checkSoleOwner guards the portal, which shows a customer's invoices and cards
// and can cancel all that they pay for.
func (s *Shop) checkSoleOwner(ctx context.Context, p ledger.Purchase) error {
	objects, err := s.DB.ObjectsOfCustomer(ctx, p.Connection, p.CustomerID)
	if err != nil {
		return err
	}
	revision, err := s.Ledger.Catalog(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(objects, func(o store.Object) bool {
		return revision.Connections[o.Connection].IsPurchase(&o.Object) && o.Subject != p.Subject
	}) {
		return fault.New(fault.Conflict, "portal_shared_customer",
			"whoever pays for this subject has another's purchase too, and the portal would show both; they can sign in at the provider by email")
	}
	customer, err := s.DB.Customer(ctx, p.Connection, p.CustomerID)
	if err != nil {
		return err
	}
	// Metadata says who benefits, not who the customer is. So does our own checkout,
	// since a buyer who types a stranger's address can be attached to the stranger's
	// record; it counts only where the provider has no external id to check it by.
	connected, ok := s.Providers[p.Connection]
	byCheckout := ok && !connected.ExternalIDs
	proven := func(o store.Object) bool {
		return o.Attribution == billing.ByAssignment || byCheckout && o.Attribution == billing.ByCheckout && o.Subject == p.Subject
	}
	if customer.ExternalID.Subject != p.Subject && !slices.ContainsFunc(objects, proven) {
		return fault.New(fault.Conflict, "portal_unverified_owner",
			"the provider does not know the payer as this subject; if they are the same, confirm it with: paidup assign %s SUBJECT", p.ID)
	}
	return nil
}
