package polarfake

import (
	"crypto/sha256"
	"time"

	"github.com/google/uuid"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// uuidOf returns the id of a part of something, so that it need not be stored.
func uuidOf(part, of string) string {
	return uuid.NewHash(sha256.New(), uuid.Nil, []byte(part+of), 4).String()
}

var organizationID = uuidOf("organization", "")

// An instant is a time at Polar's precision, or null.
type instant time.Time

func (i instant) MarshalJSON() ([]byte, error) {
	if time.Time(i).IsZero() {
		return []byte("null"), nil
	}
	return time.Time(i).UTC().AppendFormat(make([]byte, 0, 32), `"2006-01-02T15:04:05.000000Z"`), nil
}

// Fields that Polar always sends and that the fake never fills.
type (
	null        *struct{}
	emptyList   [0]struct{}
	emptyObject struct{}
)

// stamps starts nearly every body.
type stamps struct {
	ID         string  `json:"id"`
	CreatedAt  instant `json:"created_at"`
	ModifiedAt instant `json:"modified_at"`
}

// stampsOf has no modified_at until the first change.
func stampsOf(r books.Record) stamps {
	s := stamps{ID: r.ID, CreatedAt: instant(r.Created)}
	if r.Revision > 1 {
		s.ModifiedAt = instant(r.Updated)
	}
	return s
}

// A view writes bodies from one state, in one API version.
type view struct {
	books.State
	version string
}

// old is true of the versions that have "seat_tiers" and a checkout's "product_price_id",
// and no "event_id". All later ones look alike here.
func (v view) old() bool { return v.version < "2027-01" }

func (v view) customer(c books.Customer) books.Customer { return v.Customers[c.N-1] }
