package simulation

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

// A spending is one that the application asked for.
type spending struct {
	subject, key string
	amount       int
	force        bool
	// at is when it was answered, window the start of its window, and restarts how many had been by then.
	at, window time.Time
	restarts   int
	answer     verdict
	// parts are what it has taken and not given back, in the order of taking.
	parts    []part
	released int
	// superseded is set once a later one has its key.
	superseded bool
}

// A verdict is the answer to a spending.
type verdict struct {
	Allowed   bool      `json:"allowed"`
	Remaining int       `json:"remaining"`
	ResetsAt  time.Time `json:"resets_at"`
}

func (s *spending) from(pack string) (sum int) {
	for _, p := range s.parts {
		if p.pack == pack {
			sum += p.amount
		}
	}
	return sum
}

func (r *run) sendSpending(s spending) (status int, got verdict) {
	// A null leaves these as they are.
	got = verdict{Remaining: unlimited, ResetsAt: endOfTime}
	status = r.answerAtLast(request{
		method: http.MethodPost, path: "/v1/subjects/" + s.subject + "/usage", key: s.key,
		body: fmt.Sprintf(`{"feature":"credits","amount":%d,"force":%t}`, s.amount, s.force),
	}, &got, "spendings sent again after a 503", "spendings", "windows", "packs")
	return status, got
}

// sureMeter reports false where Paidup may believe several things. No answer would then
// show which pack or window a spending went to.
func (r *run) sureMeter(subject string) (meter, bool) {
	all := r.meters(subject)
	return all[0], len(all) == 1 && !all[0].vague
}

// spendAnew aims at the edges: the end of the allowance, and of all that remains.
func (r *run) spendAnew(subject string, force bool) bool {
	m, sure := r.sureMeter(subject)
	if !sure {
		return false
	}
	some := 1 + r.random.IntN(12)
	amount := pick(r, some, some, some, m.allowance-m.used+some, m.allowance-m.used+some, m.remaining()-some, m.remaining(), m.remaining()+1)
	if amount < 1 || m.allowance == unlimited {
		amount = some
	}
	// Subjects use the same keys.
	r.spend(m, spending{subject: subject, key: fmt.Sprint("job-", len(r.spendingsOf(subject))), amount: amount, force: force})
	return true
}

// spend is for a key that is free.
func (r *run) spend(m meter, s spending) {
	s.at, s.window, s.restarts = r.clock.Now(), m.start, r.Counts["restarts"]
	s.answer = verdict{Allowed: s.force || s.amount <= m.remaining(), Remaining: m.remaining(), ResetsAt: m.end}
	if s.answer.Allowed {
		s.parts = m.draw(s.amount)
		if m.allowance != unlimited {
			s.answer.Remaining = max(m.remaining()-s.amount, 0)
		}
	}
	if status, got := r.sendSpending(s); status != http.StatusOK || got != s.answer {
		r.failf(Metered, "%s spends %d of %+v, and gets %d %+v in place of %+v", s.subject, s.amount, m, status, got, s.answer)
	}
	r.usage.spendings = append(r.usage.spendings, &s)

	packs := len(slices.DeleteFunc(slices.Clone(s.parts), func(p part) bool { return p.pack == "" }))
	r.countIf(s.answer.Allowed, "spendings allowed")
	r.countIf(!s.answer.Allowed, "spendings refused")
	r.countIf(s.force && s.amount > m.remaining(), "spendings past the limit")
	r.countIf(m.allowance == unlimited, "spendings without a limit")
	r.countIf(packs > 0, "draws on a pack")
	r.countIf(packs > 1, "draws on several packs")
	r.checkBalance(s.subject)
}

func (r *run) spendingsOf(subject string) []*spending {
	return slices.DeleteFunc(slices.Clone(r.usage.spendings), func(s *spending) bool { return s.subject != subject })
}

