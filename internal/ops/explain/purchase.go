package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

func (f *file) purchase(o *store.Object, terms []entitlement.Term, disputed bool) PurchaseAccount {
	conn, connected := f.catalog.Connections[o.Connection]
	p := PurchaseAccount{Purchase: ledger.ShowPurchase(*o, conn, terms, f.at)}
	p.Title = fmt.Sprintf("%s at %s, for %s", sentence(o.String()), o.Connection, f.items(o))
	p.Why, p.Whose, p.Then = f.why(o, p.Purchase, disputed), f.whose(o, p.Purchase), then(o, p.Purchase, f.at)+f.laterStops(o, p.Purchase)
	p.Then += f.termsText(o, terms)

	unmapped := conn.Unmapped(&o.Object)
	switch {
	case !p.Access:
	case !connected:
		p.Access, p.Why = false, fmt.Sprintf("It was last known to be %s, but its connection, %s, is no longer in the configuration, so it gives nothing.", words(p.Status), o.Connection)
		p.Then = "It counts again if that connection and its products are put back."
	case !conn.IsPurchase(&o.Object):
		p.Access, p.Why = false, "It is paid, but nothing says yet whether it is a one-time purchase or a subscription's payment, so it gives nothing."
		p.Then = `It counts once the provider says so, or its product is put in an offer named "once".`
	case len(unmapped) > 0 && len(conn.Plans(&o.Object)) == 0:
		p.Access, p.Why = false, fmt.Sprintf("It is %s, but no plan names its product, %s, so it gives nothing until one does.", words(p.Status), list(unmapped))
	case len(unmapped) > 0:
		p.Why += fmt.Sprintf(" No plan names %s, so that part gives nothing.", list(unmapped))
	case len(o.Items()) == 0:
		p.Access, p.Why = false, "It is paid, but the provider has not said what for, so it gives nothing yet."
	case o.Subject == "":
		p.Why = fmt.Sprintf("It is %s, so it would give access if it had a subject.", words(p.Status))
	}
	if empty := f.emptyItems(o); p.Access && len(empty) > 0 {
		p.Access = len(o.Held()) > 0
		if !p.Access {
			p.Why = fmt.Sprintf("It is %s.", words(p.Status))
		}
		p.Why += fmt.Sprintf(" The quantity of %s is 0, which gives nothing.", list(empty))
	}
	if status := o.UnknownStatus(); status != "" {
		p.Why += fmt.Sprintf(" The provider now calls it %q, which this release does not know", status)
		if p.Reason != billing.EndStated {
			p.Why += ", so its last known state stands"
		}
		p.Why += "."
	}
	if o.Facts.Store {
		f.tellOfStore(&p, o)
	} else if o.UnknownReference() {
		p.Whose += " It also has a checkout's reference that this database did not make for it, which is no evidence."
	}
	if o.Reads.Failures > 0 && connected {
		p.Then += fmt.Sprintf(" This may be out of date: Paidup has asked the provider %s without an answer, and goes on asking.", count(o.Reads.Failures, "time"))
	}
	return p
}

// items names what was bought by its plans, or by its ids where no plan names it.
func (f *file) items(o *store.Object) string { return f.named(o, o.Items()) }

func (f *file) named(o *store.Object, items []billing.Item) string {
	var names []string
	for _, item := range items {
		names = append(names, times(f.name(o, item), item.Quantity))
	}
	return cmp.Or(list(names), "items that are not known")
}

func (f *file) name(o *store.Object, item billing.Item) string {
	if offer, ok := f.catalog.Connections[o.Connection].OfferOf(o.Kind, item); ok {
		return fmt.Sprintf("%s (%s)", offer.Plan, offer.Name)
	}
	return "product " + item.ID()
}

func (f *file) emptyItems(o *store.Object) (names []string) {
	for _, item := range o.Items() {
		if item.Empty {
			names = append(names, f.name(o, item))
		}
	}
	return names
}

