package keyimport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/intake/budget"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// All is read before anything is stored, since a subject's oldest device may be on any page. These bound the memory for that.
const (
	maxKeys        = 200_000
	maxActivations = 1_000_000
)

// maxTries is how often a page is asked for, where the provider is down or says to wait.
const maxTries = 5

// listedKey is a provider's key with its activations.
type listedKey struct {
	provider.LicenseKey
	devices []store.Holder
}

// read returns the provider's keys, each once, in the reverse of its order, which is newest first.
func (r *run) read(ctx context.Context, lister provider.LicenseLister) (keys []*listedKey, err error) {
	byID := map[string]*listedKey{}
	err = walk(ctx, r, "keys", maxKeys, lister.LicenseKeys, func(k provider.LicenseKey) {
		if k.ID == "" || byID[k.ID] == nil {
			byID[k.ID] = &listedKey{LicenseKey: k}
			keys = append(keys, byID[k.ID])
		}
	})
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	err = walk(ctx, r, "activations", maxActivations, lister.Activations, func(a provider.Activation) {
		k := byID[a.KeyID]
		if k != nil && usage.CheckDevice(a.Device) == nil {
			k.devices = append(k.devices, store.Holder{ID: a.Device, Label: label(a.Name, usage.Key(k.Key)), Since: a.CreatedAt.Truncate(time.Microsecond)})
		}
	})
	slices.Reverse(keys)
	for _, k := range keys {
		// Of those made in one second, the older then comes first.
		slices.Reverse(k.devices)
		seen := map[string]bool{}
		k.devices = slices.DeleteFunc(k.devices, func(d store.Holder) bool {
			repeat := seen[d.ID]
			seen[d.ID] = true
			return repeat
		})
	}
	return keys, err
}

// walk hands every row of a list to take.
func walk[T any](ctx context.Context, r *run, what string, atMost int, page func(context.Context, string) ([]T, string, error), take func(T)) error {
	ctx = budget.WithPriority(ctx, budget.Background)
	for cursor, count := "", 0; ; {
		var rows []T
		var next string
		err := r.call(ctx, func() (err error) {
			rows, next, err = page(ctx, cursor)
			return err
		})
		if err != nil {
			return fmt.Errorf("read the provider's %s: %w", what, err)
		}
		count += len(rows)
		if count > atMost {
			return fmt.Errorf("the provider has more than %d %s, which is the most that Paidup reads; import them from files instead", atMost, what)
		}
		for _, row := range rows {
			take(row)
		}
		r.Progress(fmt.Sprintf("read %d %s", count, what))
		if next == "" || len(rows) == 0 {
			return nil
		}
		cursor = next
	}
}

// call makes a call when the connection's allowance has room for it, and again after a failure that may pass.
func (r *run) call(ctx context.Context, do func() error) error {
	for tries := 0; ; {
		err := do()
		var least time.Duration
		switch cause := provider.CauseOf(err); {
		case errors.Is(err, budget.ErrSpent):
		case tries+1 < maxTries && (cause == provider.RateLimited || cause == provider.Unreachable):
			least = time.Second << tries
			tries++
		default:
			return err
		}
		opens, err := r.Connections[r.Connection].Budget.OpensAt(ctx)
		if err != nil {
			return err
		}
		wait := max(opens.Sub(r.DB.Now()), cmp.Or(least, time.Millisecond))
		if wait > 5*time.Second {
			r.Progress(fmt.Sprintf("waiting %s for the provider", wait.Round(time.Second)))
		}
		if err := r.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}
