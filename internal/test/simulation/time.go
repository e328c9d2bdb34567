package simulation

import (
	"slices"
	"sort"
	"time"
)

// An appointment is something that will happen: a delivery, or the end of a fault.
type appointment struct {
	at time.Time
	do func()
	// delivery is set in place of do. It can happen even in the middle of Paidup's own work.
	delivery *delivery
}

func (r *run) after(d time.Duration, do func()) {
	r.book(appointment{at: r.clock.Now().Add(d), do: do})
}

// book adds to the agenda. Appointments of one moment keep their order.
func (r *run) book(a appointment) {
	i := sort.Search(len(r.agenda), func(i int) bool { return r.agenda[i].at.After(a.at) })
	r.agenda = slices.Insert(r.agenda, i, a)
}

// pass lets time go by. Paidup works whenever the clock stops, except in the
// middle of a burst.
func (r *run) pass(d time.Duration) {
	end := r.clock.Now().Add(d)
	for len(r.agenda) > 0 && !r.agenda[0].at.After(end) && r.Failure == nil {
		next := r.agenda[0]
		r.agenda = r.agenda[1:]
		gap := r.moveTo(next.at)
		// Either may come first: the work that fell due meanwhile, or the appointment.
		if gap >= time.Second && r.chance(0.5) {
			r.work()
		}
		if next.delivery == nil {
			next.do()
		} else if group := r.company(next.delivery); len(group) > 1 {
			r.deliverTogether(group)
		} else {
			r.deliver(next.delivery)
		}
	}
	r.moveTo(end)
	r.work()
	r.observeAll(Justified)
}

// moveTo moves the clock, unless it is there already, and returns how far.
func (r *run) moveTo(at time.Time) time.Duration {
	gap := at.Sub(r.clock.Now())
	if gap <= 0 {
		return 0
	}
	r.clock.Advance(gap)
	if !r.ending {
		for _, a := range r.accounts {
			a.Tick()
		}
		r.collect()
	}
	return gap
}

// tick is the time that a request takes.
func (r *run) tick() { r.clock.Advance(time.Millisecond) }
