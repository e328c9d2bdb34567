package storetest

import "testing"

func TestASchemaIsUsedAgainOnlyAsNew(t *testing.T) {
	PostgresURL(t)
	keepSpares(t)
	// use returns what a test finds, and then writes through a connection that is not Connect's.
	use := func(after func(t *testing.T, database string)) (table int64, found string) {
		t.Run("use", func(t *testing.T) {
			database := Premigrate(t, Postgres(t))
			db := Connect(t, database+"&application_name=paidup")
			defer db.Close()
			must(t, db.QueryRow(`
				WITH added AS (INSERT INTO reconciliation_losses (reconciliation_id, data) VALUES (1, '') RETURNING id),
				     removed AS (DELETE FROM secrets RETURNING name)
				SELECT 'secrets'::regclass::oid::bigint,
				       concat_ws(' ', (SELECT count(*) FROM reconciliation_losses), (SELECT id FROM added), (SELECT min(name) FROM removed))`).
				Scan(&table, &found))
			after(t, database)
		})
		return table, found
	}
	first, want := use(func(*testing.T, string) {})
	second, got := use(func(t *testing.T, database string) { Break(t, database, "secrets", "true") })
	if second != first || got != want {
		t.Errorf("the second test found %q in table %d, want %q in table %d", got, second, want, first)
	}
	if third, _ := use(func(*testing.T, string) {}); third == second {
		t.Error("a schema with a trigger was used again")
	}
}
