package store_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// lockNow returns with the lock held. Lock alone may leave that to the next query.
func lockNow(ctx context.Context, tx *store.Tx, key string) error {
	err := tx.Lock(ctx, key)
	if err == nil {
		_, err = tx.NewestRevision(ctx)
	}
	return err
}

func increment(ctx context.Context, tx *store.Tx, counter string) error {
	if err := tx.Lock(ctx, counter); err != nil {
		return err
	}
	s, _, err := tx.Subject(ctx, counter)
	if err != nil {
		return err
	}
	s.Version, s.ResolvedAt = s.Version+1, noon
	return tx.SaveSubject(ctx, s)
}

// Each write counts in two of a few counters, so the writes of one
// group meet each other's locks and those of other groups. Every tenth then fails.
func TestSharedWritesLoseNoUpdateAndFailAlone(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, database string) {
		storetest.Break(t, database, "subjects", "NEW.subject = 'refused'")
		processes, random := []*store.DB{db, open(t, database)}, rand.New(rand.NewPCG(1, 2))
		want := map[string]int64{}
		var all sync.WaitGroup
		for i := range 200 {
			counters := []string{"a" + strconv.Itoa(random.IntN(12)), "b" + strconv.Itoa(random.IntN(12))}
			bad := i%10 == 9
			if bad {
				counters = append(counters, "refused")
			} else {
				want[counters[0]]++
				want[counters[1]]++
			}
			all.Go(func() {
				err := processes[i%2].Share(t.Context(), func(ctx context.Context, tx *store.Tx) (err error) {
					for i := 0; i < len(counters) && err == nil; i++ {
						err = increment(ctx, tx, counters[i])
					}
					return err
				})
				if (err != nil) != bad {
					t.Errorf("write %d gave %v", i, err)
				}
			})
		}
		all.Wait()
		for counter, n := range want {
			s, _, err := db.Subject(t.Context(), counter)
			must(t, err)
			same(t, s.Version, n)
		}
	})
}

func TestASharedWriteThatWaitsForALockHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	db := open(t, storetest.Postgres(t))
	held, release := make(chan struct{}), make(chan struct{})
	count := func(counter string) {
		if err := db.Share(t.Context(), func(ctx context.Context, tx *store.Tx) error { return increment(ctx, tx, counter) }); err != nil {
			t.Error(err)
		}
	}
	var stuck, others sync.WaitGroup
	stuck.Go(func() {
		err := db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
			defer func() { <-release }()
			defer close(held)
			return lockNow(ctx, tx, "taken")
		})
		if err != nil {
			t.Error(err)
		}
	})
	<-held
	for i := range 40 {
		if others.Go(func() { count(strconv.Itoa(i)) }); i%10 == 0 {
			stuck.Go(func() { count("taken") })
		}
	}
	others.Wait()
	close(release)
	stuck.Wait()
	s, _, err := db.Subject(t.Context(), "taken")
	must(t, err)
	same(t, s.Version, 4)
}

func TestADryRunMeetsTheErrorsOfItsLastStatement(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, database string) {
		storetest.Break(t, database, "subjects", "NEW.subject = 'refused'")
		dryRun := func(counter string) error {
			return db.DryRun(t.Context(), func(ctx context.Context, tx *store.Tx) error { return increment(ctx, tx, counter) })
		}
		if dryRun("refused") == nil {
			t.Error("a refused row gave no error")
		}
		must(t, dryRun("fine"))
		s, _, err := db.Subject(t.Context(), "fine")
		must(t, err)
		same(t, s.Version, 0)
	})
}

// Rows are scanned by a driver, and on PostgreSQL outside the write's own coroutine.
func TestAPanicWhileARowIsScannedFailsOnlyItsWrite(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, _ string) {
		err := db.Share(t.Context(), func(ctx context.Context, tx *store.Tx) error {
			return tx.ScanWith(ctx, func() { panic("a bad row") })
		})
		if err == nil || !strings.Contains(err.Error(), "a bad row") {
			t.Errorf("the write gave %v", err)
		}
		must(t, db.Share(t.Context(), func(ctx context.Context, tx *store.Tx) error { return increment(ctx, tx, "next") }))
	})
}
