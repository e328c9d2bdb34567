package archive

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// Header is the first line of an export.
type Header struct {
	Format string `json:"format"`
	// Version changes with the shape of the lines, and Schema with the tables.
	Version int   `json:"version"`
	Schema  int64 `json:"schema"`
	// Rows counts each table's lines, so that a reader can tell an export that was cut short.
	Rows map[string]int64 `json:"rows"`
}

// line is every line after the first. The schema decides the keys of Row.
type line struct {
	Table string         `json:"table"`
	Row   map[string]any `json:"row"`
}

// Export writes a database as JSON lines, each with one call of Write. The same
// data gives the same bytes on either database.
func Export(ctx context.Context, database string, masker provider.Masker, w io.Writer) error {
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	return withSnapshot(ctx, database, func(s *store.Snapshot) error {
		if err := lines.Encode(Header{Format: "paidup-export", Version: 1, Schema: s.Schema, Rows: s.Counts}); err != nil {
			return err
		}
		for _, t := range s.Tables {
			for row, err := range s.Rows(ctx, t) {
				if err == nil {
					err = t.Expand(row)
				}
				if err == nil {
					err = lines.Encode(lineOf(t, row, masker))
				}
				if err != nil {
					return fmt.Errorf("export %s: %w", t.Name, err)
				}
			}
		}
		return nil
	})
}

func lineOf(t store.Table, row []any, masker provider.Masker) line {
	l := line{Table: t.Name, Row: make(map[string]any, len(row))}
	for i, c := range t.Columns {
		name, value := c.Name, row[i]
		switch {
		case value == nil:
		case strings.HasPrefix(name, "secret_"):
			value = provider.Masked
		case c.Type == store.TimeColumn:
			value = time.UnixMicro(value.(int64)).UTC().Format(time.RFC3339Nano)
		case c.Type == store.JSONColumn:
			name, value = embed(name, []byte(value.(string)))
		case c.Type == store.BytesColumn:
			name, value = embed(name, masker.Mask(value.([]byte)))
		}
		l.Row[name] = value
	}
	return l
}

// embed returns the most readable form that loses nothing, and a name that says
// which it is.
func embed(name string, content []byte) (string, any) {
	switch {
	case !utf8.Valid(content):
		return name + "_base64", content
	// As JSON, a body of "null" would look like no body at all.
	case !json.Valid(content) || provider.TooDeep(content) || string(bytes.TrimSpace(content)) == "null":
		return name + "_text", string(content)
	}
	return name, json.RawMessage(content)
}
