package emulator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// A Keeper is Paidup's database. With the emulator's state in it, neither of the two
// can outlive the other's purchases.
type Keeper interface {
	Emulated(ctx context.Context, connection string) ([]byte, error)
	SaveEmulated(ctx context.Context, connection string, state []byte) error
	// Ahead is how far time was moved.
	Ahead() time.Duration
}

// kept is all of one account that outlasts a run.
type kept struct {
	Provider string
	Ahead    time.Duration
	Books    json.RawMessage
	Memory   json.RawMessage `json:",omitempty"`
	// Waiting are the events that Paidup has not taken yet.
	Waiting []books.Event
}

func (o *outbox) restore(ctx context.Context) error {
	if o.keeper == nil {
		return nil
	}
	for _, a := range o.accounts {
		text, err := o.keeper.Emulated(ctx, a.Name)
		if err != nil {
			return err
		}
		var k kept
		if text != nil {
			err = json.Unmarshal(text, &k)
		}
		if err == nil && k.Provider == a.setup.Provider {
			err = errors.Join(a.Restore(k.Books), a.Recall(k.Memory))
			o.held = append(o.held, deliveriesOf(a, k.Waiting)...)
		}
		if err != nil {
			return fmt.Errorf("the emulator's saved state of %s cannot be read; start with a new database: %w", a.Name, err)
		}
		o.clock.reach(max(k.Ahead, o.keeper.Ahead()))
	}
	o.untold = o.clock.offset() > o.keeper.Ahead()
	return nil
}

// keep saves the accounts that have changed. Call it with mu held.
func (o *outbox) keep(ctx context.Context) {
	if o.keeper == nil {
		return
	}
	for _, a := range o.accounts {
		state := a.State()
		// The time alone is no change.
		state.Now = time.Time{}
		k := kept{Provider: a.setup.Provider, Ahead: o.clock.offset(), Books: books.JSON(state), Memory: a.Memory()}
		for _, d := range o.waiting() {
			if d.to == a {
				k.Waiting = append(k.Waiting, d.event)
			}
		}
		text := string(books.JSON(k))
		if text == a.saved {
			continue
		}
		if err := o.keeper.SaveEmulated(context.WithoutCancel(ctx), a.Name, []byte(text)); err != nil {
			o.log.Error("the emulator's state was not saved, and a restart would lose its last changes", "error", err)
			continue
		}
		a.saved = text
	}
}
