package store_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/paidup-dev/paidup/internal/store"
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
