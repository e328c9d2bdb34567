package bench

import "github.com/paidup-dev/paidup/internal/store/storetest"

// deliveries compares intake on an empty database with the floor's and the peer's.
func (r *run) deliveries(e engine) {
	paidup, floor := r.startPaidup("Paidup", e.empty(r), ""), r.startFloor("floor", e.empty(r))
	if e.isPostgres() {
		all := r.interleave("Deliveries, PostgreSQL, 64 connections", r.intake(many), paidup, floor, r.startPeer())
		r.judge("× the peer", all[0].over(all[2]), atLeast(3))
		r.judge("× the floor", all[0].over(all[1]), target{})
		return
	}
	all := r.interleave("Deliveries, SQLite, 64 connections", r.intake(many), paidup, floor)
	r.judge("× the floor", all[0].over(all[1]), atLeast(1.2))
	r.judge("p99, ms", spread{all[0].p99()}, under(100))

	all = r.interleave("Deliveries, SQLite, 1 connection", r.intake(1), paidup, floor)
	r.judge("× the floor", all[0].over(all[1]), atLeast(0.5))
}

// engine is a kind of database.
type engine struct {
	name  string
	empty storetest.Kind
}

var (
	sqlite   = engine{"SQLite", storetest.SQLite}
	postgres = engine{"PostgreSQL", storetest.Postgres}
)

func (e engine) isPostgres() bool { return e.name == postgres.name }
