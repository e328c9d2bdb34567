package archive_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

const (
	seats   = "/v1/subjects/acme/holders/seats"
	credits = "/v1/subjects/acme/usage/credits"
)

// metered has a row in each table of holders and spending. It returns the answer to the key "recent".
func metered(t *testing.T, database string) (*apptest.World, usage.Spending) {
	w := apptest.New(t, database, apptest.WithCredits)
	w.Buy("acme", apptest.Lifetime, 4)
	w.Flush()
	apptest.Call[row](w, "POST", "/v1/grants", `{"subject":"acme","plan":"pack","reason":"a test"}`)
	w.SpendCredits("acme", "old", 400)
	w.Clock.Advance(40 * apptest.Day)
	must(t, usage.Pruning{DB: w.App.DB}.Step(t.Context()))

	first := w.SpendCredits("acme", "recent", 1100)
	w.SpendCredits("acme", "later", 50)
	w.Hold("acme", "seats", "gone", "zoe", "max", "amy")
	apptest.Call[row](w, "PUT", seats+"/zoe", `{"label":"Zoë"}`)
	same(t, "freeing", w.Admin("DELETE", seats+"/gone", "").Status, http.StatusNoContent)
	return w, first
}

// copies are the ways to copy a SQLite database. Each returns the copy.
var copies = map[string]func(t *testing.T, source string) string{
	"backup": func(t *testing.T, source string) string {
		path := filepath.Join(t.TempDir(), "backup.db")
		must(t, archive.Backup(t.Context(), source, path))
		return path
	},
	"clone": func(t *testing.T, source string) string {
		target := storetest.Postgres(t)
		must(t, clone(t.Context(), source, target))
		return target
	},
}

func TestSeatsAndCreditsCarryOnFromACopy(t *testing.T) {
	for name, copyOf := range copies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old, first := metered(t, storetest.SQLite(t))
			target := copyOf(t, old.Config.Database)
			same(t, "the export", exportOf(t, target).text, exportOf(t, old.Config.Database).text)
			w := movedTo(old, target)

			same(t, "a repeat", w.SpendCredits("acme", "recent", 1100), first)
			same(t, "the balance", apptest.Get[usage.Balance](w, credits), apptest.Get[usage.Balance](old, credits))
			same(t, "the holders", apptest.Get[usage.Holders](w, seats), apptest.Get[usage.Holders](old, seats))
			same(t, "after a new spending", *w.SpendCredits("acme", "new", 10).Remaining, 340)
			back := apptest.Call[usage.Release](w, "POST", "/v1/subjects/acme/usage/release", `{"idempotency_key":"recent","amount":130}`)
			same(t, "the window and the pack after a release", []int64{back.Used, back.Packs[0].Remaining}, []int64{970, 440})

			w.Hold("acme", "seats", "abe")
			var order []string
			for _, h := range apptest.Get[usage.Holders](w, seats).Items {
				order = append(order, h.ID+h.Label)
			}
			same(t, "the order", order, []string{"zoeZoë", "max", "amy", "abe"})
			same(t, "one too many", w.Admin("PUT", seats+"/eve", `{}`).Field("code"), "limit_reached")

			// Only a window as long as this reaches back to the summed day.
			yearly := w.Replica(func(w *apptest.World) {
				f := w.Config.Features["credits"]
				f.Resets = "year"
				w.Config.Features["credits"] = f
			})
			same(t, "used this year", apptest.Get[usage.Balance](yearly, credits).Used, 1370)
		})
	}
}

func TestAnExportHasHoldersAndSpending(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w, _ := metered(t, newDatabase(t))
		e := exportOf(t, w.Config.Database)
		const now, nextMonth = `"2026-12-12T09:00:00Z"`, `"2027-01-01T00:00:00Z"`
		for table, first := range map[string]map[string]string{
			"holders":       {"holder": `"zoe"`, "label": `"Zoë"`, "created_at": now},
			"holder_counts": {"feature": `"seats"`, "used": "3"},
			"spendings": {
				"idempotency_key": `"recent"`, "amount": "1100", "counted": "1000", "remaining": "400", "at": now, "day_at": `"2026-12-12T00:00:00Z"`,
				"resets_at": nextMonth, "data": `[{"amount":1000},{"pack":{"source":"gr_1"},"amount":100}]`,
			},
			"spent_days": {"at": `"2026-11-02T00:00:00Z"`, "counted": "400"},
			"windows":    {"starts_at": `"2026-12-01T00:00:00Z"`, "ends_at": nextMonth, "spent_at": now, "used": "1000"},
			"packs":      {"source": `"gr_1"`, "spent": "150"},
		} {
			for column, want := range first {
				same(t, table+"."+column, string(e.rows[table][0][column]), want)
			}
		}
		same(t, "holders and spendings", []int64{e.Rows["holders"], e.Rows["spendings"]}, []int64{3, 2})
	})
}
