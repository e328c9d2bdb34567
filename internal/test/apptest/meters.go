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

// Hold gives each holder a unit of a limit, which must have room.
func (w *World) Hold(subject, feature string, holders ...string) {
	w.T.Helper()
	for _, id := range holders {
		_, _, err := w.App.Usage.Take(w.T.Context(), store.Limit{Subject: subject, Feature: feature}, id, nil)
		w.Must(err)
	}
}

// SpendCredits asks to spend of WithCredits' meter.
func (w *World) SpendCredits(subject, key string, amount int64) usage.Spending {
	w.T.Helper()
	s, err := w.App.Usage.Spend(w.T.Context(), subject, key, usage.SpendRequest{Feature: "credits", Amount: amount})
	w.Must(err)
	return s
}