// remembered reports whether a spending's key must still be known.
func (r *run) remembered(s *spending) bool {
	return s.answer.Allowed && r.clock.Now().Sub(s.at) < keysLast
}

func (r *run) someRemembered(subject string) (*spending, bool) {
	all := slices.DeleteFunc(r.spendingsOf(subject), func(s *spending) bool { return !r.remembered(s) })
	if len(all) == 0 {
		return nil, false
	}
	return pick(r, all...), true
}

// repeatKey sends an earlier request again. It spends only if that was refused, or is forgotten.
func (r *run) repeatKey(subject string) bool {
	all := slices.DeleteFunc(r.spendingsOf(subject), func(s *spending) bool { return s.superseded })
	if len(all) == 0 {
		return false
	}
	s := pick(r, all...)
	if r.remembered(s) {
		if status, got := r.sendSpending(*s); status != http.StatusOK || got != s.answer {
			r.failf(Metered, "%s repeats %s, and gets %d %+v in place of its first answer, %+v", subject, s.key, status, got, s.answer)
		}
		r.countIf(r.Counts["restarts"] > s.restarts, "repeats of a spending after a restart")
		r.checkBalance(subject)
		return true
	}
	// A broken database may hold up the summing.
	forgotten := r.clock.Now().Sub(s.at) > summedAfter && !r.broken()
	m, sure := r.sureMeter(subject)
	if !sure || s.answer.Allowed && !forgotten {
		return false
	}
	r.countIf(s.answer.Allowed, "forgotten keys used again")
	r.countIf(!s.answer.Allowed, "refused keys used again")
	s.superseded = true
	r.spend(m, spending{subject: subject, key: s.key, amount: s.amount, force: s.force})
	return true
}

func (r *run) misuseKey(subject string) bool {
	s, ok := r.someRemembered(subject)
	if !ok {
		return false
	}
	other := *s
	other.amount++
	if status, _ := r.sendSpending(other); status != http.StatusUnprocessableEntity {
		r.failf(Metered, "%s repeats %s with another amount, and gets %d", subject, s.key, status)
	}
	return true
}

// release gives back all or some of a spending, which may have been released before.
func (r *run) release(subject string) bool {
	s, ok := r.someRemembered(subject)
	if !ok {
		return false
	}
	amount := pick(r, s.amount, 1+r.random.IntN(s.amount), 1+r.random.IntN(s.amount))
	if s.released != 0 && r.chance(0.7) {
		amount = s.released
	}
	body := fmt.Sprintf(`{"idempotency_key":%q,"amount":%d}`, s.key, amount)
	if amount == s.amount && r.chance(0.5) {
		body = fmt.Sprintf(`{"idempotency_key":%q}`, s.key)
	}
	want := http.StatusOK
	switch s.released {
	case 0:
		r.giveBack(s, amount)
	case amount:
		r.Counts["releases repeated"]++
	default:
		r.Counts["releases refused"]++
		want = http.StatusUnprocessableEntity
	}
	var got struct{ Released int }
	status := r.answer(request{method: http.MethodPost, path: "/v1/subjects/" + subject + "/usage/release", body: body}, &got)
	if status != want || status == http.StatusOK && got.Released != amount {
		r.failf(Metered, "%s releases %d of %s, and gets %d %+v in place of %d", subject, amount, s.key, status, got, want)
	}
	r.checkBalance(subject)
	return true
}

// giveBack returns one credit at a time, the last taken first.
func (r *run) giveBack(s *spending, amount int) {
	s.released = amount
	before := s.from("")
	for i := len(s.parts) - 1; amount > 0; {
		if s.parts[i].amount == 0 {
			i--
			continue
		}
		s.parts[i].amount--
		amount--
	}
	toWindow := before - s.from("")
	r.countIf(toWindow < s.released, "releases to a pack")
	r.countIf(toWindow > 0 && !r.clock.Now().Before(s.answer.ResetsAt), "releases to a window that has ended")
}
