package guard

import (
	"context"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"
)

const (
	// callsAMinute is what one licence key gets of one process.
	callsAMinute = 120
	// The addresses that keep sending unknown keys share one lane, which takes
	// laneRest for each, and has room for laneLength to wait.
	laneRest   = time.Millisecond
	laneLength = 256
)

// Keys rations the routes where a licence key is the only credential. A known key has a ration
// of its own, and only unknown ones count against an address. Since a key must be looked up
// to be known, an address past its count is slowed down, and not shut out.
type Keys struct {
	now     func() time.Time
	guesses *Ration
	lane    chan struct{}
	waiting Slots

	mu sync.Mutex
	// calls holds only known keys, and only for the minute that ends at until.
	calls map[int64]int
	until time.Time
}

// NewKeys returns rations that go by a clock.
func NewKeys(now func() time.Time) *Keys {
	return &Keys{now: now, guesses: NewGuesses(), lane: make(chan struct{}, 1), waiting: Slots{MaxRequests: laneLength}}
}

// Admit calls look, which returns a key's id or zero for an unknown one. Where the
// request is past its ration, it returns how long to wait, and look may not have run.
func (k *Keys) Admit(ctx context.Context, client netip.Addr, look func() (int64, error)) (wait time.Duration, err error) {
	slowed := k.guesses.Spent(client, k.now())
	if slowed {
		if !k.waiting.Take(0) {
			return guessEvery, nil
		}
		defer k.waiting.Release(0)
		select {
		case k.lane <- struct{}{}:
			defer time.AfterFunc(laneRest, func() { <-k.lane })
		case <-ctx.Done():
			return guessEvery, nil
		}
	}
	switch id, err := look(); {
	case err != nil && slowed && ctx.Err() != nil:
		// Its time ran out in the lane, which is no fault of the database.
		return guessEvery, nil
	case err != nil:
		return 0, err
	case id == 0:
		return k.guesses.Take(client, k.now()), nil
	default:
		return k.count(id), nil
	}
}

func (k *Keys) count(id int64) (wait time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := k.now()
	if left := k.until.Sub(now); left <= 0 || left > time.Minute {
		k.calls, k.until = map[int64]int{}, now.Add(time.Minute)
	}
	k.calls[id]++
	if k.calls[id] > callsAMinute {
		return k.until.Sub(now)
	}
	return 0
}

// RetryAfter tells a client how long to wait, rounded up to whole seconds, and returns those.
func RetryAfter(w http.ResponseWriter, wait time.Duration) (seconds int64) {
	seconds = int64((wait + time.Second - 1) / time.Second)
	w.Header().Set("Retry-After", strconv.FormatInt(seconds, 10))
	return seconds
}
