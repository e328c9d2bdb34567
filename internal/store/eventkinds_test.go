package store_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// Each filter is paged through, and compared with picking from the whole list.
func TestFilteredEventsComeNewestFirstAcrossKinds(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		db, err := store.Open(t.Context(), storetest.Premigrate(t, newDatabase(t)), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		var all []store.Event
		err = db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) (err error) {
			progress := []store.Progress{store.Done(tx.Now), store.Noted(tx.Now, "no"), store.Errored(errors.New("bad"), tx.Now)}
			all = make([]store.Event, 90)
			for i := 0; i < len(all) && err == nil; i++ {
				all[i] = store.Event{
					ProviderID: strconv.Itoa(i), ReceivedAt: tx.Now, Progress: progress[i%3],
					Connection: []string{"a", "B"}[i%2], Type: []string{"", "order", "order.paid", "Order", "order_paid"}[i%5],
				}
				_, err = tx.InsertEvent(ctx, &all[i])
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range []store.EventFilter{
			{Connection: "B"}, {Type: "order"}, {State: store.Ignored}, {Type: "none"}, {Connection: "a", Type: "order.paid", State: store.Processed},
		} {
			var got, want []int64
			for _, e := range slices.Backward(all) {
				if (f.Connection == "" || f.Connection == e.Connection) && (f.Type == "" || f.Type == e.Type) && (f.State == "" || f.State == e.State) {
					want = append(want, e.ID)
				}
			}
			for f.Limit = 4; ; f.After = got[len(got)-1] {
				page, err := db.Events(t.Context(), f)
				if err != nil {
					t.Fatal(err)
				}
				for _, e := range page {
					got = append(got, e.ID)
				}
				if len(page) < f.Limit {
					break
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%+v lists %v, want %v", f, got, want)
			}
		}
	})
}
