package explain

import (
	"fmt"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// tellOfStore adds what is particular to a purchase in an app store.
func (f *file) tellOfStore(p *PurchaseAccount, o *store.Object) {
	if o.Facts.ReplacedBy != "" {
		p.Then = fmt.Sprintf("Its place is taken by subscription %s.", o.Facts.ReplacedBy)
	}
	// A prepaid plan has an end too, which nobody asked for.
	if p.Next != nil && p.Next.Reason == billing.Canceled {
		p.Then = fmt.Sprintf("It does not renew, and its access ends on %s.", when(p.Next.At))
	}
	if o.State.RunsOut && p.Reason == billing.Canceled {
		p.Why = fmt.Sprintf("It did not renew, and its access ended on %s.", when(p.EndsAt))
	}
	if o.Unconfirmed {
		p.Why += " Only the app has shown it so far, and the store is being asked."
	}
	if o.Facts.Test && p.Reason != billing.TestOnly {
		p.Why += " It is a test purchase, made with no money."
	}
	if number := o.Facts.CheckoutID; number != "" {
		p.Title += ", with order number " + number
	}
	if o.Facts.Shared {
		p.Why += " A family member pays for it."
	}
	if o.UnknownReference() {
		p.Whose += " Its store token is none that this database has handed out, and so is no evidence."
	}
	if o.Facts.Unacknowledged() && o.Facts.AcknowledgeBy.After(f.at) && p.Access {
		p.Then += fmt.Sprintf(" The store refunds it on %s, unless it is acknowledged by then.", when(o.Facts.AcknowledgeBy))
	}
}

// storeNews says what a step changed of a purchase in an app store besides its state, or is empty.
func storeNews(s step) string {
	var news []string
	was, now := s.before.Facts, s.after.Facts
	if was.ReplacedBy != now.ReplacedBy {
		news = append(news, fmt.Sprintf("It is replaced by subscription %s.", now.ReplacedBy))
	}
	if s.before.Unconfirmed && !s.after.Unconfirmed {
		news = append(news, "The store's own word now stands in place of the app's.")
	}
	if was.Unacknowledged() && now.Acknowledged && s.Source != store.FromAcknowledgement {
		news = append(news, "It has been acknowledged.")
	}
	return strings.Join(news, " ")
}
