package checkout

import (
	"context"
	"errors"
	"slices"

	"github.com/paidup-dev/paidup/internal/billing"
	"github.com/paidup-dev/paidup/internal/fault"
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
	held, err := s.Ledger.Subject(ctx, r.Subject)
	if err != nil {
		return session, err
	}
	purchases := slices.DeleteFunc(held.Purchases, func(p ledger.Purchase) bool {
		return madeUp(p) || p.CustomerID == "" || r.Connection != "" && p.Connection != r.Connection
	})
	if len(purchases) == 0 {
		return session, fault.New(fault.NotFound, "no_customer", "the subject has bought nothing, so there is no portal; make a checkout")
	}
	slices.Reverse(purchases)
	p := purchases[max(0, slices.IndexFunc(purchases, running))]
	if err := s.checkSoleOwner(ctx, p); err != nil {
		return session, err
	}
	portal, err := able[provider.Portal](s, p.Connection, "open a portal")
	if err != nil {
		return session, err
	}
	session, err = call(ctx, func(ctx context.Context) (provider.PortalSession, error) {
		return portal.OpenPortal(ctx, p.CustomerID, r.ReturnURL)
	})
	return session, s.failed(ctx, p.Connection, err)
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
	// Metadata and our own checkout say who benefits, not who the customer is: a
	// buyer who types a stranger's address is attached to the stranger's record.
	if customer.ExternalID.Subject != p.Subject &&
		!slices.ContainsFunc(objects, func(o store.Object) bool { return o.Attribution == billing.ByAssignment }) {
		return fault.New(fault.Conflict, "portal_unverified_owner",
			"the provider does not know the payer as this subject; if they are the same, confirm it with: paidup assign %s SUBJECT", p.ID)
	}
	return nil
}
