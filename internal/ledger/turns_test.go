package ledger

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestABuyersBurstWaitsAsideAndLeavesNothingBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line, commit := turns{lines: map[string]*line{}}, make(chan struct{})
		var started atomic.Int32
		work := func() error {
			started.Add(1)
			<-commit
			return t.Context().Err()
		}
		for range 50 {
			go func() { _ = line.during(t.Context(), "large", work) }()
		}
		go func() { _ = line.during(t.Context(), "other", work) }()
		synctest.Wait()
		if started.Load() != turnsEach+1 {
			t.Errorf("%d have started, want %d and the other buyer's", started.Load(), turnsEach)
		}

		gone, cancel := context.WithCancel(t.Context())
		cancel()
		if err := line.during(gone, "large", work); !errors.Is(err, context.Canceled) {
			t.Errorf("a caller who has gone got %v", err)
		}
		close(commit)
		synctest.Wait()
		if started.Load() != 51 || len(line.lines) > 0 {
			t.Errorf("%d of 51 ran, and %d lines are left", started.Load(), len(line.lines))
		}
	})
}
