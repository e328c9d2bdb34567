package appstore

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Those who wait may hold lineBytes of bodies, and each counts for at least placeBytes.
const lineBytes, placeBytes = 16 << 20, 16 << 10

var errBusy = unverified("busy", "too many deliveries with unknown certificates are waiting to be checked")

// A line has the deliveries with an unknown chain checked one at a time. Anybody can send one, and
// it takes milliseconds to refuse, so together they would leave no processor for other work.
type line struct {
	room *semaphore.Weighted
	turn chan struct{}
}

func newLine() line { return line{semaphore.NewWeighted(lineBytes), make(chan struct{}, 1)} }

// take runs a check when its turn comes.
func (l line) take(ctx context.Context, bodyBytes int, check func() error) error {
	size := int64(min(max(bodyBytes, placeBytes), lineBytes))
	if !l.room.TryAcquire(size) {
		return errBusy
	}
	defer l.room.Release(size)
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
		return check()
	case <-ctx.Done():
		return errBusy
	}
}
