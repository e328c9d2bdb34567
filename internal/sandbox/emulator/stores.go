package emulator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// maxPacks is the most of a consumable that the App Store sells at once.
const maxPacks = 10

// A Purchase is what an app buys in a store. Only ProductID is always needed.
type Purchase struct {
	// Connection is needed where several stores sell the product.
	Connection string `json:"connection"`
	// Subject is who is signed in to the app.
	Subject   string `json:"subject"`
	ProductID string `json:"product_id"`
	Quantity  int64  `json:"quantity"`
	TrialDays int    `json:"trial_days"`
	Prepaid   bool   `json:"prepaid"`
	// FamilyShared is what a relative has paid for, which carries no store token of the subject's.
	FamilyShared bool `json:"family_shared"`
	// StoreToken is passed in place of the one that Paidup would be asked for.
	StoreToken string `json:"store_token"`
	// SkipStoreToken and SkipSubmit leave out the app's calls to Paidup before and after.
	SkipStoreToken bool `json:"skip_store_token"`
	SkipSubmit     bool `json:"skip_submit"`
}

// Buy does as an app does: it gets the subject's store token, buys, and submits the proof.
func (e *Emulator) Buy(ctx context.Context, p Purchase) (Outcome, error) {
	a, product, err := e.storeOf(p.Connection, p.ProductID)
	if err != nil {
		return Outcome{}, err
	}
	if err := p.check(a.setup, product); err != nil {
		return Outcome{}, err
	}
	sale := books.Sale{
		ExternalID: p.Subject, StoreToken: p.StoreToken, Items: product.Times(max(p.Quantity, 1)),
		Trial: time.Duration(p.TrialDays) * 24 * time.Hour, Shared: p.FamilyShared, Prepaid: p.Prepaid,
	}
	if p.asksForToken() {
		if sale.StoreToken, err = e.storeToken(ctx, a, p.Subject); err != nil {
			return Outcome{}, err
		}
	}
	id, err := a.Sell(sale)
	if err != nil {
		return Outcome{}, refused(err)
	}
	if p.SkipSubmit {
		p.Subject = ""
	}
	return e.prove(ctx, a, id, p.Subject)
}

func (p Purchase) asksForToken() bool {
	return p.StoreToken == "" && !p.SkipStoreToken && !p.FamilyShared
}

func (p Purchase) check(store books.Setup, product books.Product) error {
	switch {
	case p.Subject == "" && (p.asksForToken() || !p.SkipSubmit):
		return invalid("subject is missing; name who is signed in to the app")
	case p.StoreToken != "" && (p.SkipStoreToken || p.FamilyShared):
		return invalid("with skip_store_token or family_shared, a purchase has no store_token; leave one of them out")
	case p.Quantity < 0 || p.Quantity > maxPacks || p.Quantity > 1 && !product.Consumable:
		return invalid("quantity is from 1 to %d for a pack, and 1 for anything else, since a store sells no seats", maxPacks)
	case p.TrialDays < 0 || p.TrialDays > maxTrialDays:
		return invalid("trial_days is from 1 to %d", maxTrialDays)
	case (p.TrialDays > 0 || p.Prepaid) && product.Months == 0, p.TrialDays > 0 && p.Prepaid:
		return invalid("trial_days and prepaid are for a subscription, which can have one of the two")
	case p.Prepaid && !slices.Contains(store.Verbs, books.TopUp):
		return invalid("%s has no prepaid subscriptions", store.Name)
	case p.FamilyShared && !store.Shares:
		return invalid("%s has no family sharing", store.Name)
	case p.FamilyShared && (product.Consumable || product.NonRenewing):
		return invalid("a family can share only a subscription that renews, or a purchase for life")
	}
	return nil
}

