// Package ids writes and reads the ids and cursors that Paidup hands out.
package ids

import (
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/fault"
)

// Prefix marks the ids of one kind of row, so that none is taken for a
// provider's id, which can be a bare number.
type Prefix string

// The prefixes.
const (
	Event          Prefix = "ev_"
	Purchase       Prefix = "pur_"
	Alert          Prefix = "al_"
	Reconciliation Prefix = "rec_"
	Grant          Prefix = "gr_"
	Payment        Prefix = "pay_"
	Receipt        Prefix = "rcp_"
	LicenseKey     Prefix = "lk_"
	// Holder is only for cursors, since the application names its holders.
	Holder Prefix = "hld_"
)

// Format returns a row's id, or "" for no row.
func (p Prefix) Format(row int64) string {
	if row == 0 {
		return ""
	}
	return string(p) + strconv.FormatInt(row, 10)
}

// Parse is the inverse of Format.
func (p Prefix) Parse(id string) (row int64, ok bool) {
	row, err := strconv.ParseInt(strings.TrimPrefix(id, string(p)), 10, 64)
	return row, err == nil && row > 0 && p.Format(row) == id
}

// Cursor returns the opaque cursor for what follows a row.
func (p Prefix) Cursor(row int64) string {
	return base64.RawURLEncoding.EncodeToString([]byte(p.Format(row)))
}

// ParseCursor is the inverse of Cursor. No cursor means the start, row 0.
func (p Prefix) ParseCursor(cursor string) (int64, error) {
	if cursor == "" {
		return 0, nil
	}
	id, err := base64.RawURLEncoding.DecodeString(cursor)
	row, ok := p.Parse(string(id))
	if err != nil || !ok {
		return 0, BadCursor()
	}
	return row, nil
}

// BadCursor refuses a cursor that a list did not hand out.
func BadCursor() error {
	return fault.New(fault.Invalid, "invalid_cursor", "the cursor is not one of this list's; pass next_cursor unchanged, or none")
}
