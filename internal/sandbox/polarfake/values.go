package polarfake

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

// An id is a UUID, held as bytes to keep large states small. Unset, it is null.
type id uuid.UUID

func randomID(r *rand.Rand) id {
	var i id
	binary.BigEndian.PutUint64(i[:8], r.Uint64())
	binary.BigEndian.PutUint64(i[8:], r.Uint64())
	i[6] = i[6]&0x0f | 0x40 // version 4
	i[8] = i[8]&0x3f | 0x80 // RFC 9562 variant
	return i
}

func (f *Fake) newID() id { return randomID(f.objectIDs) }

// derive returns the id of a part of this object, so that it need not be stored.
func (i id) derive(part byte) id {
	i[0] ^= part
	return i
}

func randomSecret(r *rand.Rand) string {
	a, b := randomID(r), randomID(r)
	return "whsec_" + base64.StdEncoding.EncodeToString(slices.Concat(a[:], b[:]))
}

func (i id) String() string {
	if i == (id{}) {
		return ""
	}
	return uuid.UUID(i).String()
}

func (i id) MarshalJSON() ([]byte, error) { return json.Marshal(orNull(i.String())) }

// An instant is a time in Unix microseconds, Polar's precision. Unset, it is null.
type instant int64

func instantOf(t time.Time) instant { return instant(t.UnixMicro()) }

func (i instant) time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(i)).UTC()
}

func (i instant) add(d time.Duration) instant { return i + instant(d.Microseconds()) }

// addMonths lands on the given day, or on the last day of a month too short for it.
func (i instant) addMonths(months, day int) instant {
	t := i.time()
	first := t.AddDate(0, months, 1-t.Day())
	return instantOf(first.AddDate(0, 0, min(day, first.AddDate(0, 1, -1).Day())-1))
}

func (i instant) MarshalJSON() ([]byte, error) {
	if i == 0 {
		return []byte("null"), nil
	}
	return i.time().AppendFormat(make([]byte, 0, 32), `"2006-01-02T15:04:05.000000Z"`), nil
}

// Fields that Polar always sends and that the fake never fills.
type (
	null        *struct{}
	emptyList   [0]struct{}
	emptyObject struct{}
)

func orNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// Metadata is a checkout's own data, which its purchase inherits. Values are
// strings, booleans, or numbers of type int, int64 or float64.
type Metadata map[string]any

// MarshalJSON writes an empty object for none, as Polar does.
func (m Metadata) MarshalJSON() ([]byte, error) {
	if m == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(map[string]any(m))
}

func (m Metadata) check() error {
	if len(m) > 50 {
		return refuse("metadata has %d keys; the limit is 50", len(m))
	}
	within := func(s string, most int) bool { return s != "" && utf8.RuneCountInString(s) <= most }
	for _, key := range slices.Sorted(maps.Keys(m)) {
		fit := false
		switch value := m[key].(type) {
		case string:
			fit = within(value, 500)
		case bool, int, int64, float64:
			_, err := json.Marshal(value) // NaN and the infinities have no JSON.
			fit = err == nil
		}
		if !fit || !within(key, 40) {
			return refuse("metadata %q: a key has 1 to 40 characters, and a value is a number, a boolean or 1 to 500 characters", key)
		}
	}
	return nil
}
