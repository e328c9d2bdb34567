package largetest

import (
	"fmt"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// Hoard adds two subjects with so many payments each: one's are all for a subscription, and
// the other's are one-time orders. Each first payment is real, and the rest are its copies.
func (d *Database) Hoard(payments int) (renewer, collector string) {
	d.T.Helper()
	renewer, collector = "renewer", "collector"
	for _, bought := range [][2]string{{renewer, apptest.Monthly}, {collector, apptest.Lifetime}} {
		d.Buy(bought[0], bought[1], 2)
		d.Flush()
		first, err := d.App.DB.PaymentsOfSubject(d.T.Context(), bought[0], 0, 1)
		d.Must(err)
		storetest.Exec(d.T, d.Config.Database, fmt.Sprintf(`
			WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < %d)
			INSERT INTO objects (connection, kind, provider_id, customer_id, subject, attribution, revision, data, paid_at, paid_for)
			SELECT connection, kind, provider_id || '-' || n, customer_id, subject, attribution, revision, data, paid_at + n, paid_for
			FROM objects CROSS JOIN copies WHERE id = %d`, payments-1, first[0].ID))
	}
	if store.IsPostgres(d.Config.Database) {
		// Autovacuum would have done this.
		storetest.Exec(d.T, d.Config.Database, `VACUUM ANALYZE objects`)
	}
	return renewer, collector
}
