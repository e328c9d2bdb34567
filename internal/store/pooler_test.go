package store_test

import (
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// withParameter sets a parameter of a URL, in place of its search_path.
func withParameter(t *testing.T, database, name, value string) string {
	t.Helper()
	u, err := url.Parse(database)
	must(t, err)
	query := u.Query()
	query.Del("search_path")
	query.Set(name, value)
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return u.String()
}

// A setting that was made for one session would be missing from the next.
func TestProcessesStartTogetherAndCommitDurablyThroughAPooler(t *testing.T) {
	storetest.EachPooler(t, func(t *testing.T, mode string) {
		direct := storetest.OwnRole(t, "synchronous_commit = off")
		pooled := storetest.Pooled(t, direct, mode)
		dbs := make([]*store.DB, 4)
		var all sync.WaitGroup
		for i := range dbs {
			all.Go(func() {
				var err error
				if dbs[i], err = store.Open(t.Context(), pooled, nil); err != nil {
					t.Error(err)
				}
			})
		}
		if all.Wait(); t.Failed() {
			return
		}
		storetest.Break(t, direct, "events", "current_setting('synchronous_commit') = 'off'")
		for i, db := range dbs {
			defer db.Close()
			all.Go(func() {
				for j := range 20 {
					if _, err := insert(t.Context(), db, event(strconv.Itoa(100*i+j)), nil); err != nil {
						t.Error(err)
					}
				}
			})
		}
		all.Wait()

		// The pooler's other clients get the same sessions.
		neighbour := storetest.Connect(t, withParameter(t, pooled, "default_query_exec_mode", "exec"))
		defer neighbour.Close()
		var left string
		must(t, neighbour.QueryRow(`SELECT current_setting('synchronous_commit') || ' ' || current_setting('idle_in_transaction_session_timeout')`).Scan(&left))
		same(t, left, "off 0")
	})
}

func TestASchemaOtherThanTheOneAskedForIsRefused(t *testing.T) {
	storetest.EachPooler(t, func(t *testing.T, mode string) {
		direct := storetest.OwnRole(t)
		strict := storetest.Pooled(t, direct, mode)
		deaf := storetest.Pooled(t, direct, mode, "ignore_startup_parameters = search_path, options, idle_in_transaction_session_timeout")
		wantOpenError(t, withParameter(t, deaf, "search_path", "billing"), "ALTER ROLE")
		wantOpenError(t, withParameter(t, deaf, "options", "-c search_path=billing"), "ALTER ROLE")
		wantOpenError(t, withParameter(t, strict, "search_path", "billing"), "ALTER ROLE")
		if db, err := store.OpenExisting(t.Context(), direct); err == nil {
			db.Close()
			t.Error("tables were made in the role's own schema")
		}
	})
}

func TestASchemaIsNamedAsPostgreSQLNamesIt(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	u, err := url.Parse(database)
	must(t, err)
	schema := u.Query().Get("search_path")
	for _, path := range []string{strings.ToUpper(schema), `"$user", "` + schema + `"`} {
		open(t, withParameter(t, database, "search_path", path))
	}
	open(t, withParameter(t, database, "options", "-c search_path="+schema+" -c work_mem=8MB"))
	wantOpenError(t, withParameter(t, database, "search_path", "not_made_yet"), "CREATE SCHEMA")
}