// rules holds the sentence for each reason. {end} is when access ended.
var rules = map[billing.Reason]string{
	billing.Reason(billing.Active):            "It is active, so it gives access.",
	billing.Reason(billing.Trialing):          "It is on trial, so it gives access.",
	billing.Reason(billing.PastDue):           "Its last payment failed. It gives access while the provider tries again.",
	billing.Reason(billing.Paused):            "It is paused, so it gives no access.",
	billing.Reason(billing.Ended):             "It ended{end}, so it gives no access.",
	billing.Reason(billing.NeverPaid):         "Its first payment has not been made, so it gives no access.",
	billing.Reason(billing.Paid):              "It is paid, so it gives access.",
	billing.Reason(billing.PartiallyRefunded): "Only a part of it was refunded, so it still gives access.",
	billing.Reason(billing.Pending):           "Its payment has not arrived, so it gives no access yet.",
	billing.Reason(billing.Void):              "It was never paid, so it gives no access.",
	billing.Reason(billing.Refunded):          "It was refunded in full, so it gives no access.",
	billing.DisputeLost:                       "Its payment was disputed and the bank took it back, so it gives no access.",
	billing.Canceled:                          "It was canceled, and its access ended{end}, when the time paid for ran out.",
	billing.PauseBegan:                        "Its pause began{end}, so it gives no access.",
	billing.EndStated:                         "The provider says that it ended{end}, so it gives no access.",
	billing.GraceOver:                         "Its last payment failed, and the grace for that ran out{end}, so it gives no access.",
	billing.ServedOut:                         "Its last payment failed, and the store stopped its access{end}.",
	billing.ProofExpired:                      "The transaction that its app submitted ran out{end}, and the store has not told of a later one, so it gives no access.",
	billing.Replaced:                          "Another subscription has replaced it, so it gives no access.",
	billing.TestOnly:                          "It is a test purchase, and its owner is not among the connection's test_subjects, so it gives no access.",
	billing.TermOver:                          "It was bought for a time, which ran out{end}, so it gives no access.",
	billing.TermAhead:                         "It is paid, and its time begins when an earlier purchase's runs out.",
	billing.Lapsed:                            "Its period ended with no news of a renewal, and it lapsed{end}, so it gives no access.",
}

func (f *file) why(o *store.Object, p ledger.Purchase, disputed bool) string {
	end := ""
	if !p.EndsAt.IsZero() {
		end = " on " + when(p.EndsAt)
	}
	text := strings.Replace(rules[p.Reason], "{end}", end, 1)
	switch since := o.PastDueSince(); {
	case p.Access && o.Recovered():
		return fmt.Sprintf("It was last seen past due, but was paid on %s, so it gives access.", when(o.Facts.LastPaid))
	case p.Reason == billing.GraceOver && since.Before(o.State.PeriodStart) && o.State.PastDueAt.IsZero():
		return text + fmt.Sprintf(" It has been past due since %s, and a new period does not start the grace again.", when(since))
	case !p.Access || o.Kind != billing.Order:
		return text
	}
	if gone := slices.DeleteFunc(slices.Clone(o.Items()), func(item billing.Item) bool { return !o.LineRefunded(item) }); len(gone) > 0 {
		text = fmt.Sprintf("The part for %s was refunded, and gives nothing. The rest is paid, so it gives access.", f.named(o, gone))
	} else if units := o.UnitsRefunded(); units > 0 {
		text = fmt.Sprintf("Of what was bought, %s went back. The rest is paid, so it gives access.", count(int(units), "unit"))
	} else if slices.ContainsFunc(o.Adjustments, tookMoneyBack) {
		// Some providers leave such an order as paid.
		text = rules[billing.Reason(billing.PartiallyRefunded)]
	}
	if disputed {
		text += " Its payment is disputed, and access ends if the bank takes it back."
	}
	return text
}

func tookMoneyBack(a billing.Adjustment) bool {
	return a.Kind != billing.Dispute && a.Status == billing.Succeeded && !a.Overruled
}

func (f *file) whose(o *store.Object, p ledger.Purchase) string {
	switch o.Attribution {
	case billing.ByAssignment:
		return fmt.Sprintf("It belongs to %s because an operator assigned it.", o.Subject)
	case billing.ByCheckout:
		return fmt.Sprintf("It belongs to %s because its checkout was made for that subject.", o.Subject)
	case billing.ByStoreToken:
		return fmt.Sprintf("It belongs to %s because the app passed that subject's store token with its newest payment.", o.Subject)
	case billing.BySubmission:
		return fmt.Sprintf("It belongs to %s because the app submitted it for that subject.", o.Subject)
	case billing.ByMetadata:
		return fmt.Sprintf("It belongs to %s because its metadata names that subject.", o.Subject)
	case billing.ByExternalID:
		return fmt.Sprintf("It belongs to %s because that is the external id of its buyer, customer %s.", o.Subject, p.CustomerID)
	case billing.ByLicense:
		return fmt.Sprintf("It is a licence, so it has a subject of its own, %s. Its metadata and its buyer's external id do not count.", o.Subject)
	case billing.ByImport, billing.ByPredecessor:
		return fmt.Sprintf("It belongs to %s because it continues that subject's subscription %s.", o.Subject, o.Facts.Origin())
	}
	if o.Facts.Store {
		return fmt.Sprintf("It belongs to nobody until the app submits it, as \"restore purchases\" does. An operator can also assign it, as %s.", p.ID)
	}
	if o.Facts.MetadataInvalid {
		return fmt.Sprintf("It belongs to nobody: its metadata holds no valid subject. An operator can assign it, as %s.", p.ID)
	}
	return fmt.Sprintf("It belongs to nobody: neither its checkout nor its buyer names a subject. An operator can assign it, as %s.", p.ID)
}
