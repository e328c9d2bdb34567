package push

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// MaxWait is the longest long poll.
	MaxWait = time.Minute
	// pollEvery is how soon a long poll sees another process's change.
	pollEvery = 200 * time.Millisecond
)

// Change is a subject's entitlements from one moment on.
type Change struct {
	entitlement.Entitlements
	ChangedAt time.Time `json:"changed_at"`
}

// Changes is one page of the feed.
type Changes struct {
	Items      []Change `json:"items" nullable:"false"`
	NextCursor string   `json:"next_cursor" doc:"Pass it as after. There is always one, since the feed has no end."`
}

// Feed lists every change in one order, for applications that would rather pull than be pushed to.
type Feed struct{ DB *store.DB }

// Read returns the changes after a cursor, or from the first for "". If there are
// none yet, it waits for one until wait has passed or stop is closed.
func (f Feed) Read(ctx context.Context, after string, atMost int, wait time.Duration, stop <-chan struct{}) (Changes, error) {
	from, err := parseCursor(after)
	if err == nil {
		atMost, err = ids.PageSize(atMost)
	}
	if err == nil && wait > MaxWait {
		err = fault.New(fault.Invalid, "invalid_request", "wait must be at most %d seconds", int(MaxWait.Seconds()))
	}
	if err != nil {
		return Changes{}, err
	}
	over := time.After(wait)
	for {
		news := f.DB.News()
		page, err := f.page(ctx, from, atMost)
		if err != nil || len(page.Items) > 0 {
			return page, err
		}
		select {
		case <-news:
		case <-time.After(pollEvery):
		case <-over:
			return page, nil
		case <-stop:
			return page, nil
		case <-ctx.Done():
			return page, ctx.Err()
		}
	}
}

func (f Feed) page(ctx context.Context, from cursor, atMost int) (Changes, error) {
	page := Changes{Items: []Change{}, NextCursor: from.String()}
	changes, err := f.after(ctx, from, atMost)
	if err == nil && len(changes) < atMost {
		// Changes are placed only when somebody reads, so the feed costs others nothing.
		var unplaced bool
		unplaced, err = f.DB.HasUnplacedChanges(ctx)
		if unplaced {
			err = f.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.PlaceChanges(ctx, ids.MaxPageSize) })
		}
		if err == nil {
			changes, err = f.after(ctx, from, atMost)
		} else if len(changes) > 0 {
			// What has its place can be read from a full disk too.
			err = nil
		}
	}
	for i := 0; i < len(changes) && err == nil; i++ {
		c := Change{ChangedAt: changes[i].At}
		c.Entitlements, err = changes[i].Decode()
		page.Items, page.NextCursor = append(page.Items, c), cursorOf(changes[i]).String()
	}
	return page, err
}

// after also checks that the cursor's own change is still where it was.
func (f Feed) after(ctx context.Context, from cursor, atMost int) ([]store.Change, error) {
	if from.position == 0 {
		return f.DB.Feed(ctx, 1, atMost)
	}
	changes, err := f.DB.Feed(ctx, from.position, atMost+1)
	if err != nil {
		return nil, err
	}
	if len(changes) == 0 || cursorOf(changes[0]) != from {
		return nil, fault.New(fault.Gone, "cursor_expired",
			"the cursor is from before a restore, or from another database; forget the versions that you hold, and read again without one")
	}
	return changes[1:], nil
}

// cursor is a place in the feed, and a digest of the change there. A restored
// database gives its places to other changes, and the digest shows that.
type cursor struct {
	position int64
	digest   uint64
}

func cursorOf(c store.Change) cursor {
	h := fnv.New64a()
	fmt.Fprint(h, c.Version, " ", c.Subject)
	return cursor{position: c.Position, digest: h.Sum64()}
}

func (c cursor) String() string {
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(c.position)), c.digest))
}

func parseCursor(text string) (cursor, error) {
	if text == "" {
		return cursor{}, nil
	}
	b, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(b) != 16 || binary.BigEndian.Uint64(b) > math.MaxInt64 {
		return cursor{}, fault.New(fault.Invalid, "invalid_cursor", "after is not a cursor of this feed; pass next_cursor unchanged, or nothing to start")
	}
	return cursor{position: int64(binary.BigEndian.Uint64(b)), digest: binary.BigEndian.Uint64(b[8:])}, nil
}
