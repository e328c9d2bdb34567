package entitlement

import "slices"

// Draw is a part of a spending. It comes from a pack or, with no pack, counts against the
// window. Its JSON form is a storage format.
type Draw struct {
	Pack   PackID `json:"pack,omitzero"`
	Amount int64  `json:"amount"`
}

// Draws are the parts of one spending, in the order in which they were taken.
type Draws []Draw

// FromWindow returns the part that no pack gave.
func (draws Draws) FromWindow() (amount int64) {
	for _, d := range draws {
		if d.Pack.Source == "" {
			amount += d.Amount
		}
	}
	return amount
}

// Last returns the last parts that make up an amount. Giving those back leaves all as if less had been spent.
func (draws Draws) Last(amount int64) (last Draws) {
	for _, d := range slices.Backward(draws) {
		d.Amount = min(d.Amount, amount)
		if d.Amount > 0 {
			last, amount = append(last, d), amount-d.Amount
		}
	}
	return last
}

func (m *Meter) allowanceLeft() int64 { return max(m.Allowance.Count-m.Used, 0) }

// Remaining returns what can still be spent, unless the allowance is unlimited.
func (m *Meter) Remaining() int64 { return add(m.allowanceLeft(), m.InPacks()) }

// InPacks returns what is left of the packs.
func (m *Meter) InPacks() (left int64) {
	for _, p := range m.Packs {
		left = add(left, p.Left())
	}
	return left
}

// Allows reports whether an amount remains.
func (m *Meter) Allows(amount int64) bool { return m.Allowance.Unlimited || amount <= m.Remaining() }

// Spend takes an amount from the allowance, and then from the packs. What they lack counts
// against the window too, so no debt outlasts it.
func (m *Meter) Spend(amount int64) (draws Draws) {
	take := func(pack PackID, left int64, spent *int64) {
		if n := min(amount, left); n > 0 {
			draws, amount, *spent = append(draws, Draw{pack, n}), amount-n, *spent+n
		}
	}
	if !m.Allowance.Unlimited {
		take(PackID{}, m.allowanceLeft(), &m.Used)
		for i, p := range m.Packs {
			take(p.PackID, p.Left(), &m.Packs[i].Spent)
		}
	}
	take(PackID{}, amount, &m.Used)
	return draws
}
