package store

import (
	"bytes"
	"database/sql"
	"fmt"

	"github.com/klauspost/compress/zstd"
)

// Neither can fail with these options. Each of their few workers takes memory only once it is used.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(128<<10))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(2))
)

// Compressed is a payload, and what is stored of it.
type Compressed struct{ payload, frame []byte }

// Compress readies a payload before the transaction, for which others wait.
func Compress(payload []byte) *Compressed { return &Compressed{payload, compress(payload)} }

func (e *Event) frame() []byte {
	if e.Compressed != nil && bytes.Equal(e.Compressed.payload, e.Payload) {
		return e.Compressed.frame
	}
	return compress(e.Payload)
}

func compress(payload []byte) []byte {
	return compressor.EncodeAll(payload, make([]byte, 0, len(payload)/3))
}

func expand(frame []byte) ([]byte, error) {
	// An empty payload is not a missing one.
	payload, err := decompressor.DecodeAll(frame, []byte{})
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
