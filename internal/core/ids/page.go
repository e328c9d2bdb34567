package ids

import (
	"cmp"

	"github.com/paidup-dev/paidup/internal/core/fault"
)

// The sizes of a page.
const (
	DefaultPageSize = 50
	MaxPageSize     = 500
)

// Page is one page of a list.
type Page[T any] struct {
	Items      []T     `json:"items" nullable:"false"`
	NextCursor *string `json:"next_cursor" doc:"Continues the list; null on the last page."`
}

// PageSize checks the size that a caller asked for; zero means the default.
func PageSize(size int) (int, error) {
	if size < 0 || size > MaxPageSize {
		return 0, fault.New(fault.Invalid, "invalid_limit", "limit must be from 1 to %d; follow next_cursor for more", MaxPageSize)
	}
	return cmp.Or(size, DefaultPageSize), nil
}

// List returns the page at a cursor. fetch gets the row to continue after and
// how many rows to return; show turns a row into its number and its item.
func List[R, T any](p Prefix, cursor string, size int,
	fetch func(after int64, atMost int) ([]R, error), show func(R) (int64, T),
) (Page[T], error) {
	page := Page[T]{Items: []T{}}
	size, err := PageSize(size)
	if err != nil {
		return page, err
	}
	last, err := p.ParseCursor(cursor)
	if err != nil {
		return page, err
	}
	// One row more tells whether there is another page.
	rows, err := fetch(last, size+1)
	if err != nil {
		return page, err
	}
	for _, row := range rows[:min(size, len(rows))] {
		var item T
		last, item = show(row)
		page.Items = append(page.Items, item)
	}
	if len(rows) > size {
		page.NextCursor = new(p.Cursor(last))
	}
	return page, nil
}
