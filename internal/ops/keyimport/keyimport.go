// Package keyimport brings over licence keys that something else issued, with their devices, from
// a file or from a provider. Nothing that it returns holds a key.
package keyimport

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/paidup-dev/paidup/internal/intake/budget"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/usage"
)

// Importer imports into one database.
type Importer struct {
	Licenses    usage.Licenses
	Connections map[string]Connection
	// Sleep waits for a time, or until the context ends.
	Sleep func(context.Context, time.Duration) error
}

// Connection is a provider's, with its allowance of calls.
type Connection struct {
	Provider provider.Provider
	Budget   *budget.Budget
}

// Result is what an import did, or would do.
type Result struct {
	DryRun bool `json:"dry_run"`
	usage.Imported
	// IgnoredColumns are a file's.
	IgnoredColumns []string `json:"ignored_columns,omitempty"`
	// The rest are a provider's. Foreign counts the keys of another store or of the other mode.
	Foreign  int       `json:"keys_of_another_store_or_mode,omitempty"`
	LeftOut  int       `json:"keys_left_out"`
	Findings []Finding `json:"findings,omitempty"`
}

// Sleep is an Importer's on the real clock.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// The least lengths are those of 64 bits, in hexadecimal and in decimal.
const (
	minKey, minDigitsKey = 16, 20
	minDifferent         = 5
	maxKey               = 1000
)

// checkKey refuses a key that could be guessed, or that no program could send as it stands.
func checkKey(key usage.Key) error {
	plain := key.Plain()
	if len(plain) > maxKey || strings.ContainsFunc(plain, func(r rune) bool { return r < '!' || r > '~' || r == '"' || r == '\'' }) {
		return fmt.Errorf("a key has at most %d characters, all ASCII and none a quote; enter it again from its source", maxKey)
	}
	length, least, different := 0, minDigitsKey, map[rune]bool{}
	for _, r := range plain {
		if unicode.IsLetter(r) {
			least = minKey
		} else if !unicode.IsDigit(r) {
			continue
		}
		length++
		different[r] = true
	}
	if length < least || len(different) < minDifferent {
		return errGuessable
	}
	return nil
}

var errGuessable = fmt.Errorf("it is too short to resist guessing: a key needs %d letters and digits, or %d digits, with %d different ones; "+
	"issue its buyer a new key instead", minKey, minDigitsKey, minDifferent)

var errHoldsKey = errors.New("it holds the key, which would then be stored and shown; put something else there")

// holds reports whether a text, which would be stored as it is, has a key in it.
func holds(text string, key usage.Key) bool {
	return key != "" && strings.Contains(usage.Key(text).Plain(), key.Plain())
}

// label makes a label of any name. It is only for people, so a bad one is not worth a refusal.
func label(name string, key usage.Key) string {
	if holds(name, key) {
		return ""
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(name, "\uFFFD"), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return fmt.Sprintf("%.*s", usage.MaxLabel, strings.Join(words, " "))
}
