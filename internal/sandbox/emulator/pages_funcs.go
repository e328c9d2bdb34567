package emulator

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// pageFuncs are what the templates call.
func (e *Emulator) pageFuncs() template.FuncMap {
	return template.FuncMap{
		"dollars": func(cents int64) string { return pricing.Format(cents, "USD") },
		"decimal": func(cents int64) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) },
		"held":    func(o Order) int64 { return o.Amount - o.RefundedAmount },
		// A date stays on one line.
		"date":         func(t time.Time) string { return t.UTC().Format("2\u00a0Jan\u00a02006") },
		"count":        count,
		"host":         hostOf,
		"modes":        func() []Mode { return modes },
		"trialDays":    func() int { return offeredTrialDays },
		"several":      func() bool { return len(e.accounts) > 1 },
		"providers":    func() []providerFacts { return e.providers(false) },
		"stores":       func() []providerFacts { return e.providers(true) },
		"shelves":      e.shelves,
		"alternatives": e.alternatives,
		"isSet":        func(b *bool) bool { return *b },
		"provider":     e.providerOf,
		"head":         e.head,
	}
}

// count writes a number of things, such as "1 seat" or "2 seats".
func count(n any, thing string) string {
	if fmt.Sprint(n) != "1" {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

// hostOf is empty for a URL that a page must not link to.
func hostOf(link string) string {
	u, err := url.Parse(link)
	if err != nil || !books.IsHTTP(link) {
		return ""
	}
	return u.Host
}

// A providerFacts is what the pages say of a provider.
type providerFacts struct {
	books.Rules
	Name                 string
	IsStore              bool
	RetryDays, GraceDays int
	// SilentLoss is true where no webhook tells of a lost dispute.
	SilentLoss bool
	// NeedsReads is true where a notification of a purchase is only a reason to ask.
	NeedsReads bool
}

func (e *Emulator) account(connection string) *account {
	return e.accounts[slices.IndexFunc(e.accounts, func(a *account) bool { return a.Name == connection })]
}

func (e *Emulator) providerOf(connection string) providerFacts {
	setup := e.account(connection).setup
	return providerFacts{
		Rules: setup.Rules, Name: setup.Name, IsStore: setup.IsStore(), RetryDays: int(setup.Retries.Hours() / 24), GraceDays: int(setup.Grace.Hours() / 24),
		SilentLoss: slices.Contains(setup.Unannounced, books.LoseDispute), NeedsReads: slices.Contains(setup.NeedsReads, books.Subscribe),
	}
}

// Has reports whether a store has a control beyond those of every one.
func (p providerFacts) Has(control string) bool {
	verb := cmp.Or(map[string]books.Verb{"reverse-refund": books.FailRefund, "dispute": books.LoseDispute}[control], storeVerbs[Action(control)])
	return slices.Contains(p.Verbs, verb)
}

// A shelf is what one connection to a store has on sale.
type shelf struct {
	Connection string
	Products   []books.Product
}

func (e *Emulator) shelves() (all []shelf) {
	for _, a := range e.accounts {
		if products := a.onSale(); len(products) > 0 {
			// Subscriptions come first, since every button of the form suits them.
			slices.SortStableFunc(products, func(a, b books.Product) int { return cmp.Compare(min(b.Months, 1), min(a.Months, 1)) })
			all = append(all, shelf{a.Name, products})
		}
	}
	return all
}

// alternatives returns the products that a subscription in a store could change to.
func (e *Emulator) alternatives(s Subscription) []books.Product {
	return slices.DeleteFunc(e.account(s.Connection).onSale(), func(p books.Product) bool { return p.Months == 0 || p.ID == s.ProductID })
}

// providers lists once each of the app stores, or each of the others.
func (e *Emulator) providers(stores bool) (all []providerFacts) {
	for _, a := range e.accounts {
		if a.setup.IsStore() == stores && !slices.ContainsFunc(all, func(p providerFacts) bool { return p.Name == a.setup.Name }) {
			all = append(all, e.providerOf(a.Name))
		}
	}
	return all
}

type pageHead struct {
	Title, Providers string
	Now              time.Time
}

// head names the provider of a connection or, given none, all of them.
func (e *Emulator) head(title, connection string) pageHead {
	var names []string
	for _, p := range append(e.providers(false), e.providers(true)...) {
		if connection == "" || p.Name == e.providerOf(connection).Name {
			names = append(names, p.Name)
		}
	}
	last := len(names) - 1
	if last > 0 {
		names[last] = strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return pageHead{title, names[last], e.clock.now().UTC()}
}

// listed returns the state as a page lists it: only the sales that it wants, newest first.
func (e *Emulator) listed(wants func(Sale) bool) State {
	s := e.State()
	s.Checkouts, s.Subscriptions, s.Orders = newestFirst(s.Checkouts, wants), newestFirst(s.Subscriptions, wants), newestFirst(s.Orders, wants)
	return s
}

func (s Sale) sale() Sale { return s }

func newestFirst[T interface{ sale() Sale }](rows []T, wants func(Sale) bool) []T {
	rows = slices.DeleteFunc(rows, func(row T) bool { return !wants(row.sale()) })
	slices.SortStableFunc(rows, func(a, b T) int { return a.sale().CreatedAt.Compare(b.sale().CreatedAt) })
	slices.Reverse(rows)
	return rows
}
