package archive_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestACopyKeepsMovedTimeAndTheEmulatorsState(t *testing.T) {
	t.Parallel()
	ctx, target, backup := t.Context(), storetest.Postgres(t), filepath.Join(t.TempDir(), "backup.db")
	w := apptest.NewWith(t, storetest.SQLite(t), []books.Maker{stripefake.Account})
	_, err := w.App.Clock.Move(ctx, "stripe", 32*apptest.Day.Milliseconds())
	must(t, err)
	must(t, w.App.DB.SaveEmulated(ctx, "stripe", []byte("ada@example.com")))
	must(t, archive.Backup(ctx, w.Config.Database, backup))
	must(t, clone(ctx, w.Config.Database, target))

	for _, database := range []string{backup, target} {
		db := movedTo(w, database).App.DB
		state := func(connection string) []byte {
			state, err := db.Emulated(ctx, connection)
			must(t, err)
			return state
		}
		same(t, "ahead", db.Ahead(), 32*apptest.Day)
		same(t, "state", string(state("stripe")), "ada@example.com")
		same(t, "another connection's", state("paddle"), nil)

		e := exportOf(t, database)
		same(t, "exported", string(e.rows["clock"][0]["ahead_ms"]), "2764800000")
		same(t, "state in the export", strings.Contains(e.text, "ada@example.com"), false)

		must(t, db.SaveEmulated(ctx, "stripe", []byte{0, 0xff}))
		same(t, "replaced", state("stripe"), []byte{0, 0xff})
		must(t, db.SaveEmulated(ctx, "stripe", nil))
		same(t, "emptied", state("stripe"), nil)
	}
}
