package usage

import (
	"crypto/rand"
	"crypto/sha256"
	"log/slog"
	"strings"
	"unicode"
)

// Key is a licence key itself, as made or as typed. It hides from a log and from an error's text.
type Key string

// NewKey returns a key of 130 random bits.
func NewKey() Key { return KeyFrom(rand.Text()) }

// KeyFrom sets 26 letters of base32 in groups, for people to read.
func KeyFrom(text string) Key {
	return Key(strings.Join([]string{text[:5], text[5:10], text[10:15], text[15:20], text[20:26]}, "-"))
}

// Plain returns a key in capitals, without spaces and dashes of any kind, or the invisible marks that mail programs add.
func (k Key) Plain() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Dash, unicode.Cf) {
			return -1
		}
		return unicode.ToUpper(r)
	}, string(k))
}

// Hash is all that is stored. A key is random, so it needs no salt and no slow hash.
func (k Key) Hash() []byte {
	sum := sha256.Sum256([]byte(k.Plain()))
	return sum[:]
}

func (Key) String() string { return "[licence key]" }

// LogValue hides a key from a log in JSON too.
func (k Key) LogValue() slog.Value { return slog.StringValue(k.String()) }
