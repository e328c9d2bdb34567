package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
)

// An account is one provider's, and the connection to it has the provider's name.
type account struct {
	*books.Account
	books.Setup
	api  *books.Faults
	wire reader
	// keys holds each product's Key by its id.
	keys map[string]string
	// muted holds the beginnings of the event types that its endpoint does not get.
	muted []string
	// customers holds each subject's, where the provider keeps an external id.
	customers map[string]string
	// buyers holds the subject that made each purchase. minted marks those that only
	// a checkout's reference or an assignment gives to it, or whose own subject it is.
	buyers map[string]string
	minted map[string]bool
	// soldAt holds when each was made.
	soldAt map[string]time.Time
	// told holds letters that show a subscription, to be sent again with a false date.
	told []*letter

	// objects are the witness's, by id.
	objects map[string]*object
	// unlisted holds the listings of refunds or disputes whose last call may have failed.
	unlisted map[string]bool
	// listed is set when a reconciliation has made its last call.
	listed bool

	shopfront
}

// openAccounts picks one or two of the providers.
func (r *run) openAccounts(seed uint64) {
	r.subjects = []string{"org-1", "org-2", "org-3"}[:pick(r, 2, 2, 3)]
	if r.Licensed {
		// Purchases bring the others.
		r.subjects = r.subjects[:1]
	}
	makers := shuffled(r, fakes.Web)[:pick(r, 1, 2)]
	if r.Stores {
		makers = r.chooseStores()
	}
	for _, newAccount := range makers {
		fake, front := r.open(newAccount, books.Options{Seed: seed, Now: r.clock.Now})
		a := &account{
			Account: fake, Setup: fake.Setup(), api: books.NewFaults(fake), keys: map[string]string{}, customers: map[string]string{},
			buyers: map[string]string{}, minted: map[string]bool{}, objects: map[string]*object{}, unlisted: map[string]bool{},
			soldAt: map[string]time.Time{}, shopfront: front,
		}
		a.wire = readers[a.Provider]
		if a.wire.continues == nil {
			r.t.Fatalf("the witness cannot read %s; add it to readers", a.Name)
		}
		for key, id := range a.Products {
			a.keys[id] = key
		}
		kept := pick(r, 0.15, 0.15, 0.6)
		for spare := range strings.FieldsSeq(a.wire.spare) {
			if !r.chance(kept) {
				a.muted = append(a.muted, spare)
			}
		}
		for i := 0; i < len(r.subjects) && r.can(a, books.Link); i++ {
			c, err := a.AddCustomer(books.Customer{ExternalID: pick(r, r.subjects[i], r.subjects[i], r.subjects[i], "")})
			r.must(err)
			a.customers[r.subjects[i]] = c.ID
			r.tracef("customer %s is %s, with external id %q", short(c.ID), r.subjects[i], c.ExternalID)
		}
		r.Counts["run with "+a.Provider]++
		r.accounts = append(r.accounts, a)
	}
}

// A purchase is the truth about one.
type purchase struct {
	books.Purchase
	at    *account
	buyer string
	// token is set in a part of a purchase at Google.
	token string
}

func (p purchase) name() string { return p.at.Provider + " " + p.ID }

// orderName is empty for a subscription.
func (p purchase) orderName() string {
	if p.OneTime {
		return p.name()
	}
	return ""
}

func (r *run) purchases() (all []purchase) {
	for _, a := range r.accounts {
		for _, p := range a.Purchases() {
			all = append(all, purchase{Purchase: p, at: a, buyer: a.buyers[p.ID]})
		}
	}
	return all
}

// owns takes no metadata or external id for the owner of a licensed purchase.
func (r *run) owns(subject string, p purchase) bool {
	return p.buyer == subject && (!r.Licensed || p.at.minted[p.ID])
}

// oracle returns what a subject has truly paid for. That is one answer, unless a purchase is beyond repair.
func (r *run) oracle(subject string) (answers []access) {
	var held []holding
	sets, now := [][]holding{nil}, r.clock.Now()
	for _, p := range r.purchases() {
		switch {
		case !r.owns(subject, p):
			continue
		case r.beyondRepair(p):
			r.Counts["purchases beyond repair"]++
			for _, part := range p.parts() {
				sets = withEach(sets, r.mayBe(part))
			}
			continue
		case p.at.IsStore():
			held = append(held, r.truthInStore(p))
			sets = r.withEarlierTokens(sets, p)
			continue
		}
		// Where the provider dates a failed renewal before the last payment, Paidup takes
		// that payment for a recovery.
		o := p.at.object(p.ID)
		misled := r.Token && o.believes(func(b belief) bool { return b.status == pastDue && o.surePaid.After(b.version) }) == yes
		r.countIf(misled, "failed renewals dated before a payment")
		lapsed := r.Grace != 0 && !p.PastDueAt.IsZero() && !now.Before(p.PastDueAt.Add(r.Grace)) && !misled
		stopped := !p.StopsAt.IsZero() && !now.Before(p.StopsAt)
		if (p.Subject != "" || p.at.minted[p.ID]) && (!p.OneTime || slices.Contains(p.at.Charged(), p.ID)) {
			h := r.holdingOf(p, p.Items[0].Key, int(p.Items[0].Quantity), p.at.soldAt[p.ID])
			h.gives = p.InForce && !lapsed && !stopped
			held = append(held, h)
		}
	}
	for _, told := range sets {
		answers = append(answers, r.accessBy(subject, slices.Concat(held, told)))
	}
	return distinct(answers)
}

// followUp waits for the settled reads that the last reconciliation called for, and for
// a grace that began only when it was found. It then assigns the purchases whose
// owner was lost with their events.
func (r *run) followUp() {
	r.pass(settleAfter + time.Second)
	if r.Stores {
		r.restorePurchases()
	}
	r.pass(r.Grace)
	for _, p := range r.purchases() {
		o := p.at.object(p.ID)
		if p.at.OwnerOnlyInEvents && p.at.owned(o) != yes {
			r.Counts["purchases assigned"]++
			r.callWith(http.MethodPost, "/v1/purchases/"+p.ID+"/assign", fmt.Sprintf(`{"subject":%q,"reason":"its events were lost"}`, p.buyer), new(json.RawMessage))
			o.owner = yes
		}
	}
}

// checkReceipts allows no payment two receipts unless a restore forgot one, and none for money not taken.
func (r *run) checkReceipts() {
	sent := map[string]int{}
	for _, m := range r.outside.resend.Sent() {
		// A mail with a licence key is no receipt.
		if !strings.HasPrefix(m.ID, "key:") {
			sent[m.ID]++
		}
	}
	for _, a := range r.accounts {
		// A store sends its own.
		if a.IsStore() {
			continue
		}
		for _, id := range a.Charged() {
			key := "receipt:" + id + ":" + a.Provider
			o := a.object(id)
			due := o.receiptDue && (r.Token || !o.first.partial || !a.object(o.first.via).lateAddress)
			if n := sent[key]; n > 1+r.restores.forgotten[key] || n == 0 && due {
				r.failf(Mailed, "%s was sent %d times", key, n)
			}
			r.Counts["receipts"] += sent[key]
			delete(sent, key)
		}
	}
	if len(sent) > 0 {
		r.failf(Mailed, "receipts were sent for what took no money: %v", sent)
	}
}
