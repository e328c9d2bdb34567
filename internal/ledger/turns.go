package ledger

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// turnsEach is how many of one buyer's events may wait for a commit. They go one after
// another anyway, and a whole burst of them would stand before everybody else's.
const turnsEach = 4

// turns has a line for each buyer with events under way in this process.
type turns struct {
	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	*semaphore.Weighted
	events int
}

// buyerIn names whose an observation is, as far as it says.
func buyerIn(s billing.Observation) string {
	if len(s.Copies) == 0 {
		return s.Customer.ID
	}
	return cmp.Or(s.Copies[0].Facts.Metadata.Subject, s.Customer.ID)
}

// during runs work in one of a buyer's turns, or at once where there is no buyer.
func (t *turns) during(ctx context.Context, buyer string, work func() error) error {
	if buyer == "" {
		return work()
	}
	l := t.count(buyer, 1)
	defer t.count(buyer, -1)
	if err := l.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.Release(1)
	return work()
}

func (t *turns) count(buyer string, events int) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lines[buyer]
	if l == nil {
		l = &line{Weighted: semaphore.NewWeighted(turnsEach)}
		t.lines[buyer] = l
	}
	l.events += events
	if l.events == 0 {
		delete(t.lines, buyer)
	}
	return l
}
