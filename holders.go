package paidup

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
)

// Holder takes one unit of a limit: a member's seat, or a device. Its JSON is that of the HTTP API.
type Holder struct {
	_ [0]func()

	ID    string    `json:"id"`
	Label string    `json:"label"`
	Since time.Time `json:"since"`
	// Active is false while the limit has room only for older holders.
	Active bool `json:"active"`
	// SeenAt is set only for a device that checks in with a licence key.
	SeenAt time.Time `json:"seen_at,omitzero"`
}

// TakeRequest asks for one unit of a limit.
type TakeRequest struct {
	_ [0]func()

	Feature string
	// Holder is your own id for the member or the device, under the rule for subjects.
	Holder string
	// Label is for people, such as a name. With nil, the holder keeps the one that it has.
	Label *string
}

// HolderPage is a limit, how much of it is taken, and one page of its holders, oldest first.
type HolderPage struct {
	// Limit is nil when Unlimited.
	Limit     *int64 `json:"limit"`
	Unlimited bool   `json:"unlimited,omitempty"`
	// Used counts all holders, active or not.
	Used  int64    `json:"used"`
	Items []Holder `json:"items"`
	// NextCursor continues the list, and is nil on the last page.
	NextCursor *string `json:"next_cursor"`
}

// Take gives a holder one unit of a limit. Where there is no room, [ErrorCode] gives
// "limit_reached". A repeat takes no second unit, and returns the holder even if it is not Active.
func (p *Paidup) Take(ctx context.Context, subject string, r TakeRequest) (Holder, error) {
	holder, _, err := p.app.Usage.Take(ctx, store.Limit{Subject: subject, Feature: r.Feature}, r.Holder, r.Label)
	return publicOf[Holder](holder, err)
}

// Free gives a holder's unit back. A repeat changes nothing.
func (p *Paidup) Free(ctx context.Context, subject, feature, holder string) error {
	_, err := p.app.Usage.Free(ctx, store.Limit{Subject: subject, Feature: feature}, holder)
	return err
}

// Holder returns one holder of a limit. Where there is none, [ErrorCode] gives "unknown_holder".
func (p *Paidup) Holder(ctx context.Context, subject, feature, holder string) (Holder, error) {
	return publicOf[Holder](p.app.Usage.Holder(ctx, store.Limit{Subject: subject, Feature: feature}, holder))
}

// Holders returns a page of a limit's holders. Here the zero Page is the first 500.
func (p *Paidup) Holders(ctx context.Context, subject, feature string, page Page) (HolderPage, error) {
	return publicOf[HolderPage](p.app.Usage.Holders(ctx, store.Limit{Subject: subject, Feature: feature}, page.Cursor, page.Limit))
}
