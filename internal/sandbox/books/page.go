package books

import (
	"net/url"
	"slices"
	"strings"
	"time"
)

// Row is an object of an API's collection. Only those that are asked for are shown.
type Row struct {
	ID string
	// Fields holds what the collection can be filtered by.
	Fields map[string]string
	Time   time.Time
	Show   func() any
}

// Find returns the object with an id, or nil.
func Find(rows []Row, id string) any {
	if i := slices.IndexFunc(rows, func(r Row) bool { return r.ID == id }); i >= 0 {
		return rows[i].Show()
	}
	return nil
}

// Page shows up to size rows that follow the one with the id after. It leaves out
// those older than since, and those with a field that is not among the query's
// comma-separated values for it.
func Page(rows []Row, query url.Values, since time.Time, after string, size int) (shown []any, more bool) {
	shown = []any{}
	for _, r := range rows[slices.IndexFunc(rows, func(r Row) bool { return r.ID == after })+1:] {
		wanted := !r.Time.Before(since)
		for name, value := range r.Fields {
			wanted = wanted && (!query.Has(name) || slices.Contains(strings.Split(query.Get(name), ","), value))
		}
		if wanted && len(shown) == size {
			return shown, true
		}
		if wanted {
			shown = append(shown, r.Show())
		}
	}
	return shown, false
}
