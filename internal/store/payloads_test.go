package store_test

import (
	"bytes"
	"context"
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
				Payload: bytes.Repeat([]byte("x"), 5500),
			}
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
