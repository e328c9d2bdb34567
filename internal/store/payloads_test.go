package store_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"hash/crc32"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestPruningGivesBackTheRoomOfPayloads(t *testing.T) {
	const events = 300
	database := storetest.SQLite(t)
	must(t, open(t, database).Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
		for i := range events {
			e := store.Event{
				Connection: "polar", ProviderID: strconv.Itoa(i), ReceivedAt: noon, Progress: store.Done(noon),
				Payload: make([]byte, 5500),
			}
			rand.Read(e.Payload)
			if _, err := tx.InsertEvent(ctx, &e); err != nil {
				return err
			}
		}
		_, err := tx.PrunePayloads(ctx, noon.Add(time.Second), events)
		return err
	}))

	db := storetest.Connect(t, database)
	defer db.Close()
	var used int
	must(t, db.QueryRow(`SELECT sum(pgsize) FROM dbstat WHERE name IN ('events', 'payloads')`).Scan(&used))
	if each := used / events; each > 200 {
		t.Errorf("a pruned event takes %d bytes", each)
	}
}

// The block is as this release stores it, and most of it points into the dictionary.
func TestAStoredPayloadStillExpands(t *testing.T) {
	const payload = `{"jsonapi": null,"cancel_at_period_end": null,"missing_payment_method": "cancel"}`
	block, err := hex.DecodeString("51007b3e243799cc1e4608fd014e450038686f64223a202263616e63656c227d")
	must(t, err)
	row := []any{1, 1, block, len(payload)}
	must(t, store.Table{Name: "payloads"}.Expand(row))
	same(t, string(row[2].([]byte)), payload)

	names, err := os.ReadFile("field_names.txt")
	must(t, err)
	same(t, crc32.ChecksumIEEE(bytes.Join(bytes.Fields(names), []byte(" "))), 0xe666c4e)
}

func TestAPayloadDatedAheadHoldsUpNoPruning(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, _ string) {
		now := db.Now()
		for i, days := range []time.Duration{-100, 400, -95, -10} {
			e := event(strconv.Itoa(i))
			e.ReceivedAt, e.Payload = now.Add(days*24*time.Hour), []byte("{}")
			_, err := insert(t.Context(), db, e, nil)
			must(t, err)
		}
		n, err := db.CountPrunable(t.Context(), now.Add(-90*24*time.Hour), 10)
		must(t, err)
		same(t, n, 2)
	})
}

// A step holds SQLite's one writer, so its cost must not grow with the backlog.
func TestAStepOfPruningReadsNoFurtherThanItsBatch(t *testing.T) {
	database := storetest.SQLite(t)
	db := open(t, database)
	for i := range 20 {
		e := event(strconv.Itoa(i))
		e.ReceivedAt, e.Payload = db.Now().Add(-48*time.Hour), []byte("{}")
		_, err := insert(t.Context(), db, e, nil)
		must(t, err)
	}
	// To read the time of a later payload is an overflow.
	storetest.Exec(t, database, `
		ALTER TABLE payloads RENAME TO stored;
		CREATE VIEW payloads AS
		SELECT event_id, CASE WHEN event_id <= 10 THEN received_at ELSE abs(-9223372036854775807 - sign(event_id)) END AS received_at FROM stored`)
	n, err := db.CountPrunable(t.Context(), db.Now().Add(-time.Hour), 5)
	must(t, err)
	same(t, n, 5)
}

func TestABodyOfAnyLengthComesBackAsItWas(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, _ string) {
		// The dictionary serves only a body's first 64 KB.
		for _, length := range []int{0, 1, 15, 16, 17, 65535, 65536, 65537, 1 << 20} {
			e := event(strconv.Itoa(length))
			e.Payload = []byte{}
			for len(e.Payload) < length {
				e.Payload = append(e.Payload, `"cancel_at_period_end": null,"id":"`+rand.Text()+"\xff\x00"...)
			}
			e.Payload = e.Payload[:length]
			_, err := insert(t.Context(), db, e, nil)
			must(t, err)
			stored, err := db.EventByKey(t.Context(), e.Connection, e.ProviderID)
			must(t, err)
			if stored.Payload == nil || !bytes.Equal(stored.Payload, e.Payload) {
				t.Errorf("a body of %d bytes came back as another, of %d", length, len(stored.Payload))
			}
		}
	})
}
