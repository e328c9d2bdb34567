package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
)

// FirstStoreSeed is the first seed with an app store. All later ones have one too.
const FirstStoreSeed = 100_001

// unplanned is a product that no plan names.
var unplanned = books.AddOn

// storeActions are played beside the others, in a run with a store.
var storeActions = []move{
	sellsInStore("share with a family member", 3, books.Sale{Shared: true}, books.Monthly, books.Solo, books.Lifetime),
	sellsInStore("buy a prepaid plan", 4, books.Sale{Prepaid: true}, books.Monthly, books.Solo),
	sellsInStore("buy what has no plan", 2, books.Sale{}, unplanned),
	sellsInStore("buy in a store", 5, books.Sale{}, books.Monthly, books.Monthly, books.Yearly, books.Solo, books.Lifetime),
	inStore("submit a purchase", 7, func(r *run, p purchase) bool { return r.submit(p, p.buyer, r.someProof(p)) }),
	inStore("restore somebody else's purchase", 5, (*run).restoreAsStranger),
	{name: "ask for a store token", weight: 2, do: func(r *run) bool { return r.askForToken(pick(r, r.subjects...)) }},
	doesInStore(books.ChangePlan, 7), doesInStore(books.TopUp, 12), doesInStore(books.Reinstate, 6), doesInStore(books.Hold, 12),
	inStore("fail a renewal, and wait until its grace is over", 5, func(r *run, p purchase) bool {
		if p.OneTime || p.Items[0].Months > 1 || !r.do(p.at, books.Decline, p.ID) {
			return false
		}
		r.approach(p.PeriodEnd.Add(2 * time.Minute))
		r.pass(3 * time.Minute)
		r.pass(p.at.Grace)
		return true
	}),
	inStore("get a refund, and then submit the old proof", 6, func(r *run, p purchase) bool {
		proof, verb := r.someProof(p), books.Revoke
		if p.OneTime {
			verb = books.Refund
		}
		if !r.did(p.at.Act(verb, p.ID), "%s: %s", verb, short(p.ID)) {
			return false
		}
		r.collect()
		r.pass(pick(r, time.Second, time.Hour))
		r.submit(p, p.buyer, proof)
		return true
	}),
	inStore("change plan twice, the first time unannounced", 4, (*run).changeTwice),
	inStore("change plan with the next period, and reach it", 4, func(r *run, p purchase) bool {
		change := books.Action{Verb: books.ChangePlan, Purchase: p.ID, Product: pick(r, books.Monthly, books.Solo), Proration: books.NextPeriod}
		if p.OneTime || !r.did(p.at.Do(change), "change plan with the next period: %s", short(p.ID)) {
			return false
		}
		r.collect()
		r.approach(p.PeriodEnd.Add(2 * time.Minute))
		return true
	}),
	inStore("refund some of the units", 6, func(r *run, p purchase) bool { return p.OneTime && r.do(p.at, books.RefundHalf, p.ID) }),
	inStore("ask for a forgotten store token until the database takes it", 8, (*run).askAfterRefusal),
	inStore("refund an earlier payment", 2, func(r *run, p purchase) bool {
		s := p.at.Subscription(p.ID)
		return s.FirstPayment != s.LastPayment && r.do(p.at, books.Refund, s.FirstPayment.ID)
	}),
}

// A shopfront is what a run keeps of a store, beside its account.
type shopfront struct {
	// play is nil for the App Store.
	play *googleplayfake.Play
	// passed holds the store token of each sale, and proofs what its buyer's devices have held, oldest first.
	passed map[string]string
	proofs map[string][]books.Proof
	// changes holds each purchase's last.
	changes map[string]revision
	// letters holds all that were sent, by id, and logged those that the store's history has just shown.
	letters map[string]*letter
	logged  []*letter
	// reconciling lasts from a listing until its run is over. hasKeys is whether this process has fetched Google's.
	reconciling, hasKeys bool
	// failedAt is when a call last failed, or may not have been committed.
	failedAt time.Time
}

type revision struct {
	number int
	at     time.Time
}

// chooseStores returns one store or both, and sometimes a web provider beside them.
func (r *run) chooseStores() []books.Maker {
	makers := shuffled(r, fakes.Stores)[:pick(r, 1, 1, 2)]
	if r.chance(0.3) {
		r.Counts["run with a store and a web provider"]++
		makers = append(makers, pick(r, fakes.Web...))
	}
	return makers
}

