package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A file is imported in one transaction, so its size is bounded.
const (
	MaxRows  = 10_000
	MaxBytes = 10 << 20
)

// ReadAll hands each row of a file to take, which returns what is wrong with it. Its error names all
// the bad rows. It returns the reader for what that knows of the header.
func ReadAll(r io.Reader, columns Columns, take func(Row) []error) (*Reader, error) {
	content, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > MaxBytes {
		return nil, fmt.Errorf("the file is larger than %d MiB; split it, or drop the columns that are not needed", MaxBytes>>20)
	}
	file, err := NewReader(bytes.NewReader(content), columns)
	if err != nil {
		return nil, err
	}
	var report Report
	count := 0
	for cells, err := range file.Rows() {
		count++
		if count > MaxRows {
			return nil, fmt.Errorf("the file has more than %d rows; split it at line %d", MaxRows, cells.Line)
		}
		if !report.Add(err) {
			report.Add(take(cells)...)
		}
	}
	if count == 0 {
		return nil, errors.New("the file has a header and no rows; check that the right sheet was saved")
	}
	return file, report.Err()
}
