package simulation

import (
	"cmp"
	"slices"
	"time"
)

// This file is docs/reference/usage.md, done the slow way: it keeps no sum, and counts every balance
// from the list of all spendings.

// The credits of each plan. Those of an add-on and of a pack are for each unit.
const freeCredits, soloCredits, teamCredits, extraCredits, packCredits = 20, 50, 100, 3, 5

// keysLast is how long a key must be remembered. By summedAfter, it is forgotten.
const keysLast, summedAfter = 35 * day, 36*day + time.Hour

// endOfTime stands for no end.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

type pack struct {
	name         string
	amount, left int
	since, until time.Time
}

// A part is what a spending took from one pack, or from none.
type part struct {
	pack   string
	amount int
}

// A meter is a subject's credits at this moment.
type meter struct {
	allowance, used int
	start, end      time.Time
	// packs are those with anything left, in the order of spending.
	packs []pack
	// vague is set where the rules leave the balance, or the order of packs, open.
	vague bool
}

// meters returns all that Paidup may take a subject's credits to be.
func (r *run) meters(subject string) (all []meter) {
	for _, held := range r.mayHold(subject) {
		m := r.meterBy(subject, held)
		if !slices.ContainsFunc(all, m.equal) {
			all = append(all, m)
		}
	}
	return all
}

func (m meter) equal(o meter) bool {
	return m.allowance == o.allowance && m.start.Equal(o.start) && m.end.Equal(o.end) && slices.Equal(m.packs, o.packs)
}

func (r *run) meterBy(subject string, held []holding) meter {
	m, now := meter{allowance: freeCredits}, r.clock.Now()
	switch a := r.accessBy(subject, held); {
	case a.Team && r.Unmetered:
		m.allowance = unlimited
	case a.Team:
		m.allowance = teamCredits
	case a.Solo:
		m.allowance = soloCredits
	}
	var oldest time.Time
	packs := slices.Clone(r.usage.granted[subject])
	for _, h := range r.giving(subject, held) {
		switch h.plan {
		case "extra":
			m.allowance = min(m.allowance+extraCredits*h.quantity, unlimited)
		case "pack":
			packs = append(packs, r.packOf(h))
		}
		if h.paidAt.IsZero() && (oldest.IsZero() || h.since.Before(oldest)) {
			oldest = h.since
		}
	}
	m.start, m.end = window(r.Resets, oldest, now)

	for _, s := range r.usage.spendings {
		if s.subject == subject && !s.at.Before(m.start) {
			m.used += s.from("")
			// The start has moved to a day that may be summed.
			m.vague = m.vague || s.from("") > 0 && now.Sub(s.at) > keysLast && !s.window.Equal(m.start) && s.at.Truncate(day).Before(m.start)
		}
	}
	order := func(a, b pack) int { return cmp.Or(a.until.Compare(b.until), a.since.Compare(b.since)) }
	for _, p := range packs {
		p.left = p.amount - r.spentOf(p.name)
		if p.left > 0 && now.Before(p.until) {
			m.vague = m.vague || slices.ContainsFunc(m.packs, func(other pack) bool { return order(p, other) == 0 })
			m.packs = append(m.packs, p)
		}
	}
	slices.SortFunc(m.packs, order)
	return m
}

func (r *run) packOf(h holding) pack {
	p := pack{name: h.name, amount: packCredits * h.quantity, since: h.paidAt, until: endOfTime}
	if r.PackLasts != 0 {
		p.until = h.paidAt.Add(r.PackLasts)
	}
	return p
}

// spentOf counts what any subject has spent of a pack.
func (r *run) spentOf(pack string) (sum int) {
	for _, s := range r.usage.spendings {
		sum += s.from(pack)
	}
	return sum
}

// window steps from a subscription's start, or with none from a Monday that began a year.
func window(resets string, first, now time.Time) (start, end time.Time) {
	if resets == "never" {
		return time.Time{}, endOfTime
	}
	if first.IsZero() {
		first = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	end = first
	for n := 1; !end.After(now); n++ {
		start = end
		switch resets {
		case "day":
			end = end.Add(day)
		case "week":
			end = end.Add(7 * day)
		case "month":
			end = monthsAfter(first, n)
		default:
			end = monthsAfter(first, 12*n)
		}
	}
	return start, end
}

// monthsAfter walks back out of the next month, where a day does not exist in its own.
func monthsAfter(t time.Time, months int) time.Time {
	later := t.AddDate(0, months, 0)
	for later.Day() != t.Day() && later.Day() < 4 {
		later = later.Add(-day)
	}
	return later
}

func (m meter) remaining() int {
	if m.allowance == unlimited {
		return unlimited
	}
	left := max(m.allowance-m.used, 0)
	for _, p := range m.packs {
		left += p.left
	}
	return left
}

// draw takes from the allowance, then from each pack. What is over counts against the window.
func (m meter) draw(amount int) (parts []part) {
	take := func(pack string, most int) {
		taken := min(amount, most)
		if taken > 0 {
			parts, amount = append(parts, part{pack, taken}), amount-taken
		}
	}
	take("", m.allowance-m.used)
	for _, p := range m.packs {
		take(p.name, p.left)
	}
	take("", amount)
	return parts
}
