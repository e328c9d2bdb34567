package googleplay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/paidup-dev/paidup/internal/provider"
)

const (
	keysLife = time.Hour
	// Anybody can name a key that is not known, so fetches are this far apart at least.
	fetchGap = time.Minute
	// With no key at all, every delivery waits for the next.
	firstFetchGap = 5 * time.Second
	maxKeysBytes  = 1 << 20
)

// keys are those that Google signs pushes with. A fetch that fails leaves the old ones.
type keys struct {
	url  string
	http *http.Client

	mu             sync.Mutex
	set            jose.JSONWebKeySet
	fetched, tried time.Time
	// failure is that of the last fetch. fetching is closed when the one under way ends, and nil where there is none.
	failure  error
	fetching chan struct{}
}

// find returns the key with an id, or none.
func (k *keys) find(ctx context.Context, id string, now time.Time) ([]jose.JSONWebKey, error) {
	if fetching := k.fetchIfDue(id, now); fetching != nil {
		select {
		case <-fetching:
		case <-ctx.Done():
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.set.Keys) == 0 {
		return nil, errors.Join(provider.ErrCannotVerify, k.failure)
	}
	return k.set.Key(id), nil
}

// fetchIfDue returns the fetch that the caller should wait for, or nil. Whoever has a key that
// is known waits for none but their own.
func (k *keys) fetchIfDue(id string, now time.Time) <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	known, gap := len(k.set.Key(id)) > 0, fetchGap
	if len(k.set.Keys) == 0 {
		gap = firstFetchGap
	}
	switch {
	case known && (k.fetching != nil || now.Sub(k.fetched).Abs() < keysLife):
		return nil
	case k.fetching != nil || now.Sub(k.tried).Abs() < gap:
		return k.fetching
	}
	done := make(chan struct{})
	k.fetching, k.tried = done, now
	go func() {
		defer close(done)
		// It serves all who wait, so the first to hang up does not end it.
		set, err := k.fetch(context.Background())
		k.mu.Lock()
		defer k.mu.Unlock()
		k.fetching, k.failure = nil, err
		if err == nil {
			k.set, k.fetched = set, now
		}
	}()
	return done
}

func (k *keys) fetch(ctx context.Context) (set jose.JSONWebKeySet, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, k.url, nil)
	if err != nil {
		return set, errors.New("jwks_url is not a URL")
	}
	answer, err := k.http.Do(request)
	if err != nil {
		return set, fmt.Errorf("the server of Google's keys could not be reached: %s", provider.NetworkCause(err))
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return set, fmt.Errorf("the server of Google's keys answered %d", answer.StatusCode)
	}
	if json.NewDecoder(io.LimitReader(answer.Body, maxKeysBytes)).Decode(&set) != nil || len(set.Keys) == 0 {
		return set, errors.New("the server of Google's keys answered with no key")
	}
	return set, nil
}
