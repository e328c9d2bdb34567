package simulation

import (
	"math/rand/v2"
	"slices"
	"time"
)

// A move is an action or a fault. It reports false, having done nothing, where
// it is not possible just now.
type move struct {
	name   string
	weight int
	// needsToken marks a move that only the provider's API can make up for.
	needsToken bool
	// needsFull marks one for the full catalog, and needsPacks one for a catalog that sells packs.
	needsFull, needsPacks bool
	// needsLicense marks one for plans with license = true.
	needsLicense bool
	do           func(*run) bool
}

// play makes one possible move, chosen by weight.
func (r *run) play(moves []move) {
	var urn []move
	for _, m := range moves {
		if (r.Token || !m.needsToken) && (r.Full || !m.needsFull) && (r.Packs || !m.needsPacks) && (r.Licensed || !m.needsLicense) {
			urn = append(urn, slices.Repeat([]move{m}, m.weight)...)
		}
	}
	for len(urn) > 0 {
		m := pick(r, urn...)
		if m.do(r) {
			r.Counts[m.name]++
			r.collect()
			return
		}
		urn = slices.DeleteFunc(urn, func(other move) bool { return other.name == m.name })
	}
}

// with does something by other chances than the run's own.
func (r *run) with(luck *rand.Rand, do func()) {
	own := r.random
	r.random = luck
	do()
	r.random = own
}

func pick[T any](r *run, from ...T) T { return from[r.random.IntN(len(from))] }

func (r *run) chance(p float64) bool { return r.random.Float64() < p }

// within returns a time up to the limit, in whole milliseconds.
func (r *run) within(limit time.Duration) time.Duration {
	return time.Duration(r.random.Int64N(int64(limit))).Truncate(time.Millisecond)
}

func shuffled[T any](r *run, things []T) []T {
	things = slices.Clone(things)
	r.random.Shuffle(len(things), func(i, j int) { things[i], things[j] = things[j], things[i] })
	return things
}

func distinct[T comparable](all []T) (kept []T) {
	for _, one := range all {
		if !slices.Contains(kept, one) {
			kept = append(kept, one)
		}
	}
	return kept
}
