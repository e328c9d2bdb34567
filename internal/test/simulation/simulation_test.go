package simulation

import (
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

const (
	quickSeeds    = 144
	postgresSeeds = 8
	// These count the seeds with an app store.
	quickStoreSeeds    = 22
	postgresStoreSeeds = 2
)

// happenings must each occur in a quick batch, as must every action and fault.
var happenings = []string{
	"run without a token", "run with a schedule", "run with past_due_grace",
	"answers checked for a subject with two providers", "purchases assigned",
	"deliveries", "drops", "delays", "deliveries out of order", "deliveries retried", "deliveries given up",
	"repeats", "repeats of an unfinished event", "repeats over a week later",
	"shared commits", "shared commits that failed", "deliveries beside one that failed", "repeats within a shared commit",
	"API calls", "API failures", "deliveries during a call", "crashes in the middle of a call",
	"pushes", "push failures", "receipts", "mail failures",
	"restores that lose events", "restores of another catalog", "targets left ahead by a restore", "changes after a version that a restore lost",
	"notice failures", "notices repeated with their id", "notices of a trial without a card",
	"failed commits", "events repaired", "restarts", "losses of access", "past moments explained", "totals counted anew",
	"trials refused", "trials repeated", "trials cut short by a purchase", "add-ons on top of a plan", "terms that wait for another", "terms that are over",
	"holders let in", "holders refused", "holders repeated", "inactive holders", "holders active again", "holders asked for again after a 503",
	"spendings allowed", "spendings refused", "spendings past the limit", "spendings without a limit", "spendings sent again after a 503",
	"repeats of a spending after a restart", "refused keys used again", "forgotten keys used again",
	"releases repeated", "releases refused", "releases to a pack", "releases to a window that has ended",
	"draws on a pack", "draws on several packs", "used packs taken back", "used packs with another owner",
	"resets", "windows that moved", "balances with summed spending",
	"verdicts of valid", "verdicts of unknown_key", "verdicts of revoked_key", "verdicts of not_entitled",
	"verdicts of not_activated", "verdicts of limit_reached", "verdicts of deactivated",
	"keys that work after a restart", "devices asked for again after a 503", "devices replaced at the limit",
	"purchases with a subject of their own", "devices that follow their purchase", "devices that stay with their subject",
	"refunded keys of a subject with other purchases",
	"tokens that end with their devices", "tokens that outlast a feature", "tokens that outlast a renewal date",
}

// storeHappenings must each occur in a quick batch with stores, as must every action of theirs.
var storeHappenings = []string{
	"run with a store and a web provider", "answers checked for a subject in a store and on the web", "run with a schedule", "run with past_due_grace",
	"drops", "delays", "repeats", "deliveries out of order", "API failures", "deliveries during a call", "crashes in the middle of a call",
	"shared commits", "shared commits that failed", "failed commits", "restarts", "lag the API", "take the API down", "disable the endpoint", "skew versions",
	"sales with a store token", "sales with no token", "sales with a token that was never handed out", "sales with a token that a restore forgot",
	"purchases that a submission gave an owner", "proofs that stood alone", "old proofs of what has ended", "owners inherited", "tokens known only from their successor",
	"tokens replaced while they read as active", "voids notified", "voids listed", "voids of a part", "draws on a pack",
	"acknowledgements", "acknowledgements that failed", "events recovered from a store's history",
	"purchases that only the app could tell of", "secrets looked for", "notices of a store's subscription",
}

// atEachStore must occur at both.
var atEachStore = []string{
	"submissions taken", "strangers refused", "copies in grace", "copies on hold", "consumables sold", "disagreements settled", "purchases within reach",
}

func TestMain(m *testing.M) {
	// A run keeps little and discards much, so the default would collect without pause.
	debug.SetGCPercent(800)
	keepLocksInProcess()
	m.Run()
}

// TestEveryLifeKeepsThePromises also requires everything to happen, and the witness to allow
// just one answer in most of its checks: one that allowed several as a rule would catch little.
func TestEveryLifeKeepsThePromises(t *testing.T) {
	onWeb, inStores := slices.Clone(happenings), slices.Clone(storeHappenings)
	for _, m := range slices.Concat(actions, faults, uses, keyUses, operations) {
		onWeb = append(onWeb, m.name)
	}
	for _, name := range topicNames {
		onWeb = append(onWeb, "notices of "+name)
	}
	for _, newAccount := range fakes.Web {
		onWeb = append(onWeb, "disagreements settled at "+fakes.Setup(newAccount).Provider)
	}
	for _, m := range storeActions {
		inStores = append(inStores, m.name)
	}
	for _, newAccount := range fakes.Stores {
		for _, what := range atEachStore {
			inStores = append(inStores, what+" at "+fakes.Setup(newAccount).Provider)
		}
	}
	t.Run("sqlite", func(t *testing.T) {
		if runAskedFor(t, freshSQLite) {
			return
		}
		t.Run("web", func(t *testing.T) { runQuickBatch(t, 1, quickSeeds, onWeb) })
		t.Run("stores", func(t *testing.T) { runQuickBatch(t, FirstStoreSeed, quickStoreSeeds, inStores) })
	})
	t.Run("postgres", func(t *testing.T) {
		storetest.PostgresURL(t)
		fresh := func(t *testing.T) func() string { return func() string { return storetest.Postgres(t) } }
		if runAskedFor(t, fresh) {
			return
		}
		t.Run("web", func(t *testing.T) { runSeeds(t, 1, postgresSeeds, fresh) })
		t.Run("stores", func(t *testing.T) { runSeeds(t, FirstStoreSeed, postgresStoreSeeds, fresh) })
	})
}

func runQuickBatch(t *testing.T, first, count uint64, wanted []string) {
	totals := runSeeds(t, first, count, freshSQLite)
	if t.Failed() {
		return
	}
	for _, what := range wanted {
		if totals[what] == 0 {
			t.Errorf("the mix has gone dull: %q never happened", what)
		}
	}
	if exact, all := totals["answers checked with one allowed"], totals["answers checked"]; float64(exact) < float64(all)*0.9 {
		t.Errorf("the witness has gone lax: it allowed just one answer in only %d of %d checks", exact, all)
	}
}

func TestASeedDecidesTheWholeRun(t *testing.T) {
	database := freshSQLite(t)
	var previous []string
	for _, seed := range []uint64{1, 2, 3, 4, 5, FirstStoreSeed, FirstStoreSeed + 1, FirstStoreSeed + 2} {
		first, second := Live(t, seed, database()).Trace, Live(t, seed, database()).Trace
		if !slices.Equal(first, second) {
			t.Fatalf("seed %d ran in two ways:\n%s\n\nand:\n%s", seed, strings.Join(first, "\n"), strings.Join(second, "\n"))
		}
		if slices.Equal(first, previous) {
			t.Fatalf("seed %d ran as the one before it did", seed)
		}
		previous = first
	}
}
