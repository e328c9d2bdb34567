package archive_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestABackupIsOnePrivateFileWithEverything(t *testing.T) {
	t.Parallel()
	w, _ := seller(t, storetest.SQLite(t))
	const name = "it's 100% #1.db"
	path := filepath.Join(t.TempDir(), name)
	must(t, archive.Backup(t.Context(), w.Config.Database, path))

	wantFiles(t, filepath.Dir(path), name)
	info, err := os.Stat(path)
	must(t, err)
	if runtime.GOOS != "windows" {
		same(t, "mode", info.Mode(), 0o600)
	}
	same(t, "the data", exportOf(t, path).text, exportOf(t, w.Config.Database).text)
}

func TestBackupsDuringWritesAreEachOfOneMoment(t *testing.T) {
	t.Parallel()
	w := apptest.New(t, storetest.SQLite(t))
	defer keepSelling(w)()
	for sales := int64(0); sales < 50 && !t.Failed(); {
		path := storetest.SQLite(t)
		must(t, archive.Backup(t.Context(), w.Config.Database, path))
		sales = exportOf(t, path).wantWholeSales(t)
	}
}

func TestABackupNeitherWaitsForAWriteNorSeesIt(t *testing.T) {
	t.Parallel()
	w, path := apptest.New(t, storetest.SQLite(t)), storetest.SQLite(t)
	sell(w, "acme")
	must(t, w.App.DB.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
		return errors.Join(tx.SaveBudget(ctx, "polar", store.Budget{}), archive.Backup(ctx, w.Config.Database, path))
	}))
	e := exportOf(t, path)
	same(t, "events and budgets", []int64{e.Rows["events"], e.Rows["budgets"]}, []int64{1, 0})
}

func TestABackupLeavesTheSchemaAlone(t *testing.T) {
	t.Parallel()
	database := apptest.New(t, storetest.SQLite(t)).Config.Database
	// Any other command refuses the database of a later release.
	storetest.Exec(t, database, `INSERT INTO paidup_migrations (version_id, is_applied) VALUES (9999, 1)`)
	must(t, archive.Backup(t.Context(), database, storetest.SQLite(t)))
}

func TestAfterARestoreReconciliationFillsTheGapAndVersionsRise(t *testing.T) {
	t.Parallel()
	w, backup := apptest.New(t, storetest.SQLite(t), apptest.WithToken), storetest.SQLite(t)
	id := w.Buy("acme", apptest.Monthly, 1)
	w.Flush()
	w.Settle()
	must(t, archive.Backup(t.Context(), w.Config.Database, backup))
	for seats := 2; seats <= 5; seats++ {
		w.Must(w.Polar.ChangeSeats(id, int64(seats), books.BillLater))
		w.Flush()
		w.Pass(time.Hour)
	}
	lost := w.Entitlements("acme").Version

	restored := movedTo(w, backup)
	restored.WantSeats("acme", 1)
	restored.Reconcile(`{}`)
	restored.WantSeats("acme", 5)
	if version := restored.Entitlements("acme").Version; version <= lost {
		t.Errorf("version %d follows %d", version, lost)
	}
}

func TestAMissingDatabaseIsAnErrorAndIsNotCreated(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	missing, empty, text := filepath.Join(folder, "missing"), filepath.Join(folder, "empty"), filepath.Join(folder, "text")
	must(t, os.WriteFile(empty, nil, 0o600))
	must(t, os.WriteFile(text, []byte("These are notes, and no database."), 0o600))
	for _, database := range []string{missing, empty, text, folder} {
		wantError(t, archive.Backup(t.Context(), database, filepath.Join(folder, "backup")), "check the database setting")
		wantError(t, archive.Export(t.Context(), database, app.Masker(), io.Discard), "check the database setting")
	}
	wantFiles(t, folder, "empty", "text")

	t.Run("postgres", func(t *testing.T) {
		database := storetest.Postgres(t)
		_, err := archive.Clone(t.Context(), missing, database, nil)
		wantError(t, err, "check the database setting")
		wantError(t, archive.Export(t.Context(), database, app.Masker(), io.Discard), "check the database setting")
		wantError(t, archive.Backup(t.Context(), database, filepath.Join(folder, "backup")), "use pg_dump")
		wantFiles(t, folder, "empty", "text")
	})
}

func TestAFileIsWholeOrAbsentAndReplacesNone(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	path := filepath.Join(folder, "copy")

	wantError(t, archive.CreateFile(path, func(f *os.File) error {
		_, err := f.WriteString("half")
		if _, statErr := os.Stat(path); statErr == nil {
			t.Error("the file has its name while it is written")
		}
		return errors.Join(err, errors.New("the disk is full"))
	}), "the disk is full")
	wantFiles(t, folder)

	takeTheName := func(*os.File) error { return os.WriteFile(path, []byte("theirs"), 0o600) }
	wantError(t, archive.CreateFile(path, takeTheName), "exists already")
	wantError(t, archive.CreateFile(path, nil), "exists already")
	wantError(t, archive.CreateFile(folder, nil), "exists already")
	wantError(t, archive.CreateFile(filepath.Join(folder, "no", "copy"), nil), "a folder that exists")
	wantFiles(t, folder, "copy")
	content, err := os.ReadFile(path)
	must(t, err)
	same(t, "content", string(content), "theirs")
}
