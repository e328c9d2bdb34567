package config

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// decoder is what the tables of one file share.
type decoder struct {
	*report
	folder string
	// topKeys are the keys that belong above the first table.
	topKeys []string
}

// table hands out the values of one TOML table by type. The keys that were asked
// for are the known ones, so each key is named in one place only.
type table struct {
	*decoder
	path   keyPath
	values map[string]any
	known  []string
}

func (t *table) get(key string) (any, bool) {
	t.known = append(t.known, key)
	value, ok := t.values[key]
	return value, ok
}

func (t *table) fail(key, message string) { t.unreadable(t.path.with(key), message) }

// typed returns a value if it is there and has the type; want describes the type.
func typed[T any](t *table, key, want string) (T, bool) {
	raw, present := t.get(key)
	value, ok := raw.(T)
	if present && !ok {
		t.wrongType(key, want)
	}
	return value, ok
}

func (t *table) wrongType(key, want string) {
	found := "a date or time"
	switch t.values[key].(type) {
	case string:
		found = "text"
	case int64:
		found = "a number"
	case float64:
		found = "a decimal number"
	case bool:
		found = "true or false"
	case []any:
		found = "a list"
	case map[string]any:
		found = "a table"
	}
	t.fail(key, fmt.Sprintf("cannot be %s; use %s", found, want))
}

func (t *table) text(key string) string {
	s, _ := typed[string](t, key, "text in quotes")
	return s
}

func (t *table) flag(key string) bool {
	b, _ := typed[bool](t, key, "true or false, without quotes")
	return b
}

// positive refuses a written 0, which in a Config would mean the default.
func (t *table) positive(key string) int64 {
	n, ok := typed[int64](t, key, "a whole number, without quotes")
	if ok && n == 0 {
		t.fail(key, zeroRemedy)
	}
	return n
}

const zeroRemedy = "cannot be 0; use more, or leave the key out for the default"

func (t *table) duration(key string) *time.Duration {
	switch raw, _ := t.get(key); raw := raw.(type) {
	case nil:
	case string:
		d, err := ParseDuration(raw)
		if err == nil {
			return &d
		}
		t.fail(key, err.Error())
	case int64:
		if raw == 0 {
			return new(time.Duration)
		}
		t.fail(key, fmt.Sprintf(`%d has no unit; add one (s, m, h, d or w) and quotes, such as "90s" or "14d"`, raw))
	default:
		t.wrongType(key, `a duration in quotes, such as "90s" or "14d"`)
	}
	return nil
}

// positiveDuration refuses a written 0, which in a Config would mean the default.
func (t *table) positiveDuration(key string) time.Duration {
	d := t.duration(key)
	if d == nil {
		return 0
	}
	if *d == 0 {
		t.fail(key, zeroRemedy)
	}
	return *d
}

// list returns a list's entries, and takes a single value as a list of one.
func (t *table) list(key string) []any {
	raw, present := t.get(key)
	if entries, ok := raw.([]any); ok || !present {
		return entries
	}
	return []any{raw}
}

func (t *table) texts(key string) (texts []string) {
	for _, entry := range t.list(key) {
		text, ok := entry.(string)
		if !ok {
			t.fail(key, "is not text; use text in quotes, or a list of such")
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}

// table returns the table under a key; one that is missing is empty.
func (t *table) table(key, want string) *table {
	values, _ := typed[map[string]any](t, key, want)
	return &table{decoder: t.decoder, path: t.path.with(key), values: values}
}

// each decodes every value of a table whose keys are the user's own names.
func each[T any](t *table, decode func(t *table, name string) T) map[string]T {
	decoded := make(map[string]T, len(t.values))
	for _, name := range sortedKeys(t.values) {
		decoded[name] = decode(t, name)
	}
	return decoded
}

// sections decodes the tables [key.NAME].
func sections[T any](t *table, key string, decode func(*table) T) map[string]T {
	want := fmt.Sprintf("a table for each name, such as [%s.NAME]", key)
	return each(t.table(key, want), func(t *table, name string) T {
		section := t.table(name, want)
		defer section.refuseUnknown()
		return decode(section)
	})
}

// refuseUnknown reports the keys that nothing asked for.
func (t *table) refuseUnknown() {
	for _, key := range sortedKeys(t.values) {
		if slices.Contains(t.known, key) {
			continue
		}
		switch meant := nearest(key, t.known); {
		case slices.Contains(t.topKeys, key):
			t.fail(key, "unknown key in this table; move it to the top of the file, above the first [table]")
		case meant != "":
			t.fail(key, fmt.Sprintf("unknown key; did you mean %q?", meant))
			if _, present := t.values[meant]; !present {
				t.unread[t.path.with(meant).String()] = true
			}
		default:
			t.fail(key, "unknown key; remove it, or use "+either(t.known))
		}
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
