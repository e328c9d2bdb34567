package usage

import (
	"crypto/rand"
	"crypto/sha256"
	"log/slog"
	"regexp"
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

// keyShape is five groups of about the right length, or all 26 letters in one.
var keyShape = regexp.MustCompile(`(?i)^[\s\pZ]*([a-z0-9]{4,6}([\s\pZ\p{Pd}]+[a-z0-9]{4,6}){3}[\s\pZ\p{Pd}]+[a-z0-9]{5,7}|[a-z2-7]{26})[\s\pZ]*$`)

// Resembles reports whether a text looks like a key of Paidup's making, even with a slip of the hand.
func (k Key) Resembles() bool {
	letters := len(k.Plain())
	return letters >= 25 && letters <= 27 && keyShape.MatchString(string(k))
}

// Hash is all that is stored. A key is random, so it needs no salt and no slow hash.
func (k Key) Hash() []byte {
	sum := sha256.Sum256([]byte(k.Plain()))
	return sum[:]
}

func (Key) String() string { return "[licence key]" }

// LogValue hides a key from a log in JSON too.
func (k Key) LogValue() slog.Value { return slog.StringValue(k.String()) }
