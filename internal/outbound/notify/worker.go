package notify

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/outbound/circuit"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// A change waits for settle. That spares operators the alert which the next event of
	// the same sale closes.
	settle = 5 * time.Second
	// gap is the least time between two messages.
	gap = time.Minute
	// A send that has not been recorded after sendLease was cut off by a crash, and is repeated.
	sendLease = time.Minute
	// alertAfter failures in a row raise an alert.
	alertAfter = 3
)

// Worker sends the notifications of one destination.
type Worker struct {
	Destination
	Wording Wording
	DB      *store.DB
	Log     *slog.Logger
}

func breaker(key string) circuit.Breaker { return circuit.Breaker{Name: "notify " + key, DownAfter: 1} }

func alertKey(key string) store.AlertKey {
	return store.AlertKey{Code: alert.ChannelFailing, About: key}
}

// Due reports whether the channel is new, or has something to hear and need not wait.
func (w Worker) Due(ctx context.Context) (bool, error) {
	now := w.DB.Now()
	c, err := w.DB.Channel(ctx, w.key())
	switch {
	case err != nil || c.HeldUntil.After(now):
		return false, err
	case c.Name == "":
		return true, nil
	}
	untold, err := w.DB.AnyUntold(ctx, w.key(), now.Add(-settle))
	if err != nil || !untold && c.Error == "" {
		return false, err
	}
	_, paused, err := breaker(w.key()).State(ctx, w.DB)
	return err == nil && !paused, err
}

// Step sends one message.
func (w Worker) Step(ctx context.Context) error {
	var m *message
	err := write(ctx, w.DB, func(ctx context.Context, tx *store.Tx) (err error) {
		m, err = w.claim(ctx, tx)
		return err
	})
	if err != nil || m == nil {
		return err
	}
	failed := w.Sender.send(ctx, *m)
	if failed != nil {
		w.Log.WarnContext(ctx, "notification not sent, and will be tried again", "channel", w.key(), "error", failed.cause)
	}
	// The outcome is recorded even while the process stops, or the next would send it again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return write(ctx, w.DB, func(ctx context.Context, tx *store.Tx) error { return w.record(ctx, tx, failed) })
}

// claim returns what to say, if anything, and holds the channel, since the steps of two processes may overlap.
func (w Worker) claim(ctx context.Context, tx *store.Tx) (*message, error) {
	c, err := tx.Channel(ctx, w.key())
	switch {
	case err != nil || c.HeldUntil.After(tx.Now):
		return nil, err
	case c.Name == "":
		return nil, tx.InsertChannel(ctx, w.key())
	}
	groups, err := tx.BeginTelling(ctx, c.Name, tx.Now.Add(-settle))
	// A failing channel is tried even with nothing left to tell, or it would seem to fail for ever.
	if err != nil || len(groups) == 0 && c.Error == "" {
		return nil, err
	}
	entries := make([]entry, len(groups))
	for i, g := range groups {
		first, err := tx.Alert(ctx, g.First)
		if err != nil {
			return nil, err
		}
		entries[i] = entry{open: g.Open, count: g.Count, first: alert.Outline(first)}
	}
	c.HeldUntil = tx.Now.Add(sendLease)
	return new(w.Wording.digest(entries)), tx.SaveChannel(ctx, c)
}

func (w Worker) record(ctx context.Context, tx *store.Tx, failed *failure) error {
	c, err := tx.Channel(ctx, w.key())
	if err != nil || c.Name == "" {
		return err
	}
	b := breaker(c.Name)
	if failed == nil {
		if err := tx.FinishTelling(ctx, c.Name); err != nil {
			return err
		}
		if err := tx.ClearAlert(ctx, alertKey(c.Name)); err != nil {
			return err
		}
		if err := b.Reset(ctx, tx); err != nil {
			return err
		}
		return tx.SaveChannel(ctx, store.Channel{Name: c.Name, HeldUntil: tx.Now.Add(gap), SentAt: tx.Now})
	}

	state, err := tx.Circuit(ctx, b.Name)
	if err == nil {
		state, err = b.Record(ctx, tx, state, circuit.Result{Failures: 1, RetryAfter: failed.pause})
	}
	if err == nil && state.Failures >= alertAfter {
		err = tx.RaiseAlert(ctx, store.Alert{AlertKey: alertKey(c.Name), Message: fmt.Sprintf("Notifications to %s fail: %s.", c.Name, failed.cause)})
	}
	if err != nil {
		return err
	}
	return tx.SaveChannel(ctx, store.Channel{Name: c.Name, SentAt: c.SentAt, Error: failed.cause})
}
