package guard

import (
	"hash/maphash"
	"net/netip"
	"sync"
	"time"
)

// An address may be wrong guessBurst times, and then once in each guessEvery.
const (
	guessBurst = 10
	guessEvery = 10 * time.Second
)

// A Ration limits something by address. Addresses share a fixed number of slots,
// so a flood from many can neither use up memory nor push out another's count.
type Ration struct {
	burst, every time.Duration
	seed         maphash.Seed
	mu           sync.Mutex
	// forgiven holds, for each slot, when all its guesses will have been forgiven.
	forgiven [1024]time.Time
}

// NewRation gives each address a burst, and then one in each interval.
func NewRation(burst int, every time.Duration) *Ration {
	return &Ration{burst: time.Duration(burst) * every, every: every, seed: maphash.MakeSeed()}
}

// NewGuesses returns the ration of wrong keys.
func NewGuesses() *Ration { return NewRation(guessBurst, guessEvery) }

func (g *Ration) slot(address netip.Addr) *time.Time {
	if address.Is6() {
		// One customer of a network has a whole /64.
		address = netip.PrefixFrom(address, 64).Masked().Addr()
	}
	return &g.forgiven[maphash.Comparable(g.seed, address)%uint64(len(g.forgiven))]
}

// Take counts a guess before it is judged, so that many at once gain nothing. Where
// none is left, it returns how long to wait.
func (g *Ration) Take(client netip.Addr, now time.Time) (wait time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	slot := g.slot(client)
	owed := max(slot.Sub(now), 0) + g.every
	wait = owed - g.burst
	if wait > 0 {
		return wait
	}
	*slot = now.Add(owed)
	return 0
}

// Spent reports whether Take would make an address wait.
func (g *Ration) Spent(client netip.Addr, now time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.slot(client).Sub(now) > g.burst-g.every
}

// Forgive takes back a guess that was right.
func (g *Ration) Forgive(client netip.Addr) {
	g.mu.Lock()
	defer g.mu.Unlock()
	slot := g.slot(client)
	*slot = slot.Add(-g.every)
}
