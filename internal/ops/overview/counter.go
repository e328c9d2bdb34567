package overview

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// FlushEvery is how often a running process calls Flush.
	FlushEvery   = 5 * time.Second
	flushTimeout = 2 * time.Second
)

// Counter counts the deliveries that this process answers. It counts in memory,
// so a delivery pays for no write, and one that the database could not take is
// counted too. The same goes for the alerts of those that it turns away. A crash
// loses the last few seconds.
type Counter struct {
	DB  *store.DB
	Log *slog.Logger

	mu     sync.Mutex
	counts map[store.DeliveryKey]store.Deliveries
	alerts map[store.AlertKey]store.Alert
}

// Count counts one delivery.
func (c *Counter) Count(connection, outcome string) {
	now := c.DB.Now()
	key := store.DeliveryKey{Connection: connection, Hour: now.Truncate(time.Hour), Outcome: outcome}
	c.add(store.Deliveries{DeliveryKey: key, Count: 1, LastAt: now})
}

// TurnedAway has the next flush raise an alert for a delivery that no stranger sent.
func (c *Counter) TurnedAway(connection, code string) {
	c.raise(alert.OfTurnedAway(connection, code, c.DB.Now()))
}

func (c *Counter) raise(a store.Alert) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.alerts == nil {
		c.alerts = map[store.AlertKey]store.Alert{}
	}
	a.Mark = max(a.Mark, c.alerts[a.AlertKey].Mark)
	c.alerts[a.AlertKey] = a
}

func (c *Counter) add(d store.Deliveries) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[store.DeliveryKey]store.Deliveries{}
	}
	before := c.counts[d.DeliveryKey]
	d.Count, d.LastAt = d.Count+before.Count, latest(d.LastAt, before.LastAt)
	c.counts[d.DeliveryKey] = d
}

// take returns everything in one order, so that two replicas cannot deadlock.
func (c *Counter) take() ([]store.Deliveries, []store.Alert) {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := slices.SortedFunc(maps.Values(c.counts), func(a, b store.Deliveries) int {
		return cmp.Or(cmp.Compare(a.Connection, b.Connection), a.Hour.Compare(b.Hour), cmp.Compare(a.Outcome, b.Outcome))
	})
	alerts := slices.SortedFunc(maps.Values(c.alerts), func(a, b store.Alert) int {
		return cmp.Or(cmp.Compare(a.Connection, b.Connection), cmp.Compare(a.Code, b.Code))
	})
	c.counts, c.alerts = nil, nil
	return counts, alerts
}

// Flush adds the counts to the database. Where that fails, they wait for the next flush.
func (c *Counter) Flush(ctx context.Context) {
	counts, alerts := c.take()
	if len(counts)+len(alerts) == 0 {
		return
	}
	// A write that is cancelled may still commit, and would then be counted twice.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
	defer cancel()
	err := c.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		for i := 0; i < len(counts) && err == nil; i++ {
			err = tx.AddDeliveries(ctx, counts[i])
		}
		for i := 0; i < len(alerts) && err == nil; i++ {
			err = tx.RaiseAlert(ctx, alerts[i])
		}
		return err
	})
	if err != nil {
		c.Log.WarnContext(ctx, "could not store the counts of deliveries yet", "error", err)
		for _, d := range counts {
			c.add(d)
		}
		for _, a := range alerts {
			c.raise(a)
		}
	}
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
