package explain

import (
	"context"
	"fmt"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// maxSpendings is how many of a meter's latest spendings are told.
const maxSpendings = 10

// MeterAccount is a meter's balance, and how it adds up.
type MeterAccount struct {
	Feature   string `json:"feature"`
	Limit     *int64 `json:"limit,omitempty" doc:"The allowance of each window, without packs. Absent when unlimited."`
	Unlimited bool   `json:"unlimited,omitempty"`
	Allowance string `json:"allowance" doc:"The allowance, and where it comes from."`

	StartsAt   time.Time `json:"starts_at,omitzero" doc:"When this window began. Absent for a meter that never resets."`
	ResetsAt   time.Time `json:"resets_at,omitzero" doc:"When the next begins."`
	CountsFrom string    `json:"counts_from,omitempty" doc:"The subscription or trial from whose start windows count. Absent where they follow the calendar."`
	Window     string    `json:"window"`

	Used      *int64 `json:"used,omitempty" doc:"What was spent in this window, other than from packs. Absent for a past moment."`
	InPacks   *int64 `json:"in_packs,omitempty" doc:"What is left of all packs, listed or not. Absent for a past moment."`
	Remaining *int64 `json:"remaining,omitempty" doc:"Absent for a past moment, and when unlimited."`
	Balance   string `json:"balance" doc:"How these add up."`

	Packs      []PackAccount     `json:"packs" nullable:"false" doc:"At most 50: those with anything left, in the order in which they are spent, and then the others, newest first."`
	OtherPacks string            `json:"other_packs,omitempty" doc:"How many packs are not listed, and what is left of them."`
	Spendings  []SpendingAccount `json:"spendings,omitempty" doc:"The latest 10, newest first; absent for a past moment."`
}

// SpendingAccount is one spending, in a sentence.
type SpendingAccount struct {
	At       time.Time `json:"at"`
	Key      string    `json:"idempotency_key"`
	Amount   int64     `json:"amount"`
	Released int64     `json:"released,omitempty"`
	Text     string    `json:"text"`
}

// accountForUsage adds the meters and the holders. The past has only what purchases and grants decide.
func (x Explainer) accountForUsage(ctx context.Context, f *file, e *Explanation, held holdings) (err error) {
	for _, feature := range e.Features {
		if f.catalog.Features[feature.Feature].IsMeter() {
			a, err := x.meter(ctx, f, feature.Feature, held)
			if err != nil {
				return err
			}
			e.Meters = append(e.Meters, a)
		}
	}
	if !f.past {
		e.Holders, err = f.holders(ctx, held.Totals)
	}
	return err
}

func (x Explainer) meter(ctx context.Context, f *file, name string, held holdings) (a MeterAccount, err error) {
	l := store.Limit{Subject: f.subject, Feature: name}
	var m entitlement.Meter
	if f.past {
		m = f.catalog.Meter(held.Totals, name, f.at)
	} else {
		// The application's own answer, so that the two cannot differ.
		m, err = usage.Usage{DB: x.DB, Ledger: x.Ledger}.Meter(ctx, l)
	}
	if err != nil {
		return a, err
	}
	balance := usage.BalanceOf(m)
	a = MeterAccount{Feature: name, Limit: balance.Limit, Unlimited: balance.Unlimited, StartsAt: m.Window.Start, ResetsAt: m.Window.End}
	allowance := entitlement.Entitlement{Granted: a.Unlimited || m.Allowance.Count > 0, Limit: a.Limit, Unlimited: a.Unlimited}
	why := f.feature(name, allowance, f.withoutPacks(name, held.sources)).Why
	a.Allowance = fmt.Sprintf("The allowance is %s. %s", Value(allowance), why)
	f.window(&a, m.Anchor, held)
	if err := f.packs(ctx, &a, m.Packs, held); err != nil {
		return a, err
	}
	if f.past {
		a.Balance = "What had been spent by then is not kept, so no balance is shown."
		return a, nil
	}
	inPacks := m.InPacks()
	a.Used, a.InPacks, a.Remaining, a.Balance = &m.Used, &inPacks, balance.Remaining, addUp(m, inPacks)
	latest, err := f.LatestSpendings(ctx, l, maxSpendings)
	for _, s := range latest {
		a.Spendings = append(a.Spendings, spending(s, m.Window))
	}
	return a, err
}

func (f *file) window(a *MeterAccount, anchor entitlement.Origin, held holdings) {
	period := f.catalog.Features[a.Feature].Resets
	if period == entitlement.Never {
		a.Window = "It never resets, so all spending counts."
		return
	}
	by := "by the calendar in UTC, since no running subscription or trial sets its start"
	if anchor.Since != 0 {
		a.CountsFrom = anchor.ID
		by = fmt.Sprintf("counting from the start of %s, on %s", held.name(anchor.ID), when(time.UnixMicro(anchor.Since)))
	}
	a.Window = fmt.Sprintf("This window runs from %s until %s. It resets each %s, %s.", when(a.StartsAt), when(a.ResetsAt), period, by)
}

// addUp shows the arithmetic of a balance.
func addUp(m entitlement.Meter, inPacks int64) string {
	spent := fmt.Sprintf("%d spent", m.Used)
	if !m.Window.End.IsZero() {
		spent += " in this window"
	}
	if m.Allowance.Unlimited {
		return fmt.Sprintf("Unlimited, with %s. Packs are not drawn on meanwhile.", spent)
	}
	text := fmt.Sprintf("The allowance of %d, less %s, leaves %d.", m.Allowance.Count, spent, max(m.Allowance.Count-m.Used, 0))
	if excess := m.Used - m.Allowance.Count; excess > 0 {
		text += fmt.Sprintf(" The excess of %d was forced, or spent under a higher allowance, and is not taken from packs.", excess)
	}
	if len(m.Packs) > 0 {
		text += fmt.Sprintf(" Packs add %d, which makes %d.", inPacks, m.Remaining())
	}
	return text
}

func spending(s store.Spending, w entitlement.Window) SpendingAccount {
	text := fmt.Sprintf("%d on %s, with key %q", s.Amount, when(s.At), s.Key)
	if s.At.Before(w.Start) {
		text += ", before this window"
	}
	if s.Draws.FromWindow() != s.Amount {
		text += ": " + draws(s.Draws, "from")
	}
	text += "."
	if s.Released > 0 {
		text += fmt.Sprintf(" Released: %s.", draws(s.Draws.Last(s.Released), "to"))
	}
	return SpendingAccount{At: s.At, Key: s.Key, Amount: s.Amount, Released: s.Released, Text: text}
}

// draws names only a few packs, since one spending can empty thousands.
func draws(all entitlement.Draws, preposition string) string {
	const maxNamed = 3
	var parts []string
	if n := all.FromWindow(); n > 0 {
		parts = append(parts, fmt.Sprintf("%d %s the window", n, preposition))
	}
	var packs, rest int64
	for _, d := range all {
		if d.Pack.Source == "" {
			continue
		}
		packs++
		if packs <= maxNamed {
			parts = append(parts, fmt.Sprintf("%d %s pack %s", d.Amount, preposition, d.Pack.Source))
		} else {
			rest += d.Amount
		}
	}
	if rest > 0 {
		parts = append(parts, fmt.Sprintf("%d %s %s", rest, preposition, count(packs-maxNamed, "more pack")))
	}
	return list(parts)
}
