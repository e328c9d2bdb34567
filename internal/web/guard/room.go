package guard

import (
	"container/ring"
	"sync"
	"time"
)

// room holds what strangers are using. Past its capacity, whoever came first is
// put out: an honest client is done in a moment, and a slow one only gets older.
type room struct {
	capacity int64

	// Nothing is allocated under mu. In a flood that can mean waiting for the collector,
	// and every request would pile up behind it.
	mu   sync.Mutex
	used int64
	// door is followed by the oldest occupant, and follows the newest.
	door ring.Ring
}

type occupant struct {
	since  time.Time
	weight int64
	// place is nil once the occupant has left or was put out.
	place   *ring.Ring
	evict   func()
	evicted bool
}

// enter never calls evict once leave has returned.
func (r *room) enter(weight int64, evict func()) *occupant {
	s := &occupant{since: time.Now(), evict: evict, place: ring.New(1)}
	s.place.Value = s
	r.mu.Lock()
	defer r.mu.Unlock()
	r.door.Prev().Link(s.place)
	r.weigh(s, weight)
	return s
}

// grow raises an occupant's weight, and reports whether it is still in the room.
func (r *room) grow(s *occupant, weight int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.place != nil && weight > s.weight {
		r.weigh(s, weight)
	}
	return s.place != nil
}

// leave reports whether the occupant was never put out. It may be called again.
func (r *room) leave(s *occupant) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.place != nil {
		r.remove(s)
	}
	return !s.evicted
}

// fullOfNewcomers reports whether one more would put out an occupant younger than age.
func (r *room) fullOfNewcomers(age time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.used >= r.capacity && time.Since(r.oldest().since) < age
}

func (r *room) weigh(s *occupant, weight int64) {
	r.used, s.weight = r.used+weight-s.weight, weight
	for r.used > r.capacity {
		oldest := r.oldest()
		r.remove(oldest)
		oldest.evicted = true
		oldest.evict()
	}
}

func (r *room) oldest() *occupant { return r.door.Next().Value.(*occupant) }

func (r *room) remove(s *occupant) {
	s.place.Prev().Unlink(1)
	r.used, s.place = r.used-s.weight, nil
}
