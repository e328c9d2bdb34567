package provider

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// CheckObservation refuses a translation that lacks what the ledger needs. Taken as
// it is, such a copy could replace a good one and take access away.
func CheckObservation(s billing.Observation) error {
	if (len(s.Copies) == 0 || s.Customer.ID != "") && !ValidID(s.Customer.ID) {
		return errors.New("the customer has no usable id")
	}
	if !writable(s.Customer.Version, s.Customer.ExternalID.Version) {
		return errors.New("the customer has no usable time")
	}
	for _, c := range s.Copies {
		if problem := copyProblem(c); problem != "" {
			return fmt.Errorf("the %s has no usable %s", c.Kind, problem)
		}
	}
	return nil
}

// CheckDated is CheckObservation for an event, or for a provider whose objects have
// versions. Only the read of an object that has none may be left undated.
func CheckDated(s billing.Observation) error {
	if err := CheckObservation(s); err != nil || len(s.Copies) == 0 {
		return err
	}
	if c := s.Copies[0]; c.State != nil && c.Version.IsZero() {
		return fmt.Errorf("the %s has no usable time of creation", c.Kind)
	}
	return nil
}

func copyProblem(c billing.Copy) string {
	for _, id := range []string{c.Facts.CustomerID, c.Facts.CheckoutID, c.Facts.SubscriptionID, c.Facts.OrderID, c.Facts.ChargeID, c.Facts.Origin(), c.Facts.StoreToken.Value} {
		if id != "" && !ValidID(id) {
			return "reference to another object"
		}
	}
	switch {
	case !ValidID(c.ID):
		return "id"
	case !writable(c.Version, c.Facts.FirstPaid, c.Facts.LastPaid, c.Facts.Metadata.Version, c.Facts.StoreToken.PaidAt, c.Facts.AcknowledgeBy):
		return "time"
	case c.State == nil:
		return ""
	case !writable(c.State.StartedAt, c.State.PeriodStart, c.State.PeriodEnd, c.State.EndsAt, c.State.PausesAt, c.State.PastDueAt, c.State.ServedUntil):
		return "time"
	case !ValidID(c.State.ProviderStatus):
		return "status"
	case c.Kind == billing.Subscription && len(c.State.Items) == 0 && c.State.Lacks == "":
		return "product"
	case (c.Kind == billing.Refund || c.Kind == billing.Dispute) && c.Facts.Adjusts().ID == "":
		return "order"
	}
	for _, item := range c.State.Items {
		if !ValidID(item.Product) || !ValidID(item.ID()) || item.Quantity < 0 {
			return "product or quantity"
		}
	}
	return ""
}

// writable reports whether RFC 3339 has room for the years. A copy that cannot be
// stored would fail its whole page of a listing.
func writable(times ...time.Time) bool {
	return !slices.ContainsFunc(times, func(t time.Time) bool { return t.Year() < 0 || t.Year() > 9999 })
}
