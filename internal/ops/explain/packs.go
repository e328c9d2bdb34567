package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// maxPacks is how many of a meter's packs are listed.
const maxPacks = 50

// PackAccount is a pack, in a sentence.
type PackAccount struct {
	Source    string    `json:"source" doc:"The id of the purchase or the grant."`
	Plan      string    `json:"plan,omitempty"`
	Amount    int64     `json:"amount"`
	Spent     *int64    `json:"spent,omitempty" doc:"By any of its owners. Absent for a past moment."`
	Remaining *int64    `json:"remaining,omitempty" doc:"What it adds to the balance. Absent for a past moment."`
	Until     time.Time `json:"until,omitzero" doc:"The first instant without it."`
	Gone      string    `json:"gone,omitempty" enum:"refunded,charged_back,revoked,ended,withdrawn" doc:"Why it no longer counts."`
	Text      string    `json:"text"`
}

// A pack is one that counts, or one that is gone, with a word and a clause for why.
type pack struct {
	entitlement.Pack
	gone, why string
}

func (p pack) left() int64 {
	if p.gone != "" {
		return 0
	}
	return p.Left()
}

// packSize is 0 where a holding's part of a feature is no pack.
func (f *file) packSize(h entitlement.Holding, name string) int64 {
	if given := f.catalog.Gives(h, name); h.Pack && f.catalog.Features[name].IsMeter() && given.Limit != nil {
		return *given.Limit
	}
	return 0
}

func (f *file) withoutPacks(name string, sources []source) []source {
	return slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return f.packSize(s.Holding, name) > 0 })
}

// packs lists a meter's packs, given those that count.
func (f *file) packs(ctx context.Context, a *MeterAccount, counting []entitlement.Pack, held holdings) error {
	idle, err := f.gonePacks(ctx, a.Feature, counting, held)
	var all []pack
	for _, p := range counting {
		if p.Left() > 0 {
			all = append(all, pack{Pack: p})
		} else {
			idle = append(idle, pack{Pack: p})
		}
	}
	slices.SortStableFunc(idle, func(a, b pack) int { return b.Since.Compare(a.Since) })
	all = append(all, idle...)

	a.Packs = []PackAccount{}
	var others entitlement.Meter
	for i, p := range all {
		if i < maxPacks {
			a.Packs = append(a.Packs, f.pack(p, held.name(p.Source)))
		} else if p.gone == "" {
			others.Packs = append(others.Packs, p.Pack)
		}
	}
	switch n := len(all) - maxPacks; {
	case n > 0 && f.past:
		a.OtherPacks = fmt.Sprintf("Not listed: %s.", count(n, "more pack"))
	case n > 0:
		a.OtherPacks = fmt.Sprintf("Not listed: %s, with %d left.", count(n, "more pack"), others.InPacks())
	}
	return err
}

func (f *file) pack(p pack, from string) PackAccount {
	a := PackAccount{Source: p.Source, Plan: p.Plan, Amount: p.Size, Until: p.Until, Gone: p.gone}
	if p.Plan != "" {
		from = fmt.Sprintf("add-on %s, through %s", p.Plan, from)
	}
	a.Text = fmt.Sprintf("Pack %s, of %d, from %s", p.Source, p.Size, from)
	if !f.past {
		a.Spent, a.Remaining = &p.Spent, new(p.left())
		a.Text += fmt.Sprintf(": %d spent, %d left", p.Spent, p.left())
	}
	switch {
	case p.gone != "":
		a.Text += fmt.Sprintf(". It is gone, since %s.", p.why)
	case p.Left() == 0:
		a.Text += ". It is used up."
	case p.Until.IsZero():
		a.Text += ". It has no end."
	default:
		a.Text += fmt.Sprintf(". It ends on %s.", when(p.Until))
	}
	return a
}

// gonePacks returns those of the subject's purchases and grants that no longer count.
func (f *file) gonePacks(ctx context.Context, name string, counting []entitlement.Pack, held holdings) (gone []pack, err error) {
	counts := map[entitlement.PackID]bool{}
	for _, p := range counting {
		counts[p.PackID] = true
	}
	for _, p := range held.owned {
		gone = append(gone, f.boughtPacks(p, name, held.Terms)...)
	}
	for _, g := range f.granted() {
		g.Pack = !g.Trial && (g.Pack || f.catalog.Plans[g.Plan].AddOn)
		p := pack{gone: "ended", why: "it ended on " + when(g.Until)}
		p.Source, p.Plan, p.Size, p.Since, p.Until = ids.Grant.Format(g.ID), g.Plan, f.packSize(g.Holding, name), g.CreatedAt, g.Until
		if !g.RevokedAt.IsZero() && g.Runs(g.RevokedAt) {
			p.gone, p.why = "revoked", "it was revoked on "+when(g.RevokedAt)
		} else if g.Runs(f.at) {
			continue
		}
		gone = append(gone, p)
	}
	gone = slices.DeleteFunc(gone, func(p pack) bool { return p.Size == 0 || counts[p.PackID] })
	if f.past {
		return gone, nil
	}
	var m entitlement.Meter
	for _, p := range gone {
		m.Packs = append(m.Packs, p.Pack)
	}
	err = f.FillMeter(ctx, store.Limit{Subject: f.subject, Feature: name}, &m, store.Window{})
	for i, p := range m.Packs {
		gone[i].Spent = p.Spent
	}
	return gone, err
}

// boughtPacks returns what a paid order gave, each with the reason that holds if it is gone.
func (f *file) boughtPacks(purchase entitlement.Purchase, name string, terms []entitlement.Term) (packs []pack) {
	o, conn := purchase.Object, f.catalog.Connections[purchase.Connection]
	if o.Kind != billing.Order || !conn.IsPurchase(o) || o.State.Status.Unpaid() {
		return nil
	}
	payment, _ := o.Payment()
	for _, item := range o.Items() {
		offer, _ := conn.OfferOf(o.Kind, item)
		p := pack{gone: "withdrawn", why: "its purchase gives no access"}
		p.Source, p.Item, p.Plan, p.Since = ids.Purchase.Format(purchase.ID), item.ID(), offer.Plan, payment.PaidAt
		p.Size = f.packSize(entitlement.Holding{Plan: p.Plan, Quantity: item.Quantity, Pack: f.catalog.Plans[p.Plan].AddOn}, name)
		for _, t := range terms {
			if t.Purchase == purchase.ID && t.Plan == p.Plan && cmp.Or(t.Only, name) == name {
				p.Until = billing.Earliest(p.Until, t.Until)
			}
		}
		switch {
		case o.RefundedInFull() || o.LineRefunded(item):
			p.gone, p.why = "refunded", "it was refunded in full, which leaves no debt"
		case o.DisputeLost():
			p.gone, p.why = "charged_back", "the bank took its payment back"
		case !p.Until.IsZero():
			p.gone, p.why = "ended", "it ended on "+when(p.Until)
		}
		// Several lines of one product are one pack.
		if i := slices.IndexFunc(packs, func(q pack) bool { return q.PackID == p.PackID }); i >= 0 {
			packs[i].Size += p.Size
		} else {
			packs = append(packs, p)
		}
	}
	return packs
}
