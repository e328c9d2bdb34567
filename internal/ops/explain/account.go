package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// A source is one holding, and the purchase or grant that it comes from.
type source struct {
	entitlement.Holding
	id, name string
}

// holdings are what a subject holds, with all the purchases that it owns.
type holdings struct {
	entitlement.Tally
	sources []source
	owned   []entitlement.Purchase
	// names has the words for each purchase and grant, by its id.
	names map[string]string
}

// name falls back on the id of one that came while the file was being read.
func (h holdings) name(id string) string { return cmp.Or(h.names[id], id) }

// account fills in an explanation's purchases, grants, features and summary.
func (f *file) account(e *Explanation, standing objects) holdings {
	e.Purchases, e.Grants, e.Features = []PurchaseAccount{}, []GrantAccount{}, []FeatureAccount{}
	shown := slices.DeleteFunc(slices.Sorted(maps.Keys(standing.byID)), func(id int64) bool {
		return !ledger.MayBePurchase(&standing.byID[id].Object) || f.another(standing.byID[id].Subject)
	})
	var owned []entitlement.Purchase
	names := map[string]string{}
	for _, id := range shown {
		if o := standing.byID[id]; o.Subject != "" {
			owned, names[ids.Purchase.Format(id)] = append(owned, o.Purchase()), o.String()
		}
	}
	var unrevoked []entitlement.Grant
	var grantSources []source
	for _, stored := range f.granted() {
		g := ledger.ShowGrant(stored, &f.catalog, f.at)
		e.Grants = append(e.Grants, GrantAccount{Grant: g, Text: f.grantText(stored, g, g.Trial && f.catalog.Bought(owned, g.Plan))})
		names[g.ID] = grantNoun(g) + " " + g.ID
		if g.State != "revoked" {
			unrevoked, grantSources = append(unrevoked, stored.Grant), append(grantSources, source{id: g.ID, name: names[g.ID]})
		}
	}
	tally := f.catalog.Tally(owned, unrevoked, f.at)

	orphans := 0
	disputed, paid := standing.disputed(), standing.payments()
	for _, id := range shown {
		o := standing.byID[id]
		if o.Subject == "" && f.catalog.Connections[o.Connection].Runs(&o.Object, f.at) {
			orphans++
		}
		p := f.purchase(o, tally.Terms, disputed[id])
		p.Payments = payments(o, paid[id], disputed[id])
		e.Purchases = append(e.Purchases, p)
	}

	var sources []source
	for _, s := range tally.Sources {
		if o := standing.byID[s.Purchase]; o != nil {
			sources = append(sources, source{s.Holding, ids.Purchase.Format(o.ID), o.String()})
		} else {
			sources = append(sources, source{s.Holding, grantSources[s.Grant].id, grantSources[s.Grant].name})
		}
	}
	resolved := f.catalog.Entitle(tally.Totals)
	for _, name := range slices.Sorted(maps.Keys(resolved.Features)) {
		e.Features = append(e.Features, f.feature(name, resolved.Features[name], sources))
	}
	e.Plans = resolved.Plans
	e.Summary = f.summary(e, len(sources) > 0, orphans)
	return holdings{Tally: tally, sources: sources, owned: owned, names: names}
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
	case len(e.Timeline) == 0 && !f.hasUsage:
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

func grantNoun(g ledger.Grant) string {
	if g.Trial {
		return "trial"
	}
	return "grant"
}

func (f *file) grantText(stored store.Grant, g ledger.Grant, bought bool) string {
	text := fmt.Sprintf("%s was granted on %s by %s, because: %s.", sentence(f.grantedWhat(g)), when(g.CreatedAt), g.CreatedBy, strings.TrimSuffix(g.Reason, "."))
	if g.Trial {
		text = fmt.Sprintf("A trial of %s began on %s.", f.grantedWhat(g), when(g.CreatedAt))
	}
	switch {
	case g.State == "revoked":
		return fmt.Sprintf("%s %s It was revoked on %s by %s.", text, plannedEnd(g), when(g.RevokedAt), g.RevokedBy)
	case g.State == "expired":
		return fmt.Sprintf("%s It ended on %s.", text, when(g.Until))
	case !f.catalog.Declares(stored.Grant):
		return text + " The catalog no longer has it, so it gives nothing."
	case bought:
		return text + " The subject has since bought in its group, so it gives nothing."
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

func (f *file) grantedWhat(g ledger.Grant) string {
	switch {
	case g.Plan != "":
		return "plan " + times(g.Plan, g.Quantity)
	case g.Unlimited:
		return "no limit on " + g.Feature
	case g.Amount > 0:
		return fmt.Sprintf("a pack of %d %s", g.Amount, g.Feature)
	case g.Limit > 0 && f.catalog.Features[g.Feature].IsMeter():
		return fmt.Sprintf("an allowance of %d %s", g.Limit, g.Feature)
	case g.Limit > 0:
		return fmt.Sprintf("a limit of %d on %s", g.Limit, g.Feature)
	}
	return "feature " + g.Feature
}
