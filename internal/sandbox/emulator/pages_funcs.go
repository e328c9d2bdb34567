package emulator

import (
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
		"date":      func(t time.Time) string { return t.UTC().Format("2\u00a0Jan\u00a02006") },
		"count":     count,
		"host":      hostOf,
		"modes":     func() []Mode { return modes },
		"trialDays": func() int { return offeredTrialDays },
		"several":   func() bool { return len(e.accounts) > 1 },
		"providers": e.providers,
		"provider":  e.providerOf,
		"head":      e.head,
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
	Name      string
	RetryDays int
	// SilentLoss is true where no webhook tells of a lost dispute.
	SilentLoss bool
}

func (e *Emulator) providerOf(connection string) providerFacts {
	setup := e.accounts[slices.IndexFunc(e.accounts, func(a *account) bool { return a.Name == connection })].setup
	return providerFacts{setup.Rules, setup.Name, int(setup.Retries.Hours() / 24), slices.Contains(setup.Unannounced, books.LoseDispute)}
}

// providers lists each once.
func (e *Emulator) providers() (all []providerFacts) {
	for _, a := range e.accounts {
		if !slices.ContainsFunc(all, func(p providerFacts) bool { return p.Name == a.setup.Name }) {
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
	for _, p := range e.providers() {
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