// storeOf returns the one store that has a product on sale. connection may be empty.
func (e *Emulator) storeOf(connection, productID string) (store *account, product books.Product, err error) {
	var onSale []string
	for _, a := range e.accounts {
		for _, p := range a.onSale() {
			onSale = append(onSale, fmt.Sprintf("%s on %s", p.ID, a.Name))
			if p.ID != productID || cmp.Or(connection, a.Name) != a.Name {
				continue
			}
			if store != nil {
				return nil, p, invalid("%q is on sale on %s and on %s; name one as connection", productID, store.Name, a.Name)
			}
			store, product = a, p
		}
	}
	if store == nil {
		err = invalid("no such product_id is on sale in such an app store; the emulator has %s", cmp.Or(strings.Join(onSale, ", "), "none"))
	}
	return store, product, err
}

// onSale returns what an app can buy, which is nothing outside a store.
func (a *account) onSale() (products []books.Product) {
	if a.setup.IsStore() {
		a.Locked(func(d *books.Desk) { products = slices.Clone(d.Catalog) })
	}
	return slices.DeleteFunc(products, func(p books.Product) bool { return !p.OnSale() })
}

// Restore returns the present proof of a subscription or a one-time order. Given a subject, it submits it too.
func (e *Emulator) Restore(ctx context.Context, purchaseID, subject string) (Outcome, error) {
	purchaseID = e.firstID(purchaseID)
	for _, a := range e.accounts {
		if _, err := a.Proof(purchaseID); err == nil {
			return e.prove(ctx, a, purchaseID, subject)
		}
	}
	return Outcome{}, notFound("subscription or one-time order in an app store", purchaseID)
}

// prove submits after the webhooks, which also tell Paidup the time.
func (e *Emulator) prove(ctx context.Context, a *account, purchaseID, subject string) (Outcome, error) {
	proof, err := a.Proof(purchaseID)
	if err != nil {
		return Outcome{}, err
	}
	outcome := e.outcome(ctx)
	outcome.Proof = &proof
	if subject != "" {
		outcome.Submission = new(e.submit(ctx, a, subject, proof))
	}
	outcome.show(view{a, a.State()}, purchaseID, false)
	return outcome, nil
}

// Change moves a subscription in an app store to another product, now or with its next renewal.
func (e *Emulator) Change(ctx context.Context, subscriptionID, productID string, atRenewal bool) (Outcome, error) {
	if productID == "" {
		return Outcome{}, invalid("product_id is missing; name the subscription to move to")
	}
	action := books.Action{Verb: books.ChangePlan, Product: books.Product{Key: productID}, Proration: books.BillNow}
	if atRenewal {
		action.Proration = books.NextPeriod
	}
	return e.inStore(ctx, books.OfSubscription, subscriptionID, action)
}

// ReverseRefund has an app store take an order's refund back.
func (e *Emulator) ReverseRefund(ctx context.Context, orderID string) (Outcome, error) {
	return e.inStore(ctx, books.OfPayment, orderID, books.Action{Verb: books.FailRefund})
}

// inStore does an action that the emulator has only for app stores.
func (e *Emulator) inStore(ctx context.Context, kind books.Kind, id string, action books.Action) (Outcome, error) {
	action.Purchase = e.firstID(id)
	return e.on(ctx, kind, action.Purchase, func(a *account) (string, error) {
		switch {
		case !a.setup.IsStore():
			return "", fmt.Errorf("this control is for app stores, and the %s is at %s", kind, a.setup.Name)
		case action.Verb == books.FailRefund && !slices.Contains(a.setup.Verbs, action.Verb):
			return "", fmt.Errorf("%s takes no refund back", a.setup.Name)
		}
		return action.Purchase, a.Do(action)
	})
}

// firstID returns the id that the books know a subscription by, given one that Paidup may show for it.
func (e *Emulator) firstID(id string) string {
	for _, a := range e.accounts {
		for _, s := range a.State().Subscriptions {
			if ids, _ := a.Succession(s.ID); slices.Contains(ids, id) {
				return s.ID
			}
		}
	}
	return id
}
