package store_test

import (
	"crypto/rand"
	"os"
	"strconv"
	"testing"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestTheWriteAheadLogShrinksAfterAStalledExport(t *testing.T) {
	t.Parallel()
	const megabyte = 1 << 20
	database := storetest.Premigrate(t, storetest.SQLite(t))
	db, written := open(t, database), 0
	logAfter := func(events, size int) int64 {
		for range events {
			e := event(strconv.Itoa(written))
			e.Payload, written = make([]byte, size), written+1
			// Random bytes do not compress.
			rand.Read(e.Payload)
			_, err := insert(t.Context(), db, e, nil)
			must(t, err)
		}
		log, err := os.Stat(database + "-wal")
		must(t, err)
		return log.Size() / megabyte
	}
	must(t, db.Snapshot(t.Context(), func(*store.Snapshot) error {
		if size := logAfter(10, 4*megabyte); size < 40 {
			t.Errorf("the export held back only %d MB", size)
		}
		return nil
	}))
	// One commit empties the log, and the next begins it anew.
	if size := logAfter(2, 100); size > 32 {
		t.Errorf("the log still has %d MB", size)
	}
}
