package ids_test

import (
	"math"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/ids"
)

func FuzzARowHasOneIDAndItsCursorFitsOneList(f *testing.F) {
	for _, text := range []string{"ev_1", "ev_01", "ev_+1", "ev_-1", "1", "ev_9223372036854775808", "ZXZfMQ", "ZXZfMQ==", ""} {
		f.Add(text, int64(math.MaxInt64))
	}
	f.Fuzz(func(t *testing.T, text string, row int64) {
		if got, ok := ids.Event.Parse(text); ok && (got < 1 || ids.Event.Format(got) != text) {
			t.Errorf("the id %q is row %d", text, got)
		}
		if got, err := ids.Event.ParseCursor(text); err == nil && (got < 0 || (got == 0) != (text == "")) {
			t.Errorf("the cursor %q is row %d", text, got)
		}
		if row < 1 {
			return
		}
		if got, err := ids.Event.ParseCursor(ids.Event.Cursor(row)); got != row || err != nil {
			t.Errorf("row %d comes back as %d, %v", row, got, err)
		}
		if _, err := ids.Grant.ParseCursor(ids.Event.Cursor(row)); err == nil {
			t.Errorf("another list takes the cursor of row %d", row)
		}
	})
}
