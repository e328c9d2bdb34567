// Package guard bounds what clients can make a server hold or write: connections,
// bodies, requests in flight, and lines of log.
//
// Its rule is that a stranger never holds what a known client needs. Before a
// client has shown a key or a signature, the newcomer gets in and whoever has
// taken longest makes way. Afterwards, who is in stays, and the newcomer is refused.
package guard

import "sync/atomic"

// Slots bounds the requests of one kind that are in flight, and their bodies.
// Take one only for a request that is authentic and has arrived whole.
type Slots struct {
	MaxRequests, MaxBytes int64

	requests, bytes atomic.Int64
}

// Take reports whether a request with a body of that size fits. It never waits,
// since a queue would be one more thing to bound.
func (s *Slots) Take(bytes int) bool {
	requests, held := s.requests.Add(1), s.bytes.Add(int64(bytes))
	if requests > s.MaxRequests || bytes > 0 && held > s.MaxBytes {
		s.Release(bytes)
		return false
	}
	return true
}

// Release gives back what Take took.
func (s *Slots) Release(bytes int) {
	s.requests.Add(-1)
	s.bytes.Add(-int64(bytes))
}
