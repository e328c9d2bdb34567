package simulation

import (
	"net/http"
	"slices"
	"time"
)

// A balance is Paidup's account of a meter.
type balance struct {
	Limit, Used, Remaining int
	ResetsAt               time.Time `json:"resets_at"`
	Packs                  []struct {
		Amount, Remaining int
		Until             time.Time
	}
}

func (b balance) shows(m meter) bool {
	if b.Limit != m.allowance || !b.ResetsAt.Equal(m.end) || len(b.Packs) != len(m.packs) {
		return false
	}
	if m.vague {
		return b.Used <= m.used
	}
	for i, p := range m.packs {
		got := b.Packs[i]
		if got.Until.IsZero() {
			got.Until = endOfTime
		}
		if got.Amount != p.amount || got.Remaining != p.left || !got.Until.Equal(p.until) {
			return false
		}
	}
	return b.Used == m.used && b.Remaining == m.remaining()
}

func (r *run) checkBalance(subject string) {
	// A null leaves these as they are.
	got := balance{Limit: unlimited, Remaining: unlimited, ResetsAt: endOfTime}
	if !r.call(http.MethodGet, "/v1/subjects/"+subject+"/usage/credits", &got) {
		return
	}
	all := r.meters(subject)
	if !slices.ContainsFunc(all, got.shows) {
		r.failf(Metered, "%s has the balance %+v, and its spendings allow only %+v", subject, got, all)
	}
	r.Counts["balances checked"]++
	if len(all) == 1 && !all[0].vague {
		r.Counts["balances checked with one allowed"]++
		r.countHistory(subject, all[0])
	}
}

// countHistory notes what a balance had to get right.
func (r *run) countHistory(subject string, m meter) {
	var reset, moved, summed, inherited bool
	for _, s := range r.usage.spendings {
		counts := s.subject == subject && s.from("") > 0
		reset = reset || counts && s.answer.ResetsAt.Equal(m.start)
		moved = moved || counts && !s.at.Before(m.start) && !s.window.Equal(m.start)
		summed = summed || counts && !s.at.Before(m.start) && r.clock.Now().Sub(s.at) > summedAfter
		inherited = inherited || s.subject != subject && slices.ContainsFunc(m.packs, func(p pack) bool { return s.from(p.name) > 0 })
	}
	r.countIf(reset, "resets")
	r.countIf(moved, "windows that moved")
	r.countIf(summed, "balances with summed spending")
	r.countIf(inherited, "used packs with another owner")
	r.countIf(slices.ContainsFunc(r.purchases(), func(p purchase) bool {
		return p.buyer == subject && r.spentOf(p.name()) > 0 && !slices.ContainsFunc(r.mayBe(p), func(h holding) bool { return h.gives })
	}), "used packs taken back")
}
