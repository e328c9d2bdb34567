package guard

import (
	"fmt"
	"testing"
	"time"
)

func TestGuessesAreCountedByNetworkAndSurviveAFlood(t *testing.T) {
	g, now := NewGuesses(), time.Now()
	for i := range guessBurst {
		g.Take(parseHop(fmt.Sprintf("[2001:db8::%d]:%d", i, 1000+i)), now)
	}
	// An address shares its slot by chance, but a hundred do not all.
	var admitted int
	for i := range 100 {
		if g.Take(parseHop(fmt.Sprintf("192.0.2.%d:1", i)), now) == 0 {
			admitted++
		}
	}
	if admitted < 90 {
		t.Errorf("%d of 100 other addresses may try", admitted)
	}
	for i := range 50_000 {
		g.Take(parseHop(fmt.Sprintf("[2001:db8:%x::]:1", i)), now)
	}
	if wait := g.Take(parseHop("[2001:db8::ffff]:1"), now); wait != guessEvery {
		t.Errorf("after a flood, the first network waits %s, want %s", wait, guessEvery)
	}
}
