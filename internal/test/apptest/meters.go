package apptest

import (
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// WithCredits adds the monthly meter "credits": 100 on plan "free" and 1,000 on plan "team".
// The add-on "pack" gives 500, and is not on sale.
func WithCredits(w *World) {
	w.Config.Features["credits"] = config.Feature{Type: "meter", Resets: "month"}
	w.Config.Plans["free"].Features["credits"] = config.Limit(100)
	w.Config.Plans["team"].Features["credits"] = config.Limit(1000)
	w.Config.Plans["pack"] = config.Plan{AddOn: true, Features: map[string]config.Value{"credits": config.Limit(500)}}
}

// SellingPacks is WithCredits where "free" gives 10 and "team" has a trial. The product
// Lifetime becomes "pack", which lasts for 90 days.
func SellingPacks(w *World) {
	WithCredits(w)
	w.Config.Plans["free"].Features["credits"] = config.Limit(10)
	team, pack := w.Config.Plans["team"], w.Config.Plans["pack"]
	team.Trial = &config.Trial{Length: 14 * Day}
	delete(team.Products["polar"], "once")
	pack.Lasts, pack.Products = 90*Day, map[string]config.Offers{"polar": {"once": {Lifetime}}}
	w.Config.Plans["team"], w.Config.Plans["pack"] = team, pack
}

// Hold gives each holder a unit of a limit, which must have room.
func (w *World) Hold(subject, feature string, holders ...string) {
	w.T.Helper()
	for _, id := range holders {
		w.AddHolder(subject, feature, id, "")
	}
}

// AddHolder is Hold for one holder with a label.
func (w *World) AddHolder(subject, feature, id, label string) {
	w.T.Helper()
	_, _, err := w.App.Usage.Take(w.T.Context(), store.Limit{Subject: subject, Feature: feature}, id, &label)
	w.Must(err)
}

// SpendCredits asks to spend of WithCredits' meter.
func (w *World) SpendCredits(subject, key string, amount int64) usage.Spending {
	w.T.Helper()
	s, err := w.App.Usage.Spend(w.T.Context(), subject, key, usage.SpendRequest{Feature: "credits", Amount: amount})
	w.Must(err)
	return s
}

// ForceCredits records a spending of "credits", even past the limit.
func (w *World) ForceCredits(subject, key string, amount int64) {
	w.T.Helper()
	_, err := w.App.Usage.Spend(w.T.Context(), subject, key, usage.SpendRequest{Feature: "credits", Amount: amount, Force: true})
	w.Must(err)
}