// open makes an account. A store stocks the one-time product as the kind that suits its plan.
func (r *run) open(newAccount books.Maker, opts books.Options) (*books.Account, shopfront) {
	setup := fakes.Setup(newAccount)
	if !setup.IsStore() {
		return newAccount(opts), shopfront{}
	}
	s := shopfront{passed: map[string]string{}, proofs: map[string][]books.Proof{}, changes: map[string]revision{}, letters: map[string]*letter{}}
	opts.Catalog = slices.Clone(books.Products)
	once := &opts.Catalog[slices.IndexFunc(opts.Catalog, func(p books.Product) bool { return p.Key == books.Lifetime.Key })]
	once.Consumable, once.NonRenewing = r.Packs, r.Lasts != 0
	if setup.Provider != "googleplay" {
		return newAccount(opts), s
	}
	s.play = googleplayfake.New(opts)
	return s.play.Account, s
}

// parts returns a purchase as Paidup knows it. At Google that is one for each of its tokens, oldest first.
func (p purchase) parts() []purchase {
	if p.at.play == nil {
		return []purchase{p}
	}
	var parts []purchase
	for _, token := range p.at.play.Tokens(p.ID) {
		part := p
		part.ID, part.token = googleplayfake.PurchaseID(token), token
		parts = append(parts, part)
	}
	return parts
}

func (r *run) parts() (all []purchase) {
	for _, p := range r.purchases() {
		all = append(all, p.parts()...)
	}
	return all
}

func inStore(name string, weight int, try func(*run, purchase) bool) move {
	return move{name: name, weight: weight, do: func(r *run) bool {
		return slices.ContainsFunc(shuffled(r, r.purchases()), func(p purchase) bool { return p.at.IsStore() && try(r, p) })
	}}
}

func doesInStore(verb books.Verb, weight int) move {
	return inStore(string(verb)+" in a store", weight, func(r *run, p purchase) bool { return !p.OneTime && r.do(p.at, verb, p.ID) })
}

func sellsInStore(name string, weight int, sale books.Sale, products ...books.Product) move {
	return move{name: name, weight: weight, do: func(r *run) bool {
		a, subject, ok := r.idle()
		sale, product, verb := sale, pick(r, products...), books.Subscribe
		if product.Months == 0 {
			verb = books.Buy
		}
		sale.Items = product.Times(r.seats())
		return ok && a.IsStore() && r.sell(a, subject, verb, sale)
	}}
}

// sellInStore has the app pass the subject's store token, none, or one of its own making. It may then submit at once.
func (r *run) sellInStore(a *account, subject string, verb books.Verb, sale books.Sale) bool {
	if verb == books.Subscribe {
		sale.Items[0].Quantity = 1
	}
	how := "no token"
	switch luck := r.random.Float64(); {
	case sale.Shared || luck < 0.25:
	case luck < 0.35:
		how, sale.StoreToken = "a token that was never handed out", fmt.Sprintf("00000000-0000-4000-8000-%012d", len(a.buyers))
	default:
		how, sale.StoreToken = r.tokenFor(subject)
	}
	sale.Subject = subject
	id, err := a.Sell(sale)
	if !r.did(err, "%s at %s: %s is %s's, with %s", verb, a.Provider, short(id), subject, how) {
		return false
	}
	a.buyers[id], a.soldAt[id], a.passed[id] = subject, r.clock.Now(), sale.StoreToken
	r.Counts["sales with "+how]++
	r.countIf(r.Packs && verb == books.Buy, "consumables sold at "+a.Provider)
	r.collect()
	p := r.purchases()[slices.IndexFunc(r.purchases(), func(p purchase) bool { return p.at == a && p.ID == id })]
	if proof := r.someProof(p); r.chance(0.4) || r.storeTokens[sale.StoreToken] == no && r.chance(0.4) {
		r.submit(p, subject, proof)
	}
	return true
}

// changeTwice leaves a token at Google that only its successor tells of.
func (r *run) changeTwice(p purchase) bool {
	if p.OneTime || !r.do(p.at, books.ChangePlan, p.ID) {
		return false
	}
	r.tracef("  %d events are dropped", len(p.at.Take()))
	r.do(p.at, books.ChangePlan, p.ID)
	return true
}

// noteChanges dates what has happened to a store's purchases, by the true clock.
func (r *run) noteChanges(a *account) {
	note := func(id string, number int) {
		if a.changes[id].number != number {
			a.changes[id] = revision{number, r.clock.Now()}
		}
	}
	a.Locked(func(d *books.Desk) {
		for _, s := range d.Subscriptions {
			note(s.ID, s.Revision)
		}
		for _, p := range d.Payments {
			if p.Cause == books.Buy {
				note(p.ID, p.Revision)
			}
		}
	})
}
