package paidup_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// Time is fake here, and no program calls Run.
func TestANewerProgramKeepsItsCatalogUntilItCloses(t *testing.T) {
	t.Parallel()
	database := storetest.Premigrate(t, storetest.SQLite(t))
	synctest.Test(t, func(t *testing.T) {
		edited := teamConfig(database)
		edited.Features["added"] = paidup.Feature{Type: "switch"}
		if err := open(t, teamConfig(database)).Close(); err != nil {
			t.Fatal(err)
		}
		newer := open(t, edited)
		// With beats at the same instants, either might come first each time.
		time.Sleep(time.Second)
		older := open(t, teamConfig(database))
		wantNewer := func(after time.Duration, want bool) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			if _, got := must(older.Entitlements(t.Context(), "org_42")).Features["added"]; got != want {
				t.Errorf("after %s more, the newer catalog is in force: %t", after, got)
			}
		}
		wantNewer(time.Minute, true)
		if err := newer.Close(); err != nil {
			t.Fatal(err)
		}
		wantNewer(20*time.Second, true)
		wantNewer(15*time.Second, false)
	})
}
