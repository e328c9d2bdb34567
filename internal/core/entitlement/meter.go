package entitlement

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Origin says where a holding that gives a meter comes from. Its times are Unix
// microseconds, so that holdings can be compared, and 0 is none.
type Origin struct {
	// ID is Paidup's, of the purchase or the grant. Item tells the packs of one order apart.
	ID   string `json:"id"`
	Item string `json:"item,omitempty"`
	// Since is the start of a subscription, a trial or a pack, and Until a pack's end.
	Since int64 `json:"since,omitempty"`
	Until int64 `json:"until,omitempty"`
}

// metered reports whether a holding gives a meter. Only those have an origin, so that all
// others of a kind add up to one total.
func (c *Catalog) metered(h Holding) bool {
	for feature := range c.Plans[h.Plan].Features {
		if c.Features[feature].IsMeter() {
			return true
		}
	}
	return c.Features[h.Feature].IsMeter()
}

func unixMicro(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func fromMicro(n int64) time.Time {
	if n == 0 {
		return time.Time{}
	}
	return time.UnixMicro(n).UTC()
}

// packs reports whether a holding's value goes into a pack, and so is no part of the limit.
func (f Feature) packs(h Holding, v Value) bool { return h.Pack && f.IsMeter() && !v.Unlimited }

// Meter is what a subject has to spend of one feature.
type Meter struct {
	Allowance Value
	Window    Window
	// Anchor is the subscription or trial from whose start windows count. It is zero where they follow the calendar.
	Anchor Origin
	// Used is what was spent in the window, other than from packs. Forced spending can take it past the allowance.
	Used int64
	// Packs are in the order in which they are spent.
	Packs []Pack
}

// PackID names a pack, whoever owns it.
type PackID struct {
	// Source is Paidup's id of the order or the grant.
	Source string `json:"source"`
	Item   string `json:"item,omitempty"`
}

// Pack is an amount that is spent once, and never resets.
type Pack struct {
	PackID
	// Plan is empty for a grant of the feature alone.
	Plan        string
	Size, Spent int64
	// Until is zero for no end.
	Since, Until time.Time
}

// Left is never negative, even where the catalog has made the pack smaller since.
func (p Pack) Left() int64 { return max(p.Size-p.Spent, 0) }

// Meter returns a meter as if nothing had been spent.
func (c *Catalog) Meter(t Totals, name string, now time.Time) Meter {
	feature, limit := c.Features[name], c.EntitleTo(t, name)
	m := Meter{Allowance: Value{Unlimited: limit.Unlimited}}
	if limit.Limit != nil {
		m.Allowance.Count = *limit.Limit
	}
	for _, h := range t.Held {
		switch value, o := c.valueOf(h.Holding, name), h.Origin; {
		case !value.some():
		case feature.packs(h.Holding, value):
			m.addPack(Pack{
				PackID: PackID{o.ID, o.Item}, Plan: h.Plan, Size: value.times(h.Times).Count, Since: fromMicro(o.Since), Until: fromMicro(o.Until),
			})
		case !h.Pack && o.Since != 0 && (m.Anchor.Since == 0 || o.Since < m.Anchor.Since):
			m.Anchor = o
		}
	}
	slices.SortFunc(m.Packs, func(a, b Pack) int {
		return cmp.Or(cmp.Or(a.Until, lastDate).Compare(cmp.Or(b.Until, lastDate)), a.Since.Compare(b.Since),
			cmp.Compare(len(a.Source), len(b.Source)), cmp.Compare(a.Source, b.Source), cmp.Compare(a.Item, b.Item))
	})
	anchor := fromMicro(m.Anchor.Since)
	// A provider's clock may be ahead, and a buyer must not wait for Paidup's.
	if anchor.After(now) && !billing.Ahead(anchor, now) {
		now = anchor
	}
	m.Window = feature.Resets.Window(anchor, now)
	return m
}

// addPack makes one pack of an order's several lines of one product.
func (m *Meter) addPack(p Pack) {
	if i := slices.IndexFunc(m.Packs, func(q Pack) bool { return q.PackID == p.PackID }); i >= 0 {
		m.Packs[i].Size = add(m.Packs[i].Size, p.Size)
	} else {
		m.Packs = append(m.Packs, p)
	}
}

// add stops at the largest number.
func add(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }
