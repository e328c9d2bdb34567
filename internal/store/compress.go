package store

import (
	"bytes"
	"database/sql"
	_ "embed" // for the field names
	"fmt"
	"strings"

	"github.com/klauspost/compress/s2"
)

// fieldNames are those of the providers' events. Stored payloads refer to them by
// position, so the file must never change.
//
//go:embed field_names.txt
var fieldNames string

// With this dictionary, S2 makes a payload as small as zstd would, in a third of the time.
var dictionary = s2.MakeDict([]byte(`"`+strings.Join(strings.Fields(fieldNames), "\": null,\n\"")), nil)

// Compressed is a payload, and what is stored of it.
type Compressed struct{ payload, block []byte }

// Compress readies a payload before the transaction, for which others wait.
func Compress(payload []byte) *Compressed {
	return &Compressed{payload, dictionary.Encode(nil, payload)}
}

func (e *Event) block() []byte {
	if e.Compressed != nil && bytes.Equal(e.Compressed.payload, e.Payload) {
		return e.Compressed.block
	}
	return Compress(e.Payload).block
}

func expand(block []byte) ([]byte, error) {
	// An empty payload is not a missing one.
	payload, err := dictionary.Decode([]byte{}, block)
	if err != nil {
		return nil, fmt.Errorf("a stored payload is damaged: %w; restore a backup", err)
	}
	return payload, nil
}

// sizeOf reads the column that follows a payload's, and expands the payload where that is set.
func sizeOf(payload *[]byte) sql.Scanner {
	return scanner(func(size any) (err error) {
		if size != nil {
			*payload, err = expand(*payload)
		}
		return err
	})
}

// Expand gives a row of a snapshot its payload as it was received, if it has one.
func (t Table) Expand(row []any) (err error) {
	const payload, size = 2, 3
	if t.Name == "payloads" && row[size] != nil {
		row[payload], err = expand(row[payload].([]byte))
	}
	return err
}
