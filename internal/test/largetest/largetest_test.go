package largetest_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/largetest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// renamed matches what a copy has of its own: tags, and Paidup's row ids.
var renamed = regexp.MustCompile(`\b[0-9a-f]{8}-|"id":"[a-z]+_\d+"|"(purchase|grant)":"\w+"`)

// account is all that is known of a subject, down to its events, less what is renamed.
func account(d *largetest.Database, subject string) string {
	ctx, db := d.T.Context(), d.App.DB
	known := []any{d.Subject(subject), d.SeatHistory(subject)}
	objects, err := db.ObjectsOfSubject(ctx, subject)
	d.Must(err)
	for _, o := range objects {
		history, err := db.History(ctx, o.ID)
		d.Must(err)
		for _, entry := range history {
			known = append(known, entry, entry.At)
			if entry.EventID != 0 {
				event, err := db.Event(ctx, entry.EventID)
				d.Must(err)
				known = append(known, event.Type, event.CustomerID == o.Facts.CustomerID, string(event.Payload))
			}
		}
	}
	text, err := json.Marshal(known)
	d.Must(err)
	return renamed.ReplaceAllString(string(text), "")
}

func TestACopyReadsLikeItsOriginal(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		const lives = largetest.Lives - largetest.Unowned
		d := largetest.Live(t, newDatabase(t), lives)
		originals := map[int]string{}
		for _, life := range []int{151, 152, 153, 154, 156, 167, 168, largetest.Lives - 1} {
			originals[life] = account(d, largetest.Subject(0, life))
		}
		if newest := originals[largetest.Lives-1]; !strings.Contains(newest, "@example.com") {
			t.Errorf("the newest subject's events should have payloads: %s", newest)
		}

		d.Multiply(3)
		for life, want := range originals {
			if got := account(d, largetest.Subject(2, life)); got != want {
				t.Errorf("life %d reads\n%s\nwant\n%s", life, got, want)
			}
		}
		d.WantAlerts("no_subject", "no_subject", "no_subject")
		d.Must(d.App.DB.Snapshot(t.Context(), func(s *store.Snapshot) error {
			if s.Counts["customers"] != 3*lives || s.Counts["events"] < 5*3*lives || s.Counts["revisions"] != 1 {
				t.Errorf("the rows are %v", s.Counts)
			}
			return nil
		}))

		// New rows get ids beyond the copies'.
		d.Buy("newcomer", apptest.Monthly, 4)
		d.Flush()
		d.WantSeats("newcomer", 4)
	})
}
