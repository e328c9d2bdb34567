package store_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// These would be lost or confused in a list that was joined or quoted carelessly.
var awkwardNames = []string{`a"b`, `a\b`, "a,b", "{a}", "NULL", "null", "7", "07", "7.0", " a ", "<é>\u2028😀", "a'b"}

func save(t *testing.T, db *store.DB, name string, version int64) {
	t.Helper()
	err := db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
		return tx.SaveSubject(ctx, store.Subject{Subject: name, Version: version, ResolvedAt: noon, Entitlements: name})
	})
	if err != nil {
		t.Error(err)
	}
}

// Each caller commits in one process and looks at once in another, where it shares
// queries with all the others.
func TestACheckThatSharesItsQuerySeesItsOwnSubjectsLastCommit(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, database string) {
		other := open(t, database)
		// A check that falls back gives the right answer too. Only a busy machine may cause that.
		other.LookupFailed = func(err error) {
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a shared query failed: %v", err)
			}
		}
		var all sync.WaitGroup
		for i := range 48 {
			name := fmt.Sprint(awkwardNames[i%len(awkwardNames)], i)
			all.Go(func() {
				for version := range int64(10) {
					save(t, db, name, version+1)
					if s, _, err := other.Subject(t.Context(), name); err != nil || s.Version != version+1 || s.Entitlements != name {
						t.Errorf("after version %d of %q, a check gave %+v, %v", version+1, name, s, err)
					}
				}
			})
		}
		all.Wait()
	})
}

func TestSubjectsComeInTheOrderAsked(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, _ string) {
		versions := map[string]int64{}
		for i, name := range awkwardNames {
			versions[name] = int64(i + 1)
			save(t, db, name, versions[name])
		}
		asked := append([]string{"never seen", awkwardNames[3]}, awkwardNames...)
		found, _, err := db.Subjects(t.Context(), asked)
		must(t, err)
		same(t, len(found), len(asked))
		for i, s := range found {
			same(t, s.Subject, asked[i])
			same(t, s.Version, versions[asked[i]])
		}
	})
}

func TestACheckOutlivesAConnectionThatHasGoneSilent(t *testing.T) {
	t.Parallel()
	relay := storetest.NewRelay(t, storetest.Postgres(t))
	db := open(t, relay.URL)
	save(t, db, "a", 1)
	for range 2 {
		s, _, err := db.Subject(t.Context(), "a")
		must(t, err)
		same(t, s.Version, 1)
		relay.Silence()
	}
}
