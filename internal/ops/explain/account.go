package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// A source is one holding, and the purchase or grant that it comes from.
type source struct {
	entitlement.Holding
	id, name string
}

// account fills in all of an explanation but its timeline.
func (f *file) account(e *Explanation, standing objects) {
	e.Purchases, e.Grants, e.Features = []PurchaseAccount{}, []GrantAccount{}, []FeatureAccount{}
	var sources []source
	orphans := 0
	disputed, paid := standing.disputed(), standing.payments()
	for _, id := range slices.Sorted(maps.Keys(standing.byID)) {
		o := standing.byID[id]
		if !ledger.MayBePurchase(&o.Object) || f.another(o.Subject) {
			continue
		}
		if conn := f.catalog.Connections[o.Connection]; o.Subject == "" && conn.IsPurchase(&o.Object) && o.Access(conn.Rules, f.at).Granted {
			orphans++
		}
		p := f.purchase(o, disputed[id])
		p.Payments = payments(o, paid[id], disputed[id])
		e.Purchases = append(e.Purchases, p)
		if o.Subject != "" {
			held, _ := f.catalog.Holdings([]entitlement.Purchase{{Connection: o.Connection, Object: &o.Object}}, f.at)
			for _, h := range held {
				sources = append(sources, source{h, p.ID, o.String()})
			}
		}
	}
	for _, stored := range f.granted() {
		g := ledger.ShowGrant(stored, &f.catalog, f.at)
		e.Grants = append(e.Grants, GrantAccount{Grant: g, Text: f.grantText(stored, g)})
		if g.State == "active" && f.catalog.Declares(stored.Grant) {
			sources = append(sources, source{stored.Holding, g.ID, "grant " + g.ID})
		}
	}

	var held []entitlement.Holding
	for _, s := range sources {
		held = append(held, s.Holding)
	}
	resolved := f.catalog.Resolve(held)
	for _, name := range slices.Sorted(maps.Keys(resolved.Features)) {
		e.Features = append(e.Features, f.feature(name, resolved.Features[name], sources))
	}
	e.Plans = resolved.Plans
	e.Summary = f.summary(e, len(sources) > 0, orphans)
}

// own returns the file's objects, without those of purchases that have moved to another subject.
func (f *file) own() []*store.Object {
	return slices.DeleteFunc(slices.Collect(maps.Values(f.objects.byID)), func(o *store.Object) bool { return f.another(f.objects.top(o).Subject) })
}

func (f *file) summary(e *Explanation, holds bool, orphans int) string {
	has := "has " + plans(e.Plans)
	var text string
	switch {
	case f.subject == "" && len(e.Purchases) == 0:
		text = "This leads to no subject and to no purchase, so nobody has access through it."
	case f.subject == "":
		text = "This buyer's purchases belong to no subject, so nobody has access through them."
	case holds:
		text = fmt.Sprintf("%s %s.", f.subject, has)
	case len(e.Timeline) == 0:
		text = fmt.Sprintf("Paidup has heard nothing of %s, as a subject, an email or an id, so the subject %s.", f.subject, has)
	default:
		text = fmt.Sprintf("%s %s, since no purchase or grant of theirs gives access.", f.subject, has)
	}
	if orphans > 0 && f.subject != "" {
		text += fmt.Sprintf(" Their buyer has paid for %s with no subject.", count(orphans, "purchase"))
	}
	if n := f.unapplied(); n > 0 {
		text += fmt.Sprintf(" %s about their buyer could not be applied, and may change this.", count(n, "event"))
	}
	return text
}

func (f *file) unapplied() (n int) {
	for id, e := range f.events {
		if !e.State.Finished() && e.Awaits == "" && !f.later(e.ReceivedAt) && !f.elsewhere[id] {
			n++
		}
	}
	return n
}

func (f *file) feature(name string, value entitlement.Entitlement, sources []source) FeatureAccount {
	a := FeatureAccount{Feature: name, Entitlement: value, From: []string{}}
	sum := f.catalog.Features[name].Sum && !value.Unlimited
	var parts, lower []string
	for _, s := range sources {
		given := f.catalog.Gives(s.Holding, name)
		from := s.name
		if s.Plan != "" {
			from = fmt.Sprintf("plan %s, through %s", s.Plan, s.name)
		}
		switch {
		case !given.Granted:
			continue
		case sum:
			parts = append(parts, fmt.Sprintf("%s from %s", Value(given), from))
		case Value(given) == Value(value):
			parts = append(parts, from)
		default:
			lower = append(lower, fmt.Sprintf("%s from %s", Value(given), s.name))
			continue
		}
		a.From = append(a.From, s.id)
	}

	floor := f.catalog.Gives(entitlement.Holding{Plan: f.catalog.Default, Quantity: 1}, name)
	switch {
	case !value.Granted:
		a.Why = "No plan or grant of theirs gives it."
	case len(parts) == 0 || sum && Value(floor) == Value(value):
		a.From, a.Why = []string{}, fmt.Sprintf("From the default plan, %s.", f.catalog.Default)
	case sum && len(parts) > 1:
		a.Why = "These add up: " + strings.Join(parts, "; ") + "."
	case sum:
		a.Why = parts[0] + "."
	default:
		a.Why = "From " + strings.Join(parts, "; and from ") + "."
	}
	if len(lower) > 0 {
		a.Why += fmt.Sprintf(" The highest counts, so it does not add %s.", list(lower))
	}
	return a
}

func (f *file) grantText(stored store.Grant, g ledger.Grant) string {
	text := fmt.Sprintf("%s was granted on %s by %s, because: %s.", sentence(grantedWhat(g)), when(g.CreatedAt), g.CreatedBy, strings.TrimSuffix(g.Reason, "."))
	switch {
	case g.State == "revoked":
		return fmt.Sprintf("%s %s It was revoked on %s by %s.", text, plannedEnd(g), when(g.RevokedAt), g.RevokedBy)
	case g.State == "expired":
		return fmt.Sprintf("%s It ended on %s.", text, when(g.Until))
	case !f.catalog.Declares(stored.Grant):
		return text + " The catalog no longer has it, so it gives nothing."
	case g.Until.IsZero():
		return text + " It has no end."
	}
	return fmt.Sprintf("%s It ends on %s.", text, when(g.Until))
}

func plannedEnd(g ledger.Grant) string {
	switch {
	case g.Until.IsZero():
		return "It had no end."
	case g.Until.After(g.RevokedAt):
		return fmt.Sprintf("It was to end on %s.", when(g.Until))
	}
	return fmt.Sprintf("It ended on %s.", when(g.Until))
}

func grantedWhat(g ledger.Grant) string {
	switch {
	case g.Plan != "":
		return "plan " + times(g.Plan, g.Quantity)
	case g.Unlimited:
		return "no limit on " + g.Feature
	case g.Limit > 0:
		return fmt.Sprintf("a limit of %d on %s", g.Limit, g.Feature)
	}
	return "feature " + g.Feature
}
