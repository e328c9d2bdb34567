package simulation

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/paidup-dev/paidup/internal/app/rollout"
	"github.com/paidup-dev/paidup/internal/config"
)

// An edition is one version of the seller's file: the projects that each plan gives.
type edition struct{ solo, team int }

// A run starts with the first of the editions.
var editions = []edition{{10, unlimited}, {25, 40}, {5, 100}, {60, 50}}

// operations are the operator's moves between the turns.
var operations = []move{
	{name: "deploy a new catalog", weight: 2, do: (*run).deploy},
	{name: "restart with an earlier catalog", weight: 2, do: (*run).redeploy},
	{name: "roll back replica by replica", weight: 3, do: (*run).rollBackInTurn},
}

// operator is what the operator has done.
type operator struct {
	// luck is apart from the run's own, so that a seed's lives hardly depend on it.
	luck *rand.Rand
	// file is the running process's, and inForce what the judges go by.
	file, inForce edition
	// used holds the editions that the database has had, oldest first.
	used []edition
}

func (r *run) chooseOperations(seed uint64) {
	r.operator = operator{luck: rand.New(rand.NewPCG(seed, 4)), file: editions[0], inForce: editions[0], used: []edition{editions[0]}}
	r.Deploys = seed%7 < 2
	// The judges cannot take back what the application has recorded, and only a web provider lists all that was lost.
	r.Restores = seed%2 == 0 && r.Token && !r.Stores && r.Resets == "" && r.TokenLifetime == 0
}

func (r *run) operate() {
	r.with(r.operator.luck, func() {
		switch {
		case !r.up() || r.broken() || r.Failure != nil:
		case r.Deploys && r.chance(0.12):
			r.play(operations)
		case r.Restores && r.onSQLite() && r.chance(0.12):
			r.backUpOrRestore()
		}
	})
}

func (e edition) of(cfg config.Config) config.Config {
	cfg.Plans = maps.Clone(cfg.Plans)
	for name, projects := range map[string]int{"solo": e.solo, "team": e.team} {
		plan := cfg.Plans[name]
		plan.Features = maps.Clone(plan.Features)
		if plan.Features["projects"] = config.Limit(int64(projects)); projects == unlimited {
			plan.Features["projects"] = config.Unlimited()
		}
		cfg.Plans[name] = plan
	}
	return cfg
}

func (r *run) deploy() bool {
	e := pick(r, editions...)
	if slices.Contains(r.operator.used, e) {
		return false
	}
	r.operator.used = append(r.operator.used, e)
	r.restartWith(e)
	return true
}

// redeploy rolls a lone server back, or forward again.
func (r *run) redeploy() bool {
	e := pick(r, r.operator.used...)
	if e == r.operator.file {
		return false
	}
	r.restartWith(e)
	return true
}

// restartWith mostly asks at once, and otherwise leaves the subjects to the sweep.
func (r *run) restartWith(e edition) {
	r.tracef("OPERATOR restarts with the catalog %v", e)
	r.stop()
	r.tick()
	r.operator.file, r.operator.inForce = e, e
	r.start()
	if r.chance(0.6) {
		r.observeAll(Deployed)
	}
}

// rollBackInTurn starts an older file beside a newer one, which stays in force until a while after its process has stopped.
func (r *run) rollBackInTurn() bool {
	older := r.operator.used[:slices.Index(r.operator.used, r.operator.file)]
	if len(older) == 0 {
		return false
	}
	newer := r.paidup.app
	r.paidup.app, r.operator.file = nil, pick(r, older...)
	r.tracef("OPERATOR starts a replica with the older catalog %v", r.operator.file)
	r.start()
	r.observeAll(Deployed)
	r.must(newer.Close())
	r.beat(1)
	r.observeAll(Deployed)
	r.tracef("the newer process has been gone for half a minute")
	r.tick()
	r.beat(rollout.Patience)
	r.operator.inForce = r.operator.file
	r.observeAll(Deployed)
	return true
}

// beat stands in for the time in which a process looks out for others.
func (r *run) beat(times int) {
	for i := 0; i < times && r.up(); i++ {
		r.must(r.paidup.app.Process.Beat(r.t.Context()))
	}
}
