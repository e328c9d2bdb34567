package bench

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/releasetest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// upgrade times the migration of the first release's large database, and the work that follows it.
func (r *run) upgrade(e engine) {
	first := r.buildCommit(releasetest.First)
	if first == "" {
		return
	}
	s, filled, database := newStock(r.Purchases), e.empty(r), e.empty(r)
	r.printf("\nUpgrading from the first release, %s, %d purchases", e.name, s.purchases())
	r.fill(filled, s)
	create := r.command([]string{"DATABASE_URL=" + database}, first, "entitlements", "nobody", "--config", r.writeFile("paidup.toml", []byte(configuration)))
	if output, err := create.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", create, err, output)
	}
	r.copyColumns(filled, database)

	var held entitlement.Entitlements
	migration := r.runPaidup(database, "", 0, &held, "entitlements", s.randomSubject())
	if held.Version == 0 {
		r.Fatal("a stored subject is unknown after the migration")
	}
	r.judge("seconds to migrate", spread{migration.elapsed.Seconds()}, target{})

	start, paidup := time.Now(), r.startPaidup("Paidup", database, "")
	r.await("every subject and purchase to be judged again", 3*time.Hour, func() (done bool) {
		// Each of these is one step in an index, so asking takes little from the work.
		r.must(paidup.db.QueryRow(`
			SELECT (SELECT min(revision) FROM subjects) = newest AND (SELECT min(revision) FROM objects WHERE revision IS NOT NULL) = newest
				AND (SELECT min(id) FROM objects WHERE kind = 'order' AND paid_at IS NULL) IS NULL
			FROM (SELECT max(id) AS newest FROM revisions) AS r`).Scan(&done))
		return done
	})
	r.judge("seconds to catch up, while it serves", spread{time.Since(start).Seconds()}, target{})
	var subjects, counted int
	r.must(paidup.db.QueryRow(`SELECT count(*), count(status) FROM subjects`).Scan(&subjects, &counted))
	if counted != subjects {
		r.Fatalf("%d of %d subjects are counted", counted, subjects)
	}
}

// copyColumns fills an earlier release's tables from this one's.
func (r *run) copyColumns(from, to string) {
	source, err := store.Open(r.Context(), from, nil)
	r.must(err)
	var tables []store.Table
	r.must(source.Snapshot(r.Context(), func(s *store.Snapshot) error { tables = s.Tables; return nil }))
	r.must(source.Close())

	db, schema, postgres := storetest.Connect(r, to), "filled", store.IsPostgres(to)
	defer db.Close()
	// What is attached belongs to a connection.
	db.SetMaxOpenConns(1)
	exec := func(statement string, args ...any) {
		_, err := db.Exec(statement, args...)
		r.must(err)
	}
	if postgres {
		filled := storetest.Connect(r, from)
		defer filled.Close()
		r.must(filled.QueryRow(`SELECT current_schema()`).Scan(&schema))
	} else {
		exec(`ATTACH $1 AS filled`, from)
	}
	for _, t := range tables {
		columns := strings.Join(r.columnsOf(db, postgres, t.Name), ", ")
		// The first release could not read a compressed payload, and no migration does.
		if columns == "" || t.Name == "payloads" {
			continue
		}
		exec(`DELETE FROM ` + t.Name)
		exec(fmt.Sprintf(`INSERT INTO %s (%s) SELECT %[2]s FROM %s.%[1]s`, t.Name, columns, schema))
		if postgres {
			exec(`VACUUM ANALYZE ` + t.Name)
			if slices.Contains(t.Columns, store.Column{Name: "id", Type: store.RowIDColumn}) {
				exec(`SELECT setval(pg_get_serial_sequence($1, 'id'), max(id)) FROM `+t.Name, t.Name)
			}
		}
	}
}

// columnsOf returns none for a table that is not there.
func (r *run) columnsOf(db *sql.DB, postgres bool, table string) (names []string) {
	query := `SELECT name FROM pragma_table_info($1, 'main')`
	if postgres {
		query = `SELECT column_name FROM information_schema.columns WHERE table_schema = current_schema() AND table_name = $1`
	}
	rows, err := db.Query(query, table)
	r.must(err)
	defer rows.Close()
	for rows.Next() {
		var name string
		r.must(rows.Scan(&name))
		names = append(names, name)
	}
	r.must(rows.Err())
	return names
}
